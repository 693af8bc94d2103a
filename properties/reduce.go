package properties

import (
	"context"
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties/internal/judge"
	"github.com/leadercheck/leadercheck/properties/internal/shrink"
)

const (
	maxExecutions = 5000 // for one reduction

	// A random placer gets this many tries to repeat a fault.
	reduceTries = 12
	replayTries = 100
)

// Reduce shrinks a scenario in which a target breaks a rule, holding that rule
// fixed; expect lines are ignored. The result is small, but not proven shortest.
// If the scenario breaks no rule, the verdict is inconclusive.
func Reduce(ctx context.Context, factory Factory, o Options, sc *scenario.Scenario) *Report {
	s, sc, err := newSuiteFor(factory, o, sc)
	if err != nil {
		return invalid(err)
	}
	e := s.execute(ctx, script{elr: sc.ELR, strict: true, drive: runAll(sc.Commands())})
	var evidence judge.Evidence
	traces := s.explain(ctx, &evidence, e, 1)
	evidence.Doubt("the scenario breaks no rule, so there is nothing to reduce")
	return s.report(&evidence, &e.run.Counts, 1, traces...)
}

// confirmCrash leaves a crash as a failure only if it recurs and target-responds is in force.
func (s *suite) confirmCrash(e *execution, again func() *execution) {
	if !e.crashed() {
		return
	}
	why := "the rule target-responds is off"
	if s.book.Has(judge.TargetResponds.Name) {
		if again().crashed() {
			return
		}
		why = "it did not recur"
	}
	e.err = fmt.Errorf("saw %s\nThat is no failure, as %s", e.failure.Violation.Seen, why)
	e.failure = nil
}

// A reducer tells package shrink which scenarios break the same rule first.
type reducer struct {
	*suite
	ctx       context.Context
	trustPins bool
	tries     int

	best       *execution
	executions int
}

func (s *suite) reduce(ctx context.Context, found *execution) *Trace {
	r := &reducer{suite: s, ctx: ctx, trustPins: true, tries: 1, best: found}
	s.confirmCrash(found, func() *execution { return r.run(found.commands()) })
	if found.failure == nil {
		return found.trace()
	}
	if r.placesAtRandom() {
		r.tries = reduceTries
	}

	// Dropping a kill can make an honest pin look unbalanced, so pins are trusted
	// at first. A replay does judge them: if that gets in the way, start again.
	r.shrink()
	r.trustPins = false
	smallest := r.best.commands()
	if slices.ContainsFunc(smallest, pinned) && r.fails(smallest) == nil && ctx.Err() == nil {
		r.best = found
		r.shrink()
	}

	t := r.best.trace()
	t.Failure.ReducedFrom = len(found.frames)
	t.Failure.Executions = r.executions
	if r.tries > 1 {
		t.Failure.Tries = replayTries
	}
	return t
}

func pinned(cmd model.Command) bool { return cmd.Placed != nil }

// placesAtRandom reports whether the failing placement comes out differently when it is run again.
func (r *reducer) placesAtRandom() bool {
	const probes = 3
	placed := func(e *execution) string { return e.scenario().String() }
	commands := r.best.commands()
	for i := 0; i < probes && leavesPlacement(commands); i++ {
		if placed(r.run(commands)) != placed(r.best) {
			return true
		}
	}
	return false
}

func (r *reducer) run(commands []model.Command) *execution {
	r.executions++
	return r.execute(r.ctx, script{elr: r.best.elr, strict: true, trustPins: r.trustPins, drive: runAll(commands)})
}

func (r *reducer) shrink() {
	shrink.Shrink(r.describeBest(), r.fails, func() bool { return r.ctx.Err() != nil || r.executions >= maxExecutions })
}

// fails returns nil unless commands break the rule, and so become the best.
func (r *reducer) fails(commands []model.Command) *shrink.Failure {
	wanted := r.best.failure
	for try := 0; try < r.tries && (try == 0 || leavesPlacement(commands)); try++ {
		e := r.run(commands)
		if e.failure != nil && e.failure.Rule == wanted.Rule && e.failure.inRule == wanted.inRule && !r.sharedWithModel(r.ctx, e) {
			r.best = e
			return r.describeBest()
		}
	}
	return nil
}

func (r *reducer) describeBest() *shrink.Failure {
	e := r.best
	f := &shrink.Failure{
		Start: e.scenario().Start(), Commands: e.commands(), Before: e.failure.Before, Due: e.frames[len(e.frames)-1].due,
		Partition: e.failure.Violation.Partition, Profile: r.Profile, HeldToModel: r.book.ComparesWithModel(),
	}
	for i := range e.frames {
		f.Steps = append(f.Steps, shrink.Step{Refusal: e.frames[i].Refusal, Cluster: e.frames[i].Cluster})
	}
	return f
}
