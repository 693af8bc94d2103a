package properties

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties/internal/judge"
)

// Replay runs scenarios on a target, and judges each step by the rules and then
// by its expect lines. It goes on to the next scenario after one fails. A
// scenario that gives nothing to judge is inconclusive.
func Replay(ctx context.Context, factory Factory, o Options, scenarios ...*scenario.Scenario) *Report {
	s, err := newSuite(factory, o)
	if err != nil {
		return invalid(err)
	}
	// Each scenario may name its own release, and so has a suite of its own.
	scenarios = slices.Clone(scenarios)
	suites := make([]*suite, len(scenarios))
	for i := range scenarios {
		suites[i], scenarios[i], err = newSuiteFor(factory, o, scenarios[i])
		if err != nil {
			return invalid(err)
		}
	}
	var evidence judge.Evidence
	var traces []*Trace
	total := s.book.NewCounts()
	for i, sc := range scenarios {
		r := suites[i].replayWithTries(ctx, sc)
		total.Add(&r.run.Counts)
		evidence.Judged(r.compared)
		traces = append(traces, s.traceOfFile(r, sc))
		if s.Progress != nil {
			s.Progress(len(traces), total.Steps)
		}
	}

	// The first doubt is the reason given, and an idle file says least.
	for _, t := range traces {
		if !t.Idle {
			t.addTo(&evidence)
		}
	}
	s.book.Weigh(&evidence, &total.Rules, judge.Scenarios)
	for _, t := range traces {
		t.addTo(&evidence)
	}
	report := s.report(&evidence, &total, len(scenarios), traces...)
	report.setReleases(suites...)
	return report
}

func (s *suite) replayWithTries(ctx context.Context, sc *scenario.Scenario) *replay {
	r := s.replay(ctx, sc)
	for try := 1; try < s.Tries && !r.wentWrong() && leavesPlacement(sc.Commands()); try++ {
		r = s.replay(ctx, sc)
	}
	s.confirmCrash(r.execution, func() *execution { return s.replay(ctx, sc).execution })
	return r
}

func runAll(commands []model.Command) func(*execution) {
	return func(e *execution) {
		for _, cmd := range commands {
			if !e.do(cmd) {
				return
			}
		}
	}
}

func leavesPlacement(commands []model.Command) bool {
	return slices.ContainsFunc(commands, func(cmd model.Command) bool { return cmd.Places() && cmd.Placed == nil })
}

// asksForRecords reports whether a scenario writes a record or expects a read.
func asksForRecords(sc *scenario.Scenario) bool {
	return slices.ContainsFunc(sc.Steps, func(step scenario.Step) bool {
		return step.Command.Verb == model.Produce || slices.ContainsFunc(step.Expects, func(e scenario.Expect) bool { return e.HasRead })
	})
}

// A replay is an execution that also checks expect lines.
type replay struct {
	*execution
	uncompared     model.Fields // values that need not equal an expect line's
	compared       int          // expect lines that were
	unreportedLine int          // the first one about values that the target left out
	unreadLine     int          // the first one about a read that it left out
	comparedRead   bool         // some read= line met a read that it reported
}

func (s *suite) replay(ctx context.Context, sc *scenario.Scenario) *replay {
	var r replay
	r.execution = s.execute(ctx, script{elr: sc.ELR, strict: true, records: asksForRecords(sc), drive: func(e *execution) {
		r = replay{execution: e}
		if s.NoExactEpochs {
			r.uncompared = model.Epoch
		}
		withoutCatchingUp := &pure{step: model.Apply, cluster: e.run.Seen}
		for i := range sc.Steps {
			if e.run.Faulted {
				e.err = errors.New("the controller has faulted, or Kafka's would have, or a leader has held records back, so the run ends")
				return
			}
			before := e.run.Seen
			e.do(sc.Steps[i].Command)
			if e.wentWrong() {
				return
			}
			frame := &e.frames[i]
			modelBefore := withoutCatchingUp.cluster
			withoutCatchingUp.apply(frame.Command)
			r.countExpects(&sc.Steps[i], frame)
			failure := r.unmet(&sc.Steps[i], frame, &before)
			if failure == nil {
				continue
			}
			if e.run.RanAhead && r.unmet(&sc.Steps[i], withoutCatchingUp.frame(frame), &modelBefore) == nil {
				e.err = fmt.Errorf("%w: its replicas catch up unasked, and the scenario expects one to stay behind", ErrUnsupported)
				return
			}
			failure.Before = before
			e.failure = failure
			return
		}
	}})
	return &r
}

// frame returns a target's frame with p's partitions and reads in place of its own.
func (p *pure) frame(seen *Frame) *Frame {
	return &Frame{Refusal: seen.Refusal, Cluster: p.cluster, Reads: p.reads, omissions: seen.omissions}
}

// traceOfFile ties a replay to the file that it came from.
func (s *suite) traceOfFile(r *replay, sc *scenario.Scenario) *Trace {
	t := &Trace{Scenario: sc, Frames: r.frames, Omits: r.run.Counts.Rules.NeverReported(), Failure: r.failure}
	lastLine := 0
	if len(t.Frames) > 0 {
		lastLine = sc.Steps[len(t.Frames)-1].Line
	}
	stop := func(line int, cause string) {
		t.Stopped = (&scenario.Error{File: sc.Name, Line: line, Cause: cause}).Error()
	}
	switch {
	case t.Failure != nil:
		t.Failure.Line = cmp.Or(t.Failure.Line, lastLine)
	case r.err != nil:
		stop(lastLine, r.err.Error())
	case r.run.Counts.Rules.LacksReads(), r.unreadLine != 0 && !r.comparedRead:
		stop(r.unreadLine, judge.NoReads)
	case r.compared == 0 && r.unreportedLine != 0:
		stop(r.unreportedLine, "the target reports none of the values that this file expects")
	case r.compared == 0 && s.book.Judged(&r.run.Counts.Rules) == 0:
		t.Idle = true
		stop(0, judge.NothingJudged)
	}
	return t
}
