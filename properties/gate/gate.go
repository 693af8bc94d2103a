// Package gate loads a real cluster's listing into the model, and tells what is
// wrong now, what the loss of brokers or racks would do, and what a plan would
// break. It works offline. Every election in it is the model's.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/describe"
	"github.com/leadercheck/leadercheck/properties"
)

// The limits of a check.
const (
	maxFailures  = 5
	maxBrokers   = 10_000
	maxSequences = 20_000_000 // of failures, over all distinct kinds of partition
)

// A Harm is a way in which a partition fails its users.
type Harm string

// The harms, worst first.
const (
	Offline Harm = "offline" // no leader
	Data    Harm = "data"    // led by a replica that may lack committed records
	Writes  Harm = "writes"  // led, but below min ISR, so acks=all writes are refused
)

var harms = []Harm{Offline, Data, Writes}

// Options say what to check, and supply what a listing does not hold.
type Options struct {
	Failures int   // cover every sequence of up to this many lost brokers or racks
	Plan     *Plan // if set, only the harms that it adds count

	Progress func(step, steps int) // of a plan

	Tolerate []Harm   // harms that do not fail the gate
	Ignore   []string // topics whose harms do not, as path.Match patterns

	Racks          map[model.BrokerID]string
	Dead, Live     model.IDs
	MinISR         int          // of topics that do not show theirs
	Unclean        model.Switch // likewise
	ELR            model.Switch
	UncappedMinISR bool // brokers to 3.6 do not cap min ISR at the replica count
	Partial        bool // a listing that is known to lack partitions may pass
}

// A Result is the answer of the gate. Its counts are of the whole listing, ignored topics included.
type Result struct {
	Verdict properties.Verdict `json:"-"`
	Reason  string             `json:"-"`

	Topics          int       `json:"topics"`
	Partitions      int       `json:"partitions"`
	Offline         int       `json:"offline"`
	UnderReplicated int       `json:"under_replicated"`
	UnderMinISR     int       `json:"under_min_isr"`
	NotPreferred    int       `json:"not_preferred"`
	FatalBrokers    model.IDs `json:"fatal_brokers"` // whose loss alone takes an online partition offline

	Assumptions []string   `json:"assumptions"`
	NotJudged   []string   `json:"not_judged"`
	Ignored     []string   `json:"ignored"`
	Checked     string     `json:"checked"`
	Findings    []*Finding `json:"findings"` // those that fail the gate first, then worst first
	Notes       []Note     `json:"notes"`

	Brokers []Broker `json:"brokers"`
	Losses  []*Loss  `json:"losses"`

	// PreferredElection is the input of kafka-leader-election, if one would move a leader.
	PreferredElection *Election `json:"preferred_election,omitempty"`
}

// A Broker is one broker's present load.
type Broker struct {
	ID        model.BrokerID `json:"id"`
	Rack      string         `json:"rack,omitempty"`
	Live      bool           `json:"live"`
	Replicas  int            `json:"replicas"`
	Leads     int            `json:"leads"`
	WouldLead int            `json:"would_lead"` // after a preferred election
}

// A Loss is what losing one broker or rack would do now.
type Loss struct {
	Name    string                 `json:"name"`
	Harmed  map[Harm]int           `json:"harmed"`  // partitions, not counting those harmed already
	Leaders map[model.BrokerID]int `json:"leaders"` // the change in each broker's count
}

// A Note is something worth knowing about the present that harms nobody yet.
type Note struct {
	Name string `json:"name"`
	Text string `json:"text"`
	Fix  string `json:"fix"`
}

// An Election lists partitions, in the form that kafka-leader-election reads.
type Election struct {
	Partitions []ElectionEntry `json:"partitions"`
}

// An ElectionEntry is one partition of an [Election].
type ElectionEntry struct {
	Topic     string `json:"topic"`
	Partition int    `json:"partition"`
}

// A check is one run of the gate.
type check struct {
	Options
	*Result
	ctx     context.Context
	cluster model.Cluster // its partitions are the check's own, to write to

	ignored   map[string]bool
	minKnown  bool // for some topic that is not ignored
	events    *events
	outlooks  map[string]*outlook
	sequences int
	findings  map[findingKey]*Finding
	steps     []planStep // of the plan, so far
}

// Check analyses a listing, which it does not change. The error is for options
// or a plan that do not fit it, or a size past the limits.
func Check(ctx context.Context, l *describe.Listing, o Options) (*Result, error) {
	if o.Failures < 0 || o.Failures > maxFailures {
		return nil, fmt.Errorf("the number of failures must be from 0 to the limit of %d, not %d", maxFailures, o.Failures)
	}
	c := &check{
		Options: o, ctx: ctx, outlooks: map[string]*outlook{}, findings: map[findingKey]*Finding{}, ignored: map[string]bool{},
		Result: &Result{FatalBrokers: model.IDs{}, NotJudged: []string{}, Ignored: []string{}, Findings: []*Finding{}, Notes: []Note{}, Losses: []*Loss{}},
	}
	err := c.ignore(l)
	if err == nil {
		err = c.load(l)
	}
	if err != nil {
		return nil, err
	}
	c.judgePresent()
	before, err := c.whatIf()
	if err == nil && o.Plan != nil {
		err = c.runPlan(before)
	}
	if err != nil && !errors.Is(err, ctx.Err()) {
		return nil, err
	}
	c.conclude(l, err != nil)
	return c.Result, nil
}

func (c *check) ignore(l *describe.Listing) error {
	for _, pattern := range c.Ignore {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q is not a pattern: %w", pattern, err)
		}
		var names []string
		for _, t := range l.Topics {
			if matched, _ := path.Match(pattern, t.Name); matched {
				c.ignored[t.Name], names = true, append(names, t.Name)
			}
		}
		c.Ignored = append(c.Ignored, fmt.Sprintf("%s waives %s", pattern, cmp.Or(some(names, len(names)), "no topic")))
	}
	return nil
}

func (c *check) conclude(l *describe.Listing, interrupted bool) {
	for _, f := range c.findings {
		f.finish(c)
		c.Findings = append(c.Findings, f)
	}
	slices.SortFunc(c.Findings, compareFindings)
	c.Checked = c.scope()

	judged := slices.DeleteFunc(slices.Clone(harms), func(h Harm) bool { return slices.Contains(c.Tolerate, h) })
	c.Verdict = properties.Inconclusive
	switch {
	case len(c.Findings) > 0 && c.Findings[0].Fails:
		c.Verdict, c.Reason = properties.Fail, c.Findings[0].Summary
	case interrupted:
		c.Reason = "interrupted"
	case len(judged) == 0:
		c.Verdict = properties.Pass
	case !slices.ContainsFunc(l.Partitions, func(p model.Partition) bool { return !c.ignored[p.Topic] }):
		c.Reason = "every topic is ignored, so nothing was checked"
	case slices.Equal(judged, []Harm{Writes}) && !c.minKnown:
		c.Reason = "only blocked writes fail this gate, and no topic's min ISR is known; give --min-isr"
	case l.Partial != "" && !c.Partial:
		c.Reason = "these partitions are fine, but they are not the whole cluster (" + l.Partial + "); --partial accepts that"
	default:
		c.Verdict = properties.Pass
	}
}

// Culprit returns the worst finding that fails the gate, or nil.
func (r *Result) Culprit() *Finding {
	if r.Verdict != properties.Fail {
		return nil
	}
	return r.Findings[0]
}
