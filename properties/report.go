package properties

import (
	"fmt"
	"maps"
	"slices"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

// A Verdict is the result of a check.
type Verdict string

// The verdicts. A check that was cut short or judged nothing is Inconclusive.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// A Report is a verdict and the evidence for it.
type Report struct {
	Verdict     Verdict
	Reason      string // why it is inconclusive
	Runs, Steps int
	Seed        uint64
	Coverage    Coverage

	// Traces has each scenario of a replay; or a counterexample; or the run
	// that made a check inconclusive.
	Traces []*Trace
}

// Culprit returns the first trace that failed or was left unfinished, or nil.
func (r *Report) Culprit() *Trace {
	for _, wanted := range []Verdict{Fail, Inconclusive} {
		if i := slices.IndexFunc(r.Traces, func(t *Trace) bool { return t.Verdict() == wanted }); i >= 0 {
			return r.Traces[i]
		}
	}
	return nil
}

// A Trace is a scenario and what a target made of it.
type Trace struct {
	Scenario *scenario.Scenario
	Frames   []Frame      // one for each command, as far as it got
	Omits    model.Fields // what the target did not report
	Failure  *Failure     // at the last frame
	Stopped  string       // why it was left unfinished

	Replay string // a command that reproduces it, set by whoever saved it
}

// Verdict returns the verdict on this one scenario.
func (t *Trace) Verdict() Verdict {
	switch {
	case t.Failure != nil:
		return Fail
	case t.Stopped != "":
		return Inconclusive
	}
	return Pass
}

// A Frame is a command and the cluster after it.
type Frame struct {
	Command model.Command // with the target's placement pinned
	Refusal model.Refusal
	Cluster model.Cluster

	asked model.Command // as it was sent
	due   model.Refusal // the model's answer
}

// A Failure is a broken rule.
type Failure struct {
	Rule      string // or "expect", for a scenario's own expect line
	Statement string
	Violation invariants.Violation
	Before    model.Cluster
	Line      int // in a replayed file

	ReducedFrom int // the number of commands as found, if it was reduced
	Executions  int // the runs of the target that reducing took
	Tries       int // the Options.Tries that a replay needs, if placement is random
}

// Coverage says what a check had to judge.
type Coverage struct {
	Commands   []Count     `json:"commands"`
	Situations []Count     `json:"situations"`
	Rules      []RuleCount `json:"rules"`
	Excused    []Count     `json:"excused,omitempty"`  // steps counted apart, by cause
	Declined   []Count     `json:"declined,omitempty"` // commands that the target could not do
	Spoiled    int         `json:"spoiled,omitempty"`  // runs that were tried again
}

// A Count is how often something happened.
type Count struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// A RuleCount is how many steps a rule judged.
type RuleCount struct {
	Name    string `json:"name"`
	Judged  int    `json:"judged"`
	Off     string `json:"off,omitempty"`     // why it was not in force
	Missing string `json:"missing,omitempty"` // what it needs that the target does not report
}

// A tally is Coverage in the making.
type tally struct {
	steps, spoiled    int
	verbs             [16]int
	rules, situations []int
	excused, declined map[string]int
	omits             model.Fields
}

var verbs = model.Verbs()

func (s *suite) newTally() tally {
	return tally{rules: make([]int, len(s.rules)), situations: make([]int, len(s.situations))}
}

func (t *tally) step(s *invariants.Step, situations []invariants.Situation) {
	t.steps++
	if i := slices.Index(verbs, s.Command.Verb); i >= 0 {
		t.verbs[i]++
	}
	for i := range situations {
		if situations[i].Reached(s) {
			t.situations[i]++
		}
	}
}

func (*tally) note(counts *map[string]int, name string) {
	if *counts == nil {
		*counts = map[string]int{}
	}
	(*counts)[name]++
}

func (t *tally) add(e *execution) {
	u := &e.tally
	t.steps, t.spoiled, t.omits = t.steps+u.steps, t.spoiled+u.spoiled, t.omits|e.Omits
	for _, pair := range [][2][]int{{t.verbs[:], u.verbs[:]}, {t.rules, u.rules}, {t.situations, u.situations}} {
		for i, n := range pair[1] {
			pair[0][i] += n
		}
	}
	for to, from := range map[*map[string]int]map[string]int{&t.excused: u.excused, &t.declined: u.declined} {
		for name, n := range from {
			t.note(to, name)
			(*to)[name] += n - 1
		}
	}
}

// report turns a tally into a pass, which the caller may overrule.
func (s *suite) report(t *tally, runs int) *Report {
	c := Coverage{Excused: sorted(t.excused), Declined: sorted(t.declined), Spoiled: t.spoiled}
	for i, verb := range verbs {
		c.Commands = append(c.Commands, Count{string(verb), t.verbs[i]})
	}
	for i, situation := range s.situations {
		c.Situations = append(c.Situations, Count{situation.Name, t.situations[i]})
	}
	for i, rule := range s.rules {
		c.Rules = append(c.Rules, RuleCount{Name: rule.Name, Judged: t.rules[i], Missing: scenario.FieldNames(rule.Needs & t.omits)})
	}
	c.Rules = append(c.Rules, s.off...)
	return &Report{Verdict: Pass, Runs: runs, Steps: t.steps, Seed: s.Seed, Coverage: c}
}

func sorted(counts map[string]int) (list []Count) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, Count{name, counts[name]})
	}
	return list
}

func (r *Report) doubt(format string, args ...any) *Report {
	if r.Verdict == Pass {
		r.Verdict, r.Reason = Inconclusive, fmt.Sprintf(format, args...)
	}
	return r
}

// demandEvidence withdraws a pass if the rules that were asked for by name, or
// all the rules, had nothing to judge.
func (s *suite) demandEvidence(r *Report, expectations int) {
	judged := expectations
	for i, rule := range r.Coverage.Rules[:len(s.rules)] {
		named := len(s.Only) > 0 || i < len(s.Extra) && s.Extra[i].Name == rule.Name
		switch {
		case named && rule.Missing != "":
			r.doubt("rule %s needs %s, which the target does not report", rule.Name, rule.Missing)
		case rule.Judged == 0 && len(s.Only) > 0:
			r.doubt("rule %s had nothing to judge", rule.Name)
		case named || rule.Name != targetResponds:
			judged += rule.Judged
		}
	}
	if judged == 0 {
		r.doubt("no step gave any rule something to judge")
	}
}

func invalid(err error) *Report { return &Report{Verdict: Inconclusive, Reason: err.Error()} }
