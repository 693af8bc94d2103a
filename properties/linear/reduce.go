package linear

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/leadercheck/leadercheck/model"
)

const (
	maxReduceTime = 5 * time.Second

	// fewCalls is as many as a person takes in at a glance.
	fewCalls = 6
)

// A reducer shortens an illegal history.
//
// That a shorter history is still illegal proves nothing: without the kill before
// it, a correct read is illegal too. So the reducer finds the first call with a wrong
// answer, the suspect, and every answer that would have been right. It keeps an
// edit only if all of those are still right, and the target's is still wrong.
type reducer struct {
	elr           bool
	searchTimeout time.Duration
	original      []call // the history up to the suspect's end

	focus focus
	right map[answer]bool // the answers that the suspect could have had in the original
	calls []call          // the shortest so far
}

// reduce takes an illegal history with its calls in the order of their starts. It
// returns the shortest that it found in time, or nil if none is shorter.
func reduce(ctx context.Context, whole *History, timeout time.Duration) (shortest *History, info porcupine.LinearizationInfo) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	r := &reducer{elr: whole.elr, searchTimeout: timeout / 5}
	fewest := len(afterSetUp(whole.calls))
	// Only what the ordinary judge finds illegal is offered.
	offer := func(calls []call) {
		count := len(afterSetUp(calls))
		if count == 0 || count >= fewest {
			return
		}
		if s := searchForOrder(ctx, r.elr, calls, r.searchTimeout); s.stopped == nil && !s.found {
			fewest = count
			shortest = &History{elr: r.elr, calls: calls}
			info = s.info
		}
	}
	r.original = r.firstIllegalPart(ctx, whole.calls)
	if r.original == nil {
		return nil, info
	}
	offer(r.original)

	// The last tenth of the time is for judging what has been found.
	editing, stopEditing := context.WithTimeout(ctx, timeout*9/10)
	defer stopEditing()
	shortened := false
	for _, v := range views() {
		for _, equallyWide := range focusesToTry(r.original) {
			for _, f := range equallyWide {
				if editing.Err() == nil && r.shorten(editing, f, v) {
					shortened = true
					offer(r.calls)
				}
			}
			if editing.Err() != nil || shortened && fewest <= fewCalls {
				return shortest, info
			}
		}
	}
	return shortest, info
}

// firstIllegalPart returns the history as it stood when its first wrong answer came, or nil.
func (r *reducer) firstIllegalPart(ctx context.Context, calls []call) []call {
	var byEnd []int
	for i, c := range calls {
		if !c.open() {
			byEnd = append(byEnd, i)
		}
	}
	slices.SortStableFunc(byEnd, func(a, b int) int { return cmp.Compare(*calls[a].End, *calls[b].End) })
	first := sort.Search(len(byEnd), func(n int) bool {
		s := searchForOrder(ctx, r.elr, upToAnswer(calls, byEnd, n), r.searchTimeout)
		return s.stopped == nil && !s.found
	})
	if first == len(byEnd) {
		return nil
	}
	return upToAnswer(calls, byEnd, first)
}

// upToAnswer returns the history as it stood at answer number n, whose call is
// the suspect. The commands that were under way are open.
func upToAnswer(calls []call, byEnd []int, n int) []call {
	now := *calls[byEnd[n]].End
	part := slices.Clone(calls)
	part[byEnd[n]].suspect = true
	for _, i := range byEnd[n+1:] {
		part[i].End = nil
		part[i].Error = model.Accepted
	}
	return slices.DeleteFunc(part, func(c call) bool { return c.Start > now || c.open() && c.Command == read })
}

// focusesToTry lists the partitions that were created, then their topics, and then
// everything. Only a read can be narrowed.
func focusesToTry(calls []call) [][]focus {
	everything := []focus{allPartitions}
	if !slices.ContainsFunc(calls, func(c call) bool { return c.suspect && c.Command == read }) {
		return [][]focus{everything}
	}
	var partitions, topics []focus
	partitionCount := map[string]int{}
	for _, c := range calls {
		partitionCount[c.cmd.Topic] = max(partitionCount[c.cmd.Topic], len(c.cmd.Assignment))
	}
	for _, topic := range slices.Sorted(maps.Keys(partitionCount)) {
		for i := range partitionCount[topic] {
			partitions = append(partitions, focus{topic, i})
		}
		if partitionCount[topic] > 1 {
			topics = append(topics, focus{topic, everyIndex})
		}
	}
	return [][]focus{partitions, topics, everything}
}

// shorten reduces the original history to r.calls. It reports false if the answer is not wrong within f and v.
func (r *reducer) shorten(ctx context.Context, f focus, v view) bool {
	r.focus = f
	calls := compareOnly(r.original, v.compared, f)
	r.right = allowedAnswers(ctx, r.elr, calls, f, r.searchTimeout)
	if len(r.right) == 0 || !r.try(ctx, project(calls, f, v.kept)) {
		return false
	}
	r.dropCalls(ctx)
	for r.foldOne(ctx, r.seenToWork) {
		r.dropCalls(ctx)
	}
	for len(afterSetUp(r.calls)) > fewCalls && r.foldOne(ctx, func(call) bool { return true }) {
		r.dropCalls(ctx)
	}
	return true
}

// try keeps an edited history if every right answer is still right, and the target's is still wrong.
func (r *reducer) try(ctx context.Context, calls []call) bool {
	allowed := allowedAnswers(ctx, r.elr, calls, r.focus, r.searchTimeout)
	for a := range r.right {
		a.restDiffers = false // an edit must not make the rest of a read look wrong either
		if !allowed[a] {
			return false
		}
	}
	for a := range allowed {
		if !a.differs {
			return false
		}
	}
	r.calls = calls
	return true
}

// dropCalls drops calls one at a time, until no more can go.
func (r *reducer) dropCalls(ctx context.Context) {
	for before := 0; before != len(r.calls); {
		before = len(r.calls)
		for i := before - 1; i >= setUpLength(r.calls) && ctx.Err() == nil; i-- {
			if !r.calls[i].suspect {
				r.try(ctx, slices.Concat(r.calls[:i], r.calls[i+1:]))
			}
		}
	}
}

// foldOne moves one eligible command into the set-up, and reports whether it could.
func (r *reducer) foldOne(ctx context.Context, eligible func(call) bool) bool {
	for i := setUpLength(r.calls); i < len(r.calls) && ctx.Err() == nil; i++ {
		c := r.calls[i]
		if c.suspect || c.open() || c.Command == read || !eligible(c) {
			continue
		}
		folded := fold(r.calls, i)
		if folded == nil {
			continue
		}
		// A read from before the command's end may contradict its new place.
		earlierRead := func(other call) bool { return other.Command == read && !other.suspect && other.Start <= *c.End }
		if r.try(ctx, folded) || r.try(ctx, slices.DeleteFunc(folded, earlierRead)) {
			return true
		}
	}
	return false
}

// seenToWork reports whether a correct read followed c, and each command that ran
// beside it. Any other command may be part of the race, which folding would hide.
func (r *reducer) seenToWork(c call) bool {
	var lastRead int64
	for _, other := range r.original {
		if other.Command == read && !other.suspect {
			lastRead = other.Start
		}
	}
	return !slices.ContainsFunc(afterSetUp(r.calls), func(other call) bool {
		unseen := other.open() || *other.End >= lastRead
		return other.Command != read && unseen && other.Start <= *c.End
	})
}
