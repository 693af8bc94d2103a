package properties

import (
	"maps"
	"slices"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties/internal/judge"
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

	Release model.Release // empty if none was named, or if the scenarios differ

	// Traces has each scenario of a replay; or a counterexample; or the run
	// that made a check inconclusive.
	Traces []*Trace
}

// Culprit returns the first trace that failed, or else was left unfinished, or
// else judged nothing; or nil.
func (r *Report) Culprit() *Trace {
	for _, wanted := range []func(*Trace) bool{
		func(t *Trace) bool { return t.Failure != nil },
		func(t *Trace) bool { return t.Stopped != "" && !t.Idle },
		func(t *Trace) bool { return t.Idle },
	} {
		if i := slices.IndexFunc(r.Traces, wanted); i >= 0 {
			return r.Traces[i]
		}
	}
	return nil
}

// A Trace is a scenario and what a target made of it.
type Trace struct {
	Scenario *scenario.Scenario
	Frames   []Frame      // one for each command, as far as it got
	Omits    model.Fields // what the target never reported
	Failure  *Failure     // at the last frame
	Stopped  string       // why it was left unfinished
	Idle     bool         // it ran to its end and gave nothing to judge, as Stopped then says

	Replay string // a command that reproduces it, set by whoever saved it
}

// Verdict returns the verdict on this one scenario.
func (t *Trace) Verdict() Verdict {
	var e judge.Evidence
	t.addTo(&e)
	if !t.Idle {
		e.Judged(1)
	}
	verdict, _ := e.Verdict()
	return Verdict(verdict)
}

// addTo tells e of whatever went wrong in the trace.
func (t *Trace) addTo(e *judge.Evidence) {
	if t.Failure != nil {
		e.Failed()
	}
	if t.Stopped != "" {
		e.Doubt("%s", t.Stopped)
	}
}

// A Frame is a command and the cluster after it.
type Frame struct {
	Command model.Command // with the target's placement pinned
	Refusal model.Refusal
	Cluster model.Cluster

	// Reads is as in [Outcome]. It is nil until the run has to do with records.
	Reads map[string][]int

	asked     model.Command // as it was sent
	due       model.Refusal // the model's answer
	omissions judge.Omissions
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

	inRule bool // the rule itself panicked
}

// Coverage says what a check had to judge.
type Coverage struct {
	Commands   []Count     `json:"commands"`
	Situations []Count     `json:"situations"`
	Rules      []RuleCount `json:"rules"`
	Excused    []Count     `json:"excused,omitempty"`  // steps counted apart, by cause
	Declined   []Count     `json:"declined,omitempty"` // commands that the target could not do
	Spoiled    int         `json:"spoiled,omitempty"`  // runs that were tried again

	NoExactEpochs bool `json:"no_exact_epochs,omitempty"` // as in [Options]

	// OutOfReach names the situations that need a command which the target always declined.
	OutOfReach []string `json:"out_of_reach,omitempty"`

	Releases []ReleaseCoverage `json:"releases,omitempty"` // empty if none was named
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

	// Unjudged counts the steps that it could not judge, because a value was
	// omitted or because replicas that caught up unasked hid what the command did.
	Unjudged int `json:"unjudged,omitempty"`
}

// report states the verdict that the evidence allows, and what the runs covered.
func (s *suite) report(e *judge.Evidence, counts *judge.Counts, runs int, traces ...*Trace) *Report {
	verdict, reason := e.Verdict()
	r := &Report{
		Verdict: Verdict(verdict), Reason: reason, Runs: runs, Steps: counts.Steps, Seed: s.Seed,
		Coverage: s.coverage(counts), Traces: traces,
	}
	r.setReleases(s)
	return r
}

func (s *suite) coverage(counts *judge.Counts) Coverage {
	c := Coverage{Excused: sorted(counts.Excused), Declined: sorted(counts.Declined), Spoiled: counts.Spoiled, NoExactEpochs: s.NoExactEpochs}
	c.OutOfReach = counts.OutOfReach()
	byDefault := model.Verbs()
	for _, verb := range model.AllVerbs() {
		n := counts.Verbs[string(verb)]
		mayBeDrawn := s.Profile.Has(verb) && gen.InRelease(verb, s.Release)
		if n > 0 || mayBeDrawn || slices.Contains(byDefault, verb) {
			c.Commands = append(c.Commands, Count{string(verb), n})
		}
	}
	for _, situation := range counts.CountedSituations() {
		c.Situations = append(c.Situations, Count{situation.Name, counts.Situations[situation.Name]})
	}
	for _, count := range s.book.Counts(&counts.Rules) {
		c.Rules = append(c.Rules, RuleCount(count))
	}
	return c
}

func sorted(counts judge.Counter) (list []Count) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, Count{name, counts[name]})
	}
	return list
}

func invalid(err error) *Report { return &Report{Verdict: Inconclusive, Reason: err.Error()} }
