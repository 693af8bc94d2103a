package properties

import (
	"context"
	"errors"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties/internal/guard"
	"github.com/leadercheck/leadercheck/properties/internal/judge"
)

const interrupted = "interrupted after %d runs, none of which broke a rule"

// Check makes random runs until one breaks a rule, which it then reduces. With
// a deterministic target, the same options give the same report. If ctx ends
// first, the report is of what was done so far.
func Check(ctx context.Context, factory Factory, o Options) *Report {
	s, err := newSuite(factory, o)
	if err != nil {
		return invalid(err)
	}
	total := s.book.NewCounts()
	runs := 0
	var last *execution
	for last = range s.randomRuns(ctx) {
		total.Add(&last.run.Counts)
		runs++
		if s.Progress != nil {
			s.Progress(runs, total.Steps)
		}
		if last.wentWrong() {
			break
		}
		last.recycle()
	}

	var evidence judge.Evidence
	var traces []*Trace
	if last != nil {
		traces = s.explain(ctx, &evidence, last, runs)
	}
	if ctx.Err() != nil {
		evidence.Doubt(interrupted, runs)
	}
	if due := s.runsDue(); runs < due {
		evidence.Doubt("time ran out after %d of %d runs", runs, due)
	}
	s.book.WeighRandomRuns(&evidence, &total, s.Profile)
	return s.report(&evidence, &total, runs, traces...)
}

// CheckPlan is [Check] for a single plan, such as a fuzz input. It reduces each
// failure, so inside rapid.Check, which fails many times over, prefer a [Session].
// One plan may well give a rule nothing to judge, so a pass here says only that
// nothing broke: see the report's Coverage.
func CheckPlan(ctx context.Context, factory Factory, plan gen.Plan, o Options) *Report {
	o.Profile = plan.Profile
	s, err := newSuite(factory, o)
	if err != nil {
		return invalid(err)
	}
	e := s.runPlan(ctx, plan)
	var evidence judge.Evidence
	traces := s.explain(ctx, &evidence, e, 1)
	s.book.Weigh(&evidence, &e.run.Counts.Rules, judge.OnePlan)
	return s.report(&evidence, &e.run.Counts, 1, traces...)
}

// explain tells the judge what went wrong in a run, if anything did, and returns
// the trace that shows it, reduced if it is a failure.
func (s *suite) explain(ctx context.Context, evidence *judge.Evidence, e *execution, runs int) []*Trace {
	switch {
	case e.failure != nil:
		t := s.reduce(ctx, e)
		t.addTo(evidence)
		return []*Trace{t}
	case e.err == nil:
		return nil
	case ctx.Err() != nil && !errors.Is(e.err, guard.ErrHung):
		evidence.Doubt(interrupted, runs)
		return nil
	}
	evidence.Doubt("%v", e.err)
	if len(e.frames) == 0 {
		return nil
	}
	return []*Trace{e.trace()}
}

func (s *suite) runPlan(ctx context.Context, plan gen.Plan) *execution {
	e := s.execute(ctx, script{elr: plan.ELR, drive: func(e *execution) {
		e.reserve(plan.Brokers + len(plan.Ops))
		for cmd := range plan.Commands(func() *model.Cluster { return &e.run.Seen }) {
			if !e.do(cmd) {
				return
			}
		}
	}})
	s.excuseIfSharedWithModel(ctx, e)
	return e
}

func (s *suite) excuseIfSharedWithModel(ctx context.Context, e *execution) {
	if e.failure != nil && s.sharedWithModel(ctx, e) {
		e.run.Counts.Excused.Add(e.failure.Rule+", where the model does not pass either", 1)
		e.failure = nil
	}
}

// sharedWithModel reports whether a failure is to be let off under BeyondModel.
// A crash, of the target or of a rule, never is.
func (s *suite) sharedWithModel(ctx context.Context, e *execution) bool {
	if !s.BeyondModel || e.crashed() || e.failure.inRule {
		return false
	}
	sameRule := s.book.Keep(func(rule judge.Rule) bool { return rule.Name == e.failure.Rule })
	control := suite{Options: s.Options, factory: Pure(model.Apply), book: sameRule}
	return control.replay(ctx, e.trace().Scenario).failure != nil
}

// trace writes a run down as a scenario. Placements are pinned, except that of
// a failing step, since a pin would outlive a fix to the placer. Refusals are
// the target's, except at a failing step, where the due answer is written.
func (e *execution) trace() *Trace {
	t := &Trace{Scenario: e.scenario(), Frames: e.frames, Omits: e.run.Counts.Rules.NeverReported(), Failure: e.failure}
	if e.failure != nil {
		last := len(e.frames) - 1
		frame := &e.frames[last]
		step := &t.Scenario.Steps[last]
		step.Refusal = frame.due
		if frame.asked.Places() {
			step.Command = frame.asked
		}
	}
	if e.err != nil {
		t.Stopped = e.err.Error()
	}
	return t
}

// scenario returns the run's commands and the target's refusals.
func (e *execution) scenario() *scenario.Scenario {
	sc := &scenario.Scenario{ELR: e.elr, Release: e.heldTo}
	for i := range e.frames {
		sc.Steps = append(sc.Steps, scenario.Step{Command: e.frames[i].Command, Refusal: e.frames[i].Refusal})
	}
	return sc
}

// commands returns the commands of the run's trace.
func (e *execution) commands() []model.Command { return e.trace().Scenario.Commands() }
