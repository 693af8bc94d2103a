package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties"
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
	starts := []*scenario.Scenario{o.Start}
	if o.Start == nil {
		starts = smallStarts(o)
		if o.Verbs == nil {
			o.Verbs = []model.Verb{model.Kill, model.Stop, model.Restart, model.Sync, model.Lag, model.Elect}
		}
	}
	judge := o.Judge
	o.Judge, o.MaxStates = properties.Options{Only: []string{"target-responds"}}, cmp.Or(o.MaxStates, maxWalkStates)
	s, cancel, err := newSearch(ctx, o)
	if err != nil {
		return nil, err
	}
	defer cancel()

	var tours []*scenario.Scenario
	for _, s.Start = range starts {
		spaces, err := s.spaces()
		if err != nil {
			return nil, err
		}
		sp := spaces[0]
		if tours = append(tours, sp.prefix); sp.failed || s.stopped != "" {
			continue
		}
		// The graph is of the model's placement, so the target is held to it.
		if sp.prefix, err = properties.Record(s.ctx, s.factory(), s.Judge, sp.prefix); err != nil {
			return nil, err
		}
		g := s.newGraph(sp, sp.start)
		if g.recording, g.keepStops = true, true; s.run(g) == nil && s.stopped == "" {
			tours = append(tours, g.tours()...)
		}
	}
	r := &Result{Verdict: properties.Inconclusive, States: s.states, Transitions: s.transitions, Method: "walk"}
	if s.stopped != "" || s.transitions == 0 {
		r.Reason = cmp.Or(s.stopped, "no command applies") + ", before the walk began"
		return r, nil
	}
	s.walk(r, target, judge, tours)
	return r, nil
}

func (s *search) walk(r *Result, target properties.Factory, judge properties.Options, tours []*scenario.Scenario) {
	judge.Profile = s.profile
	if judge.Profile.Verbs != nil {
		judge.Profile.Verbs = append(slices.Clone(s.Verbs), model.Join, model.Create)
		judge.Skip = append(slices.Clone(judge.Skip), basicOnly(judge)...)
	}
	if s.Progress != nil {
		judge.Progress = func(_, steps int) { s.Progress(s.states, steps) }
	}
	report := properties.Replay(s.ctx, target, judge, tours...)
	r.Verdict, r.Reason, r.Coverage, r.Trace = report.Verdict, report.Reason, report.Coverage, report.Culprit()
	switch {
	case r.Verdict == properties.Fail:
		if reduced := properties.Reduce(s.ctx, target, judge, r.Trace.Scenario); reduced.Verdict == properties.Fail {
			r.Trace = reduced.Culprit()
		}
	case r.Verdict == properties.Inconclusive && !s.within(0, 0, 0):
		r.Reason, r.Trace = fmt.Sprintf("%s, after %d steps of the walk", s.stopped, report.Steps), nil
	}
}

// basicOnly names the rule that few verbs would switch on, though the start may lie beyond them.
func basicOnly(o properties.Options) []string {
	if o.Profile.IsBasic() && len(o.Only) == 0 {
		return []string{"leader-first-live-isr"}
	}
	return nil
}

func smallStarts(o Options) (starts []*scenario.Scenario) {
	for _, mode := range []model.Switch{model.On, model.Off} {
		for _, create := range topicSettings(gen.Profile{NoMinISR: o.NoMinISR, NoUnclean: o.NoUnclean}) {
			create.Verb, create.Topic, create.Assignment = model.Create, topic, []model.IDs{{1, 2, 3}}
			if o.ELR == "" || o.ELR == mode {
				starts = append(starts, scenario.New(mode == model.On, model.Command{Verb: model.Join, Brokers: model.IDs{1, 2, 3}}, create))
			}
		}
	}
	return starts
}

// tours returns scenarios that between them take every edge. Each goes on to
// the nearest edge not yet taken, until none is in reach or it is long enough.
func (g *graph) tours() (tours []*scenario.Scenario) {
	taken := make([]int, g.len()) // how many of each state's edges, in order
	for {
		var tour []model.Command
		for state := int32(0); len(tour) < tourLength; {
			way := g.wayToUntaken(state, taken)
			if way == nil {
				break
			}
			for _, e := range way {
				tour, state = append(tour, g.alphabet[e.command]), e.to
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
				ways[e.to], queue = append(slices.Clip(ways[state]), e), append(queue, e.to)
			}
		}
	}
	return nil
}
