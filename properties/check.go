package properties

import (
	"context"
	"errors"
	"iter"
	"math/bits"
	"math/rand/v2"
	"sync"
	"time"

	"pgregory.net/rapid"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model"
)

// Check makes random runs until one breaks a rule, which it then reduces. With
// a deterministic target, the same options give the same report. If ctx ends
// first, the report is of what was done so far.
func Check(ctx context.Context, factory Factory, o Options) *Report {
	s, err := newSuite(factory, o)
	if err != nil {
		return invalid(err)
	}
	total, runs := s.newTally(), 0
	var culprit *execution
	for e := range s.randomRuns(ctx) {
		total.add(e)
		runs++
		if s.Progress != nil {
			s.Progress(runs, total.steps)
		}
		if e.Failure != nil || e.err != nil {
			culprit = e
			break
		}
	}

	r := s.report(&total, runs)
	if culprit != nil {
		s.blame(ctx, r, culprit)
	}
	if ctx.Err() != nil {
		r.doubt("interrupted after %d runs, none of which broke a rule", runs)
	}
	if due := (s.Runs - s.Shard + s.Shards - 1) / s.Shards; runs < due {
		r.doubt("time ran out after %d of %d runs", runs, due)
	}
	s.demandEvidence(r, 0)
	if p := s.Profile; len(s.Only) == 0 && r.Coverage.Situations[0].Count == 0 && (p.Has(model.Kill) || p.Has(model.Stop) || p.Has(model.Isolate)) {
		r.doubt("no run reached a failover; make more runs")
	}
	return r
}

// CheckPlan is [Check] for a single plan, such as one drawn inside rapid.Check.
// One plan may well give a rule nothing to judge, so a pass here says only that
// nothing broke: see the report's Coverage.
func CheckPlan(ctx context.Context, factory Factory, plan gen.Plan, o Options) *Report {
	o.Profile = plan.Profile
	s, err := newSuite(factory, o)
	if err != nil {
		return invalid(err)
	}
	return s.reportOne(ctx, s.runPlan(ctx, plan))
}

// reportOne is the report of a single run, reduced if it failed.
func (s *suite) reportOne(ctx context.Context, e *execution) *Report {
	total := s.newTally()
	total.add(e)
	r := s.report(&total, 1)
	if e.Failure != nil || e.err != nil {
		s.blame(ctx, r, e)
	}
	return r
}

// blame makes the report's verdict from the run that went wrong.
func (s *suite) blame(ctx context.Context, r *Report, e *execution) {
	switch {
	case e.Failure != nil:
		t := s.reduce(ctx, e)
		r.Traces, r.Verdict, r.Reason = []*Trace{t}, t.Verdict(), t.Stopped
	case ctx.Err() != nil && !errors.Is(e.err, errHung):
		r.doubt("interrupted after %d runs, none of which broke a rule", r.Runs)
	default:
		r.doubt("%v", e.err)
		if len(e.Frames) > 0 {
			r.Traces = []*Trace{e.trace()}
		}
	}
}

// randomRuns makes this shard's runs, several at a time, and yields them in order.
func (s *suite) randomRuns(ctx context.Context) iter.Seq[*execution] {
	return func(yield func(*execution) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var workers sync.WaitGroup
		defer workers.Wait()
		defer cancel()

		deadline, plans := time.Now().Add(s.Time), s.plans()
		lanes := make([]chan *execution, s.Parallel)
		for i := range lanes {
			lane := make(chan *execution, 32)
			lanes[i] = lane
			workers.Go(func() {
				defer close(lane)
				for n := s.Shard + i*s.Shards; s.Runs == 0 || n < s.Runs; n += s.Parallel * s.Shards {
					if ctx.Err() != nil || s.Time > 0 && time.Now().After(deadline) {
						return
					}
					select {
					case lane <- s.runPlan(ctx, plans(n)):
					case <-ctx.Done():
					}
				}
			})
		}
		for more := true; more; {
			more = false
			for _, lane := range lanes {
				e, open := <-lane
				if more = more || open; open && !yield(e) {
					return
				}
			}
		}
	}
}

// plans returns the plan of each run, which depends on the seed and the run's
// number alone. ELR follows the parity of the number's bits, so that any two
// runs from the start, and every shard, cover both modes.
func (s *suite) plans() func(n int) gen.Plan {
	var generators [2]*rapid.Generator[gen.Plan]
	for i, mode := range []model.Switch{model.On, model.Off} {
		profile := s.Profile
		if profile.ELR == "" {
			profile.ELR = mode
		}
		generators[i] = gen.Plans(profile)
	}
	return func(n int) gen.Plan {
		seed := rand.New(rand.NewPCG(s.Seed, uint64(n))).Int()
		return generators[bits.OnesCount(uint(n))%2].Example(seed)
	}
}

func (s *suite) runPlan(ctx context.Context, plan gen.Plan) *execution {
	e := s.execute(ctx, script{elr: plan.ELR, drive: func(e *execution) {
		e.Frames = make([]Frame, 0, plan.Brokers+len(plan.Ops)+8)
		for cmd := range plan.Commands(func() *model.Cluster { return &e.seen }) {
			if !e.do(cmd) {
				return
			}
		}
	}})
	if e.Failure != nil && s.sharedWithModel(ctx, e) {
		e.tally.note(&e.tally.excused, e.Failure.Rule+", where the model does not pass either")
		e.Failure = nil
	}
	return e
}

// sharedWithModel reports whether a failure is to be let off under BeyondModel.
func (s *suite) sharedWithModel(ctx context.Context, e *execution) bool {
	if !s.BeyondModel {
		return false
	}
	rule, _ := s.rule(e.Failure.Rule)
	control := suite{Options: s.Options, factory: Pure(model.Apply)}
	if rule.Name != "" {
		control.rules = append(control.rules, rule)
	}
	return control.replay(ctx, e.trace().Scenario).Failure != nil
}

// trace writes a run down as a scenario. Placements are pinned, except that of
// a failing step, since a pin would outlive a fix to the placer. Refusals are
// the target's, except at a failing step, where the due answer is written.
func (e *execution) trace() *Trace {
	t := e.Trace
	t.Scenario = scenarioOf(e.elr, e.Frames)
	if last := len(e.Frames) - 1; e.Failure != nil {
		step, frame := &t.Scenario.Steps[last], &e.Frames[last]
		step.Refusal = frame.due
		if frame.asked.Places() {
			step.Command = frame.asked
		}
	}
	if e.err != nil {
		t.Stopped = e.err.Error()
	}
	return &t
}
