package operator

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties"
	"github.com/leadercheck/leadercheck/properties/internal/judge"
)

// Check makes random runs until the operator breaks a rule, and reduces that run.
// An operator that never approves a stop or changes anything is inconclusive.
//
// Runs are made one at a time. Rules in o.Extra judge the operator's own steps.
// Parallel, BeyondModel and Tries have no effect.
func Check(ctx context.Context, op Operator, o properties.Options) *properties.Report {
	s, err := newSuite(op, o)
	if err != nil {
		return invalid(err)
	}
	var evidence judge.Evidence
	var total counts
	var traces []*properties.Trace
	plans := gen.Plans(s.Profile)
	asked := map[string]int{}
	began := time.Now()
	runs := 0
	for n := s.Shard; s.Runs == 0 || n < s.Runs; n += s.Shards {
		if ctx.Err() != nil || evidence.Settled() {
			break
		}
		if s.Time > 0 && time.Since(began) > s.Time {
			if s.Runs > 0 {
				evidence.Doubt("time ran out after %d runs", runs)
			}
			break
		}
		random := rand.New(rand.NewPCG(s.Seed, uint64(n)))
		plan := plans.Example(random.Int())
		r := s.execute(ctx, plan.ELR, &total, func(r *run) {
			g := generator{run: r, random: random, asked: asked}
			g.drive(plan)
		})
		runs++
		if r.trace.Failure != nil {
			r = s.reduce(ctx, r)
		}
		brokeOff := r.err != nil && ctx.Err() == nil // an interrupt is reported once, below
		if r.trace.Failure != nil || brokeOff {
			traces = append(traces, r.explain(&evidence))
		}
		if s.Progress != nil {
			s.Progress(runs, total.steps)
		}
	}
	if ctx.Err() != nil {
		evidence.Doubt("interrupted after %d runs, none of which broke a rule", runs)
	}
	s.weigh(&evidence, &total)
	return s.report(&evidence, &total, runs, traces)
}

// Replay puts the turns of a saved scenario to the operator again. A plain stop
// is a question too, and expect lines are ignored. Since a mended operator may
// well refuse or do nothing, any answer counts towards a pass.
func Replay(ctx context.Context, op Operator, o properties.Options, sc *scenario.Scenario) *properties.Report {
	s, err := newSuite(op, o)
	if err != nil {
		return invalid(err)
	}
	if err := checkScenarioPlayable(sc); err != nil {
		return invalid(err)
	}
	script, err := scriptOf(sc)
	if err != nil {
		return invalid(err)
	}
	var evidence judge.Evidence
	var total counts
	trace := s.play(ctx, sc.ELR, &total, script).explain(&evidence)
	trace.Scenario.Name = sc.Name
	evidence.Judged(total.answers)
	evidence.Require(total.answers, "the scenario has no turn that the operator answered")
	return s.report(&evidence, &total, 1, []*properties.Trace{trace})
}
