// Package explore visits every state that a small cluster can reach.
//
// [Search] judges the model, a mutant or your own pure function in every state
// and on every edge, breadth first, so a failure is a shortest one. [Walk] drives
// any target over every edge of the model's graph. docs/model-checking.md says
// why the reductions are sound.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties"
)

// Options bound a search. The zero value is every command on three brokers and
// one partition, over every placement and setting.
type Options struct {
	// Start is a scenario from whose end to search. Its topics are all there
	// will be: there is no create or grow.
	Start *scenario.Scenario

	Brokers             int          // 3 if zero; with Start, more join until there are this many
	Partitions          int          // without Start; 1 if zero
	ELR                 model.Switch // if empty, Start's, or else both
	Verbs               []model.Verb // nil for all
	NoMinISR, NoUnclean bool         // as in gen.Profile

	// Step is the controller, which must keep the cluster's brokers and topics as
	// the model does and must not depend on epochs. Nil is the model, which alone
	// is reduced and cached.
	Step model.Func

	// Judge selects the rules, with Only, Skip, Extra and BeyondModel.
	Judge properties.Options

	NoReduction bool

	// Past any of these the verdict is inconclusive. MaxMemory is 4 GiB if zero.
	MaxStates int
	MaxMemory uint64
	Time      time.Duration

	Workers  int // all cores if zero; it never changes the result
	Progress func(states, transitions int)
}

// A Result is a verdict and how far the search got.
type Result struct {
	Verdict properties.Verdict
	Reason  string // why it is inconclusive

	States      int
	Transitions int // every command that could be sent from those states, refused or not
	Method      string

	Coverage properties.Coverage // only its rules are counted
	Trace    *properties.Trace   // on failure
	Shortest bool                // no limit cut the search short of proving that
}

// Search explores a space. The error is for options that make no sense.
func Search(ctx context.Context, o Options) (*Result, error) {
	s, cancel, err := newSearch(ctx, o)
	if err != nil {
		return nil, err
	}
	defer cancel()
	spaces, err := s.spaces()
	if err != nil {
		return nil, err
	}
	// A fault of one ELR mode alone should not wait for the other to be exhausted, so look shallowly at each first.
	lengths := []int{math.MaxInt}
	if len(spaces) > 1 && !s.known {
		lengths = []int{4, 6, math.MaxInt}
	}
	for i := 0; i < len(lengths) && s.found == nil && s.stopped == ""; i++ {
		s.states, s.transitions, s.maxLength = 0, 0, lengths[i]
		clear(s.judged)
		for _, sp := range spaces {
			if s.stopped == "" {
				s.explore(sp)
			}
		}
	}
	return s.result(), nil
}

// A search is the running total of one or more spaces.
type search struct {
	Options
	ctx     context.Context
	profile gen.Profile
	rules   []invariants.Rule
	known   bool // it is the model under the catalogue's rules, so shortcuts are sound

	states, transitions int
	judged              []int
	method              string
	maxLength           int                // of a scenario worth finding
	stopped             string             // the limit that was reached
	found               *scenario.Scenario // the shortest failure so far
}

func newSearch(ctx context.Context, o Options) (*search, context.CancelFunc, error) {
	if o.Brokers < 0 || o.Partitions < 0 || o.MaxStates < 0 || o.Time < 0 || o.Workers < 0 {
		return nil, nil, errors.New("a bound is negative")
	}
	o.Workers, o.MaxMemory = cmp.Or(o.Workers, runtime.GOMAXPROCS(0)), cmp.Or(o.MaxMemory, 4<<30)
	s := &search{Options: o, maxLength: math.MaxInt, profile: gen.Profile{Verbs: o.Verbs, NoMinISR: o.NoMinISR, NoUnclean: o.NoUnclean}, known: o.Step == nil && len(o.Judge.Extra) == 0}
	rules, err := o.Judge.Rules()
	if err != nil {
		return nil, nil, err
	}
	// The model is not compared with itself unless that is all that was asked.
	s.rules = slices.DeleteFunc(rules, func(r invariants.Rule) bool {
		return r.Name == "matches-model" && o.Step == nil && len(o.Judge.Only) == 0
	})
	s.judged = make([]int, len(s.rules))
	cancel := context.CancelFunc(func() {})
	if s.ctx = ctx; o.Time > 0 {
		s.ctx, cancel = context.WithTimeout(ctx, o.Time)
	}
	return s, cancel, nil
}

func (s *search) factory() properties.Factory {
	if s.Step == nil {
		return properties.Pure(model.Apply)
	}
	return properties.Pure(s.Step)
}

// explore picks the cheapest sound way through a space.
func (s *search) explore(sp *space) {
	switch {
	case sp.failed:
		s.keep(sp, nil)
	case !s.known:
		s.method = "plain"
		s.keep(sp, s.run(s.newGraph(sp, sp.start)))
	case s.NoReduction:
		s.method = "cached"
		s.exhaust(sp)
	default:
		s.method = "reduced"
		// A reduced search covers more than can happen, so it proves a pass, and
		// only suggests a failure. Exact searches then find a real one, if there is one.
		states, transitions := s.states, s.transitions
		if s.suspects(sp) {
			s.states, s.transitions = states, transitions
			for _, unit := range sp.units() {
				s.keep(sp, s.run(s.newGraph(sp, unit)))
			}
		}
	}
}

// keep notes a failure, if path is not nil or the space's own scenario fails.
func (s *search) keep(sp *space, path []model.Command) {
	if path == nil && !sp.failed {
		return
	}
	sc := sp.scenario(path)
	if len(sc.Steps) <= s.maxLength {
		s.found, s.maxLength = sc, len(sc.Steps)-1
	}
}

// within reports whether the search may go on, given what the graph in hand holds.
func (s *search) within(states, transitions int, memory uint64) bool {
	if s.Progress != nil {
		s.Progress(s.states+states, s.transitions+transitions)
	}
	switch {
	case s.MaxStates > 0 && s.states+states > s.MaxStates:
		s.stopped = fmt.Sprintf("the limit of %d states was passed", s.MaxStates)
	case memory > s.MaxMemory:
		s.stopped = fmt.Sprintf("the limit of %d bytes of memory was reached", s.MaxMemory)
	case errors.Is(s.ctx.Err(), context.DeadlineExceeded):
		s.stopped = "time ran out"
	case s.ctx.Err() != nil:
		s.stopped = "interrupted"
	}
	return s.stopped == ""
}

func (s *search) result() *Result {
	r := &Result{Verdict: properties.Pass, States: s.states, Transitions: s.transitions, Method: s.method}
	doubt := func(format string, args ...any) {
		if r.Verdict == properties.Pass {
			r.Verdict, r.Reason = properties.Inconclusive, fmt.Sprintf(format, args...)
		}
	}
	if s.found != nil {
		if r.Trace = s.confirm(s.found); r.Trace != nil {
			r.Verdict, r.Shortest = properties.Fail, s.stopped == ""
		}
		doubt("a failure did not recur when its scenario was replayed, so the controller is not a pure function:\n%s", s.found)
	}
	if s.stopped != "" {
		doubt("%s, after %d states and %d transitions in which no rule broke", s.stopped, s.states, s.transitions)
	}
	evidence := 0
	for i, rule := range s.rules {
		r.Coverage.Rules = append(r.Coverage.Rules, properties.RuleCount{Name: rule.Name, Judged: s.judged[i]})
		if s.judged[i] == 0 && len(s.Judge.Only) > 0 {
			doubt("rule %s had nothing to judge", rule.Name)
		}
		if rule.Check != nil || len(s.Judge.Only) > 0 {
			evidence += s.judged[i]
		}
	}
	if evidence == 0 || s.transitions == 0 {
		doubt("no command gave any rule something to judge")
	}
	// An empty replay knows which rules are off, and why.
	for _, rule := range properties.Replay(context.Background(), s.factory(), s.Judge).Coverage.Rules {
		if rule.Off != "" {
			r.Coverage.Rules = append(r.Coverage.Rules, rule)
		}
	}
	return r
}

// confirm replays a failure as a user would, and returns it cut at the failing
// step, or nil if it does not fail.
func (s *search) confirm(sc *scenario.Scenario) *properties.Trace {
	// The refusals on the way are the controller's own; the one due at the end is the model's.
	for {
		t := properties.Replay(context.WithoutCancel(s.ctx), s.factory(), s.Judge, sc).Culprit()
		if t == nil || t.Failure == nil {
			return nil
		}
		n := len(t.Frames) - 1
		last := &sc.Steps[n]
		if t.Failure.Rule == "expect" && last.Line == 0 {
			last.Refusal = t.Frames[n].Refusal
			continue
		}
		if last.Line == 0 {
			_, last.Refusal = model.Apply(t.Failure.Before, last.Command)
			sc.Steps, sc.Footer = sc.Steps[:n+1], nil
		}
		return t
	}
}
