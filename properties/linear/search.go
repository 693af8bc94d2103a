package linear

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unsafe"

	"github.com/anishathalye/porcupine"

	"github.com/leadercheck/leadercheck/model"
)

// maxSearchBytes bounds the states that porcupine keeps for one history.
// It is a variable so that a test can reach it quickly.
var maxSearchBytes = 128 << 20

var (
	errOutOfTime   = errors.New("porcupine ran out of time on a history; use fewer clients")
	errInterrupted = errors.New("interrupted while a history was being judged")
)

// A search is porcupine's look for an order of some calls.
type search struct {
	found   bool
	stopped error // if set, the search was cut short and shows nothing
	info    porcupine.LinearizationInfo
}

func searchForOrder(ctx context.Context, elr bool, calls []call, timeout time.Duration) search {
	clusterOf := func(state any) model.Cluster { return state.(model.Cluster) }
	return runPorcupine(ctx, specification(elr), clusterOf, operations(calls), timeout)
}

// runPorcupine searches within a time, maxSearchBytes and ctx.
//
// Porcupine takes no context and has no limit on memory. So to stop it, the
// specification refuses every step, and the "illegal" that follows is set aside.
func runPorcupine(ctx context.Context, spec porcupine.Model, clusterOf func(state any) model.Cluster, ops []porcupine.Operation, timeout time.Duration) (s search) {
	deadline := time.Now().Add(timeout)
	keptBytes, lastBytes := 0, 0

	bounded := spec
	bounded.Step = func(state, input, output any) (bool, any) {
		switch {
		case ctx.Err() != nil:
			s.stopped = errInterrupted
		case keptBytes > maxSearchBytes:
			s.stopped = fmt.Errorf("porcupine's states passed the limit of %d MiB on a history; use fewer clients", maxSearchBytes>>20)
		case !time.Now().Before(deadline):
			s.stopped = errOutOfTime
		}
		if s.stopped != nil {
			return false, state
		}
		legal, next := spec.Step(state, input, output)
		if legal {
			lastBytes = entryBytes(input.(op), clusterOf(next), len(ops))
			keptBytes += lastBytes
		}
		return legal, next
	}
	bounded.Equal = func(a, b any) bool {
		equal := spec.Equal(a, b)
		if equal {
			keptBytes -= lastBytes // porcupine drops a state that it has already
		}
		return equal
	}
	result, info := porcupine.CheckOperationsVerbose(bounded, ops, 0)
	s.found = result == porcupine.Ok
	s.info = info
	return s
}

// entryBytes estimates what porcupine keeps for a step: a cache entry, a bit for
// each op of the history and, unless the step only reads, a new cluster.
func entryBytes(o op, c model.Cluster, ops int) int {
	const cacheEntryBytes = 200
	bytes := cacheEntryBytes + ops/8
	if o.Command == read {
		return bytes
	}
	return bytes + sliceBytes(c.Brokers) + sliceBytes(c.Topics) + sliceBytes(c.Partitions)
}

func sliceBytes[T any](s []T) int {
	var element T
	return cap(s) * int(unsafe.Sizeof(element))
}
