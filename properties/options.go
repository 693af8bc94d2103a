package properties

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/invariants"
)

const (
	defaultRuns        = 1000
	defaultStepTimeout = 10 * time.Second
)

// Options tune a check. The zero value makes 1,000 runs of profile full, one at
// a time, under the default rules.
type Options struct {
	Profile gen.Profile

	Only  []string          // judge by these rules alone, even ones that are off by default
	Skip  []string          // leave these rules out
	Extra []invariants.Rule // judge by these too, and first

	// BeyondModel counts a failure only if the model passes the same scenario
	// under the same rule. It is for judging by rules that Kafka itself breaks.
	BeyondModel bool

	Runs int           // with Time too, running out of time is inconclusive
	Time time.Duration // alone, it runs until then
	Seed uint64

	// Run n is made only if n % Shards == Shard, so that Shards jobs share one check.
	Shard, Shards int

	Parallel    int           // how many clusters at once; it never changes the result
	StepTimeout time.Duration // when a target counts as hung; 10 s if zero
	Tries       int           // how often Replay tries a scenario that leaves placement to the target

	OutDir   string                // where Run and Fuzz save a counterexample; leadercheck-out if empty
	Progress func(runs, steps int) // called after each run
}

// Rules returns the rules that o selects, in the order of judging, or what is wrong with o.
func (o Options) Rules() ([]invariants.Rule, error) {
	on, _, err := o.sortRules()
	return on, err
}

// sortRules splits the catalogue into the rules that are on and those that are not.
func (o Options) sortRules() (on []invariants.Rule, off []RuleCount, err error) {
	all := slices.Clone(o.Extra)
	has := func(name string) bool {
		return slices.ContainsFunc(all, func(r invariants.Rule) bool { return r.Name == name })
	}
	for _, rule := range Catalogue() {
		if !has(rule.Name) {
			all = append(all, rule)
		}
	}
	for _, name := range slices.Concat(o.Only, o.Skip) {
		if !has(name) {
			return nil, nil, fmt.Errorf("there is no rule %q; `leadercheck rules` lists them", name)
		}
	}
	for i, rule := range all {
		switch why := o.whyOff(rule, i < len(o.Extra)); {
		case rule.Name == "" || rule.Check == nil && rule.Name != targetResponds:
			return nil, nil, fmt.Errorf("rule %q needs a Name and a Check", rule.Name)
		case why != "":
			off = append(off, RuleCount{Name: rule.Name, Off: why})
		default:
			on = append(on, rule)
		}
	}
	if len(on) == 0 {
		return nil, nil, errors.New("every rule is skipped, so nothing would be checked")
	}
	return on, off, nil
}

// Why a rule is off.
const (
	offSkipped     = "skipped"
	offNotNamed    = "not named"
	offKafkaBreaks = "Kafka 4.3.1 itself breaks it"
	offBasicOnly   = "true of Kafka only under profile basic"
)

func (o Options) whyOff(rule invariants.Rule, extra bool) string {
	switch {
	case slices.Contains(o.Skip, rule.Name):
		return offSkipped
	case len(o.Only) > 0 && !slices.Contains(o.Only, rule.Name):
		return offNotNamed
	case len(o.Only) > 0 || extra:
		return ""
	case rule.Scope == invariants.KafkaBreaks:
		return offKafkaBreaks
	case rule.Scope == invariants.BasicOnly && !o.Profile.IsBasic():
		return offBasicOnly
	}
	return ""
}

// A suite is a target and the rules that it is held to.
type suite struct {
	Options
	factory    Factory
	rules      []invariants.Rule
	off        []RuleCount
	situations []invariants.Situation
}

func newSuite(factory Factory, o Options) (*suite, error) {
	o.Shards, o.Parallel, o.StepTimeout = max(1, o.Shards), max(1, o.Parallel), cmp.Or(o.StepTimeout, defaultStepTimeout)
	if o.Runs == 0 && o.Time == 0 {
		o.Runs = defaultRuns
	}
	if o.Shard < 0 || o.Shard >= o.Shards || o.Runs < 0 || o.Time < 0 || o.StepTimeout < 0 {
		return nil, errors.New("the options need 0 <= Shard < Shards, and no negative count or time")
	}
	on, off, err := o.sortRules()
	return &suite{Options: o, factory: factory, rules: on, off: off, situations: invariants.Situations()}, err
}

func (s *suite) rule(name string) (invariants.Rule, bool) {
	i := slices.IndexFunc(s.rules, func(r invariants.Rule) bool { return r.Name == name })
	if i < 0 {
		return invariants.Rule{}, false
	}
	return s.rules[i], true
}
