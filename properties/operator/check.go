package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties"
	"github.com/leadercheck/leadercheck/properties/internal/guard"
	"github.com/leadercheck/leadercheck/properties/internal/judge"
)

const defaultRuns = 1000

// A suite is an operator and the rules that it is held to.
type suite struct {
	properties.Options
	operator Operator
	rules    []invariants.Rule // those in force
}

// Rules returns the rules that o selects from its Extra and the [Catalogue], or what is wrong with o.
func Rules(o properties.Options) (rules []invariants.Rule, err error) {
	if err := o.Profile.Validate(); err != nil {
		return nil, err
	}
	if err := checkPlayable(o.Release, o.Profile.Verbs); err != nil {
		return nil, err
	}
	var names []string
	for _, rule := range slices.Concat(o.Extra, Catalogue()) {
		names = append(names, rule.Name)
		if whyOff(o, rule.Name) == "" {
			rules = append(rules, rule)
		}
	}
	for _, name := range slices.Concat(o.Only, o.Skip) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no rule %q for operators; there are %s", name, strings.Join(names, ", "))
		}
	}
	if len(rules) == 0 {
		return nil, errors.New("every rule is skipped, so nothing would be checked")
	}
	return rules, nil
}

func whyOff(o properties.Options, rule string) string {
	switch {
	case slices.Contains(o.Skip, rule):
		return judge.OffSkipped
	case len(o.Only) > 0 && !slices.Contains(o.Only, rule):
		return judge.OffNotNamed
	}
	return ""
}

func newSuite(op Operator, o properties.Options) (*suite, error) {
	o.Shards = max(1, o.Shards)
	o.StepTimeout = cmp.Or(o.StepTimeout, guard.DefaultTimeout)
	if o.Runs == 0 && o.Time == 0 {
		o.Runs = defaultRuns
	}
	if o.Shard < 0 || o.Shard >= o.Shards || o.Runs < 0 || o.Time < 0 || o.StepTimeout < 0 {
		return nil, errors.New("the options need 0 <= Shard < Shards, and no negative count or time")
	}
	rules, err := Rules(o)
	return &suite{Options: o, operator: op, rules: rules}, err
}

func (s *suite) has(name string) bool {
	return slices.ContainsFunc(s.rules, func(rule invariants.Rule) bool { return rule.Name == name })
}

// Check makes random runs until the operator breaks a rule, and reduces that run.
// An operator that never approves a stop or changes anything is inconclusive.
//
// Runs are made one at a time. Rules in o.Extra judge the operator's own steps.
// Parallel, BeyondModel and Tries have no effect.
func Check(ctx context.Context, op Operator, o properties.Options) *properties.Report {
	s, err := newSuite(op, o)
	if err != nil {
		return invalid(err)
	}
	var evidence judge.Evidence
	var total counts
	var traces []*properties.Trace
	plans := gen.Plans(s.Profile)
	asked := map[string]int{}
	began := time.Now()
	runs := 0
	for n := s.Shard; (s.Runs == 0 || n < s.Runs) && ctx.Err() == nil && !evidence.Settled(); n += s.Shards {
		if s.Time > 0 && time.Since(began) > s.Time {
			if s.Runs > 0 {
				evidence.Doubt("time ran out after %d runs", runs)
			}
			break
		}
		random := rand.New(rand.NewPCG(s.Seed, uint64(n)))
		plan := plans.Example(random.Int())
		r := s.execute(ctx, plan.ELR, &total, func(r *run) { (&generator{r, random, asked}).drive(plan) })
		runs++
		if r.trace.Failure != nil {
			r = s.reduce(ctx, r)
		}
		if r.trace.Failure != nil || r.err != nil && ctx.Err() == nil {
			traces = append(traces, r.explain(&evidence))
		}
		if s.Progress != nil {
			s.Progress(runs, total.steps)
		}
	}
	if ctx.Err() != nil {
		evidence.Doubt("interrupted after %d runs, none of which broke a rule", runs)
	}
	s.weigh(&evidence, &total)
	return s.report(&evidence, &total, runs, traces)
}

// Replay puts the turns of a saved scenario to the operator again. A plain stop
// is a question too, and expect lines are ignored. Since a mended operator may
// well refuse or do nothing, any answer counts towards a pass.
func Replay(ctx context.Context, op Operator, o properties.Options, sc *scenario.Scenario) *properties.Report {
	s, err := newSuite(op, o)
	if err != nil {
		return invalid(err)
	}
	if err := checkScenarioPlayable(sc); err != nil {
		return invalid(err)
	}
	script, err := scriptOf(sc)
	if err != nil {
		return invalid(err)
	}
	var evidence judge.Evidence
	var total counts
	trace := s.play(ctx, sc.ELR, &total, script).explain(&evidence)
	trace.Scenario.Name = sc.Name
	evidence.Judged(total.answers)
	evidence.Require(total.answers, "the scenario has no turn that the operator answered")
	return s.report(&evidence, &total, 1, []*properties.Trace{trace})
}

// explain tells the judge what went wrong in a run, if anything did, and returns its trace.
func (r *run) explain(e *judge.Evidence) *properties.Trace {
	switch {
	case r.trace.Failure != nil:
		e.Failed()
	case r.err != nil:
		r.trace.Stopped = r.err.Error()
		e.Doubt("%v", r.err)
	}
	return &r.trace
}

// weigh hands the counts of a whole check to the judge. That the operator merely answered is no evidence.
func (s *suite) weigh(e *judge.Evidence, c *counts) {
	decisions := 0
	for _, rule := range s.rules {
		if rule.Name != responds.Name {
			decisions += c.judged[rule.Name]
		}
	}
	e.Judged(decisions)
	e.Require(decisions, "no rule had anything to judge: the operator never let an in-sync replica stop or changed anything, or the rules for that are off")
	for _, name := range s.Only {
		e.Require(c.judged[name], "rule %s had nothing to judge", name)
	}
	for _, rule := range s.Extra {
		if s.has(rule.Name) {
			e.Require(c.judged[rule.Name], "rule %s had nothing to judge", rule.Name)
		}
	}
	if slices.ContainsFunc(stopRules, func(rule invariants.Rule) bool { return c.judged[rule.Name] > 0 }) {
		e.Require(c.unsafeStops, "no run reached a stop that the operator should refuse; make more runs")
	}
}

func (s *suite) report(e *judge.Evidence, c *counts, runs int, traces []*properties.Trace) *properties.Report {
	coverage := properties.Coverage{Declined: sorted(c.declined)}
	for _, verb := range model.AllVerbs() {
		if n := c.verbs[string(verb)]; n > 0 || s.Profile.Has(verb) {
			coverage.Commands = append(coverage.Commands, properties.Count{Name: string(verb), Count: n})
		}
	}
	coverage.Situations = append(sorted(c.situations), properties.Count{Name: "asked-about-unsafe-stop", Count: c.unsafeStops})
	for _, rule := range slices.Concat(s.Extra, Catalogue()) {
		count := properties.RuleCount{Name: rule.Name, Off: whyOff(s.Options, rule.Name)}
		if count.Off == "" {
			count.Judged = c.judged[rule.Name]
		}
		coverage.Rules = append(coverage.Rules, count)
	}
	verdict, reason := e.Verdict()
	return &properties.Report{
		Verdict: properties.Verdict(verdict), Reason: reason, Runs: runs, Steps: c.steps, Seed: s.Seed, Coverage: coverage, Traces: traces,
	}
}

func sorted(counter judge.Counter) (list []properties.Count) {
	for _, name := range slices.Sorted(maps.Keys(counter)) {
		list = append(list, properties.Count{Name: name, Count: counter[name]})
	}
	return list
}

func invalid(err error) *properties.Report {
	return &properties.Report{Verdict: properties.Inconclusive, Reason: err.Error()}
}
