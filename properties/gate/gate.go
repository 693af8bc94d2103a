// Package gate loads a real cluster's listing into the model, and tells what is
// wrong now, what the loss of brokers or racks would do, and what a plan would
// break. It works offline. Every election in it is the model's.
package gate

import (
	"context"
	"errors"
	"fmt"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/describe"
	"github.com/leadercheck/leadercheck/properties/internal/whatif"
)

// The limits of a check.
const (
	maxFailures = 5
	maxBrokers  = 10_000
)

// A Harm is a way in which a partition fails its users.
type Harm string

// The harms, worst first.
const (
	Offline = Harm(whatif.Offline) // "offline": no leader
	Data    = Harm(whatif.Data)    // "data": led by a replica that may lack committed records
	Writes  = Harm(whatif.Writes)  // "writes": led, but below min ISR, so acks=all writes are refused and, from Kafka 3.7, consumers see nothing new
)

var harms = []Harm{Offline, Data, Writes}

// Options say what to check, and supply what a listing does not hold.
type Options struct {
	Failures int   // cover every sequence of up to this many lost brokers or racks
	Plan     *Plan // if set, only the harms that it adds count

	// Lasting also judges where the plan leaves the cluster, once every registered
	// broker is back and in sync. It tries one loss there, or Failures if that is more.
	Lasting bool
	// StandingOnly makes Lasting try no loss, so that only the harms that stand count.
	StandingOnly bool

	Progress func(step, steps int) // of a plan

	Retire model.IDs // brokers, live or dead, that the remedies are to empty
	Tools  Tools

	Tolerate []Harm    // harms that do not fail the gate
	Ignore   []string  // topics whose harms do not, as path.Match patterns
	Baseline *Baseline // predicted findings that do not

	// Release is that of the controller. If it is empty, it is the plan's; or, with LearnRelease,
	// the one that a live cluster showed; or else [model.DefaultRelease].
	Release      model.Release
	LearnRelease bool

	Racks          map[model.BrokerID]string
	AllLive        model.IDs // every live broker, as [RacksFile.Live]; unused if the listing names them itself
	Dead, Live     model.IDs
	Stopped        model.IDs    // dead brokers that stopped cleanly; any other is taken to have crashed
	Voters         model.IDs    // the controller quorum, in place of any that the listing names
	MinISR         int          // of topics that do not show theirs
	Unclean        model.Switch // likewise
	ELR            model.Switch
	UncappedMinISR bool // brokers to 3.6 do not cap min ISR at the replica count
	Partial        bool // a listing that is known to lack partitions may pass
}

// A subject is a cluster under check, with the means to ask what losses do to it.
type subject struct {
	// The partitions are the check's own, to write to. The topics hold the settings
	// in force. A dead broker is Killed, or Stopped if it stopped cleanly.
	cluster model.Cluster

	racks    *whatif.Racks
	analyzer *whatif.Analyzer
	failures int

	quorumLost    bool                  // as loaded
	lossyFencings []whatif.LossyFencing // of the brokers given as dead
}

// Check analyses a listing, which it does not change. The error is for options
// or a plan that do not fit it, or a size past the limits.
func Check(ctx context.Context, l *describe.Listing, o Options) (*Result, error) {
	if o.Failures < 0 || o.Failures > maxFailures {
		return nil, fmt.Errorf("the number of failures must be from 0 to the limit of %d, not %d", maxFailures, o.Failures)
	}
	result := newResult()
	ignored, err := ignoredTopics(l, o.Ignore, result)
	if err != nil {
		return nil, err
	}
	s, err := load(l, o, result)
	if err != nil {
		return nil, err
	}
	findings := newFindingSet(ignored)
	findings.baseline = o.Baseline

	judgePresent(s, findings, result)
	noteLeaderSkew(result, o.Tools)
	// A stale listing may show a dead broker in sync. The rules have said so; what follows starts from its fencing.
	judgeFencings(whatif.FenceDead(&s.cluster, func(id model.BrokerID) bool { return !s.cluster.Live(id) }), findings)
	profiles, err := judgeLosses(ctx, s, findings, result)
	names := triggerNames{racks: s.racks}
	if err == nil && o.Plan != nil {
		names.steps, err = judgePlan(ctx, l, o, s, profiles, findings, result)
	}
	result.Findings = findings.finish(o, names)
	if err == nil {
		err = advise(ctx, s, l, o, result)
	}
	interrupted := ctx.Err() != nil && errors.Is(err, ctx.Err())
	if err != nil && !interrupted {
		return nil, err
	}
	o.Baseline.report(result)
	result.Checked = describeScope(o, s.racks, len(names.steps), describeEnding(o, result))
	if result.Release != "" {
		result.Checked += "; as Kafka " + string(result.Release)
	}
	result.Verdict, result.Reason = verdict(l, o, ignored, result.Findings, append(doubts(s, interrupted), result.planDoubts...))
	return result, nil
}
