package explore

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties"
	"github.com/leadercheck/leadercheck/properties/internal/judge"
)

const (
	maxWalkStates = 50_000 // unless MaxStates says otherwise
	tourLength    = 400    // after this many commands a tour takes no further detour
)

// Walk drives a target over every transition of the model's graph, and judges
// each step as a replay does. A failure is reduced, not shortest.
//
// Without o.Start the space is assignment 1:2:3 under kill, stop, restart, sync,
// lag and elect, with min ISR 1 and 2 and with unclean elections and ELR on and off.
func Walk(ctx context.Context, target properties.Factory, o Options) (*Result, error) {
	if o.Step != nil || o.Partitions != 0 {
		return nil, errors.New("a walk takes neither a step function nor a partition count")
	}
	if err := o.settleRelease(); err != nil {
		return nil, err
	}
	starts := []*scenario.Scenario{o.Start}
	if o.Start == nil {
		starts = smallStarts(o)
		if o.Verbs == nil {
			o.Verbs = []model.Verb{model.Kill, model.Stop, model.Restart, model.Sync, model.Lag, model.Elect}
		}
	}
	// The search only maps the model's graph. The user's rules judge the tours.
	rules := o.Judge
	o.Judge = properties.Options{Only: []string{judge.TargetResponds.Name}}
	o.MaxStates = cmp.Or(o.MaxStates, maxWalkStates)
	s, cancel, err := newSearch(ctx, o)
	if err != nil {
		return nil, err
	}
	defer cancel()

	var tours []*scenario.Scenario
	for _, start := range starts {
		more, err := s.toursFrom(start)
		if err != nil {
			return nil, err
		}
		tours = append(tours, more...)
	}
	r := &Result{Release: s.Release, States: s.states, Transitions: s.transitions, Method: "walk"}
	var e judge.Evidence
	if s.stopped != "" {
		e.Doubt("%s, before the walk began", s.stopped)
	}
	e.Require(s.transitions, "no command applies, before the walk began")
	s.weighVerbs(&e, r)
	if !e.Settled() {
		s.walk(&e, r, target, s.walkOptions(rules), tours)
	}
	r.takeVerdict(&e)
	return r, nil
}

// toursFrom returns start, and scenarios that take every edge of the model's graph from there.
func (s *search) toursFrom(start *scenario.Scenario) ([]*scenario.Scenario, error) {
	s.Start = start
	spaces, err := s.spaces()
	if err != nil {
		return nil, err
	}
	sp := spaces[0]
	tours := []*scenario.Scenario{sp.prefix}
	if sp.failed || s.stopped != "" {
		return tours, nil
	}
	// The graph is of the model's placement, so the target is held to it.
	sp.prefix, err = properties.Record(s.ctx, s.factory(), s.Judge, sp.prefix)
	if err != nil {
		return nil, err
	}
	g := s.newGraph(sp, sp.start)
	g.recording = true
	g.OmitStops = false
	if s.run(g) == nil && s.stopped == "" {
		tours = append(tours, g.tours(func() bool { return s.checkLimits(size{}, 0) })...)
	}
	return tours, nil
}

// walkOptions fits the user's options to the commands that the tours hold.
func (s *search) walkOptions(o properties.Options) properties.Options {
	o.Profile = s.profile
	if s.Verbs != nil {
		o.Profile.Verbs = append(slices.Clone(s.Verbs), model.Join, model.Create)
	}
	// Few verbs would switch these rules on, though the start may lie beyond profile basic.
	if o.Profile.IsBasic() && len(o.Only) == 0 {
		for _, rule := range invariants.All() {
			if rule.Scope == invariants.BasicOnly && !hasRule(o.Extra, rule.Name) {
				o.Skip = append(slices.Clip(o.Skip), rule.Name)
			}
		}
	}
	if s.Progress != nil {
		o.Progress = func(_, steps int) { s.Progress(s.states, steps) }
	}
	return o
}

func hasRule(rules []invariants.Rule, name string) bool {
	return slices.ContainsFunc(rules, func(r invariants.Rule) bool { return r.Name == name })
}

// walk replays the tours on the target, and hands what came of them to e.
func (s *search) walk(e *judge.Evidence, r *Result, target properties.Factory, o properties.Options, tours []*scenario.Scenario) {
	report := properties.Replay(s.ctx, target, o, tours...)
	r.Coverage = report.Coverage
	r.Trace = report.Culprit()
	switch {
	case report.Verdict == properties.Pass || onlyIdleTours(report):
		r.Trace = nil
		for _, trace := range report.Traces {
			if !trace.Idle {
				e.Judged(len(trace.Frames))
			}
		}
	case report.Verdict == properties.Fail:
		e.Failed()
		if reduced := properties.Reduce(s.ctx, target, o, r.Trace.Scenario); reduced.Verdict == properties.Fail {
			r.Trace = reduced.Culprit()
		}
	case !s.checkLimits(size{}, 0):
		e.Doubt("%s, after %d steps of the walk", s.stopped, report.Steps)
		r.Trace = nil
	default:
		e.Doubt("%s", report.Reason)
	}
	// A replay lets a rule in Extra stand idle, but a walk is a whole check.
	for _, count := range report.Coverage.Rules {
		if count.Off == "" && hasRule(o.Extra, count.Name) {
			e.Require(count.Judged, "rule %s had nothing to judge", count.Name)
		}
	}
}

// onlyIdleTours reports whether a replay's one doubt is that some tours gave the rules
// nothing to judge, which is no fault in a walk. A replay gives any other doubt first.
func onlyIdleTours(report *properties.Report) bool {
	return report.Verdict == properties.Inconclusive &&
		slices.ContainsFunc(report.Traces, func(t *properties.Trace) bool { return t.Idle && t.Stopped == report.Reason })
}

func smallStarts(o Options) (starts []*scenario.Scenario) {
	for _, empty := range o.emptyStarts() {
		for _, create := range topicSettings(gen.Profile{NoMinISR: o.NoMinISR, NoUnclean: o.NoUnclean}) {
			create.Assignment = []model.IDs{{1, 2, 3}}
			start := scenario.New(empty.ELR, model.Command{Verb: model.Join, Brokers: model.IDs{1, 2, 3}}, create)
			start.Release = o.Release
			starts = append(starts, start)
		}
	}
	return starts
}

// tours returns scenarios that between them take every edge. Each goes on to
// the nearest edge not yet taken, until none is in reach or it is long enough.
// On a large graph that takes long, so it gives up once goOn returns false.
func (g *graph) tours(goOn func() bool) (tours []*scenario.Scenario) {
	taken := make([]int, g.len()) // how many of each state's edges, in order
	for goOn() {
		var tour []model.Command
		for state := int32(0); len(tour) < tourLength; {
			way := g.wayToUntaken(state, taken)
			if way == nil {
				break
			}
			for _, e := range way {
				tour = append(tour, g.alphabet[e.command])
				state = e.to
			}
		}
		if tour == nil {
			return tours
		}
		sc := g.space.scenario(tour)
		c := g.space.start
		for i := len(g.space.prefix.Steps); i < len(sc.Steps); i++ {
			c, sc.Steps[i].Refusal = model.Apply(c, sc.Steps[i].Command)
		}
		tours = append(tours, sc)
	}
	return nil
}

// wayToUntaken returns a shortest way that ends with an edge not yet taken, and marks that edge.
func (g *graph) wayToUntaken(from int32, taken []int) []edge {
	ways := map[int32][]edge{from: nil}
	for queue := []int32{from}; len(queue) > 0; queue = queue[1:] {
		state := queue[0]
		if n := taken[state]; n < len(g.edges[state]) {
			taken[state]++
			return append(ways[state], g.edges[state][n])
		}
		for _, e := range g.edges[state] {
			if _, seen := ways[e.to]; !seen {
				ways[e.to] = append(slices.Clip(ways[state]), e)
				queue = append(queue, e.to)
			}
		}
	}
	return nil
}
