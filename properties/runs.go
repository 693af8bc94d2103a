package properties

import (
	"context"
	"iter"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"pgregory.net/rapid"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model"
)

// runsAhead is how many finished runs a worker may hold before they are read.
const runsAhead = 32

// runsDue returns how many runs fall to this shard, or 0 if only time limits them.
func (s *suite) runsDue() int {
	if s.Runs <= s.Shard {
		return 0
	}
	return (s.Runs-s.Shard-1)/s.Shards + 1
}

// randomRuns makes this shard's runs, several at a time, and yields them in order.
func (s *suite) randomRuns(ctx context.Context) iter.Seq[*execution] {
	return func(yield func(*execution) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var workers sync.WaitGroup
		defer workers.Wait()
		defer cancel()

		limit := s.runsDue()
		if s.Runs == 0 {
			limit = (math.MaxInt - s.Shard) / s.Shards
		}
		deadline := time.Now().Add(s.Time)
		planOf := s.plans()
		results := make([]chan *execution, min(s.Parallel, limit))
		for worker := range results {
			results[worker] = make(chan *execution, runsAhead)
			workers.Go(func() {
				defer close(results[worker])
				for i := worker; i < limit; i += len(results) {
					if ctx.Err() != nil || s.Time > 0 && time.Now().After(deadline) {
						return
					}
					select {
					case results[worker] <- s.runPlan(ctx, planOf(s.Shard+i*s.Shards)):
					case <-ctx.Done():
					}
				}
			})
		}
		takeInTurn(results, yield)
	}
}

// takeInTurn yields one run from each worker in turn, until all are done.
func takeInTurn(results []chan *execution, yield func(*execution) bool) {
	for anyOpen := true; anyOpen; {
		anyOpen = false
		for _, result := range results {
			e, open := <-result
			if !open {
				continue
			}
			anyOpen = true
			if !yield(e) {
				return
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

// runBuffers are the lists that grow with each step of a run.
type runBuffers struct {
	frames   []Frame
	commands []model.Command
}

// spareBuffers holds those of runs that passed, for later runs to overwrite.
var spareBuffers = sync.Pool{New: func() any { return new(runBuffers) }}

// reserve makes room for a run of about so many steps.
func (e *execution) reserve(steps int) {
	spare := spareBuffers.Get().(*runBuffers)
	e.frames = slices.Grow(spare.frames, steps)
	e.run.Earlier = slices.Grow(spare.commands, steps)
}

// recycle gives up the steps of a run that no report will show.
func (e *execution) recycle() {
	clear(e.frames) // or the pool would keep their clusters alive
	spareBuffers.Put(&runBuffers{frames: e.frames[:0], commands: e.run.Earlier[:0]})
	e.frames = nil
	e.run.Earlier = nil
}
