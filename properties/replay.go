package properties

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

// Replay runs scenarios on a target, and judges each step by the rules and then
// by its expect lines. It goes on to the next scenario after one fails.
func Replay(ctx context.Context, factory Factory, o Options, scenarios ...*scenario.Scenario) *Report {
	s, err := newSuite(factory, o)
	if err != nil {
		return invalid(err)
	}
	total, expectations := s.newTally(), 0
	var traces []*Trace
	for _, sc := range scenarios {
		e := s.replay(ctx, sc)
		for try := 1; try < s.Tries && e.Failure == nil && e.err == nil && leavesPlacement(sc.Commands()); try++ {
			e = s.replay(ctx, sc)
		}
		s.confirmCrash(e.execution, func() *execution { return s.replay(ctx, sc).execution })
		total.add(e.execution)
		expectations += e.met
		traces = append(traces, e.finish(sc))
		if s.Progress != nil {
			s.Progress(len(traces), total.steps)
		}
	}
	r := s.report(&total, len(scenarios))
	r.Traces = traces
	if t := r.Culprit(); t != nil {
		r.Verdict, r.Reason = t.Verdict(), t.Stopped
	}
	s.demandEvidence(r, expectations)
	return r
}

// Record runs a scenario on a target, judging nothing, and returns a copy whose
// expect lines say what the target did: each refusal, and each partition that
// changed. Placements are pinned and comments are kept.
func Record(ctx context.Context, factory Factory, o Options, sc *scenario.Scenario) (*scenario.Scenario, error) {
	s, err := newSuite(factory, o)
	if err != nil {
		return nil, err
	}
	s.rules = nil
	e := s.execute(ctx, script{elr: sc.ELR, strict: true, drive: runAll(sc.Commands())})
	switch {
	case e.err != nil:
		return nil, e.err
	case e.Failure != nil:
		return nil, errors.New(e.Failure.Violation.Seen)
	case len(e.Frames) < len(sc.Steps):
		return nil, fmt.Errorf("the controller faulted at line %d, before the end", sc.Steps[len(e.Frames)-1].Line)
	}
	recorded := *sc
	recorded.Steps = slices.Clone(sc.Steps)
	var before model.Cluster
	for i, frame := range e.Frames {
		step := &recorded.Steps[i]
		step.Command, step.Refusal, step.Expects = frame.Command, frame.Refusal, nil
		for _, p := range frame.Cluster.Partitions {
			if was := before.Partition(p.Topic, p.Index); was == nil || was.Diff(&p)&^e.Omits != 0 {
				step.Expects = append(step.Expects, scenario.Expect{Want: p, Fields: model.AllFields &^ e.Omits})
			}
		}
		before = frame.Cluster
	}
	return &recorded, nil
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

func scenarioOf(elr bool, frames []Frame) *scenario.Scenario {
	sc := &scenario.Scenario{ELR: elr}
	for i := range frames {
		sc.Steps = append(sc.Steps, scenario.Step{Command: frames[i].Command, Refusal: frames[i].Refusal})
	}
	return sc
}

func leavesPlacement(commands []model.Command) bool {
	return slices.ContainsFunc(commands, func(cmd model.Command) bool { return cmd.Places() && cmd.Placed == nil })
}

// A replay is an execution that also checks expect lines.
type replay struct {
	*execution
	met    int // expectations compared
	unseen int // the first line of one that could not be
}

func (s *suite) replay(ctx context.Context, sc *scenario.Scenario) *replay {
	r := &replay{}
	r.execution = s.execute(ctx, script{elr: sc.ELR, strict: true, drive: func(e *execution) {
		r.met, r.unseen = 0, 0
		alone := e.seen // the cluster if no replica synced unasked
		for i := range sc.Steps {
			step := &sc.Steps[i]
			if e.ended {
				e.err = errors.New("the controller has faulted, and can do no more")
				return
			}
			if e.do(step.Command); e.Failure != nil || e.err != nil {
				return
			}
			frame := &e.Frames[i]
			alone, _ = model.Apply(alone, frame.Command)
			for _, expect := range step.Expects {
				if expect.Fields&^e.Omits != 0 {
					r.met++
				} else {
					r.unseen = cmp.Or(r.unseen, expect.Line)
					e.tally.note(&e.tally.excused, "expect lines about values that the target does not report")
				}
			}
			if e.Failure = unmet(step, frame.Refusal, &frame.Cluster, e.Omits); e.Failure == nil {
				continue
			}
			if e.ranAhead && unmet(step, frame.Refusal, &alone, e.Omits) == nil {
				e.Failure, e.err = nil, fmt.Errorf("%w: its replicas catch up unasked, and the scenario expects one to stay behind", ErrUnsupported)
			} else if i > 0 {
				e.Failure.Before = e.Frames[i-1].Cluster
			}
			return
		}
	}})
	return r
}

// finish ties the trace to the file that it came from.
func (r *replay) finish(sc *scenario.Scenario) *Trace {
	t := r.Trace
	t.Scenario = sc
	line := 0
	if len(t.Frames) > 0 {
		line = sc.Steps[len(t.Frames)-1].Line
	}
	switch {
	case t.Failure != nil && t.Failure.Line == 0:
		t.Failure.Line = line
	case t.Failure == nil && r.err == nil && r.met == 0 && r.unseen != 0:
		t.Stopped = (&scenario.Error{File: sc.Name, Line: r.unseen, Cause: "the target reports none of the values that this file expects"}).Error()
	case r.err != nil:
		t.Stopped = (&scenario.Error{File: sc.Name, Line: line, Cause: r.err.Error()}).Error()
	}
	return &t
}

// unmet returns the first of a step's expectations that does not hold, or nil.
func unmet(step *scenario.Step, refusal model.Refusal, c *model.Cluster, omits model.Fields) *Failure {
	fail := func(line int, partition, seen, due string) *Failure {
		return &Failure{
			Rule: expectRule, Statement: "A scenario's expect lines hold, and it expects every refusal.", Line: line,
			Violation: invariants.Violation{Partition: partition, Seen: seen, Due: due},
		}
	}
	if refusal != step.Refusal {
		return fail(step.RefusalLine, "", answer(refusal), answer(step.Refusal))
	}
	for _, e := range step.Expects {
		p := c.Partition(e.Want.Topic, e.Want.Index)
		if p == nil {
			return fail(e.Line, e.Want.Name(), "no such partition", scenario.FormatFields(&e.Want, e.Fields))
		}
		if diff := p.Diff(&e.Want) & e.Fields &^ omits; diff != 0 {
			return fail(e.Line, p.Name(), scenario.FormatFields(p, diff), scenario.FormatFields(&e.Want, diff))
		}
	}
	return nil
}
