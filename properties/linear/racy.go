package linear

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties"
)

// window is how long a racy controller leaves its race open.
const window = 200 * time.Microsecond

var races = map[string]func(*racy){
	// KAFKA-13173: two fencings computed from one state undo each other.
	"double-fencing": func(r *racy) { r.unlocked = model.Kill },
	// A reassignment writes back a partition that has changed since it was read.
	"lost-update": func(r *racy) {
		r.unlocked = model.Reassign
		r.sharesWithOthers = true
	},
	// Reads come from a cache that is refreshed only when the controller is idle.
	"stale-read": func(r *racy) { r.cached = true },
}

// RacyNames lists the controllers that [Racy] knows.
func RacyNames() []string { return slices.Sorted(maps.Keys(races)) }

// Racy returns a controller that is the model to one client and wrong for
// several, or nil if there is none of that name. They test the checker.
func Racy(name string) Factory {
	if races[name] == nil {
		return nil
	}
	return func(ctx context.Context, elr bool) (Target, error) {
		r := &racy{cluster: model.Cluster{ELR: elr, Release: properties.ReleaseOf(ctx)}}
		races[name](r)
		return r, nil
	}
}

type racy struct {
	unlocked         model.Verb // computes from a snapshot, and writes later
	sharesWithOthers bool       // other verbs may run meanwhile, not only its own
	cached           bool

	turn    sync.RWMutex
	writers atomic.Int32

	mu      sync.Mutex
	cluster model.Cluster
	cache   []model.Partition
}

func (r *racy) Do(_ context.Context, cmd model.Command) (refusal model.Refusal, _ error) {
	r.writers.Add(1)
	if cmd.Verb == r.unlocked || r.sharesWithOthers || r.cached {
		r.turn.RLock()
		defer r.turn.RUnlock()
	} else {
		r.turn.Lock()
		defer r.turn.Unlock()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	snapshot := r.cluster
	if cmd.Verb == r.unlocked || r.cached {
		r.mu.Unlock()
		pause()
		r.mu.Lock()
	}
	r.cluster, refusal = model.Apply(r.cluster, cmd)
	if cmd.Verb == r.unlocked {
		outdated, _ := model.Apply(snapshot, cmd)
		r.cluster.Partitions = slices.Clone(r.cluster.Partitions)
		for i, p := range outdated.Partitions {
			if p.Diff(&snapshot.Partitions[i]) != 0 {
				*r.cluster.Partition(p.Topic, p.Index) = p
			}
		}
	}
	idle := r.writers.Add(-1) == 0
	if idle || !r.cached {
		r.cache = r.cluster.Partitions
	}
	return refusal, nil
}

// pause yields for the window; a sleep would take a millisecond.
func pause() {
	for start := time.Now(); time.Since(start) < window; {
		runtime.Gosched()
	}
}

func (r *racy) Read(context.Context) (properties.Outcome, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return properties.Outcome{Partitions: r.cache}, nil
}
