package explore

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/leadercheck/leadercheck/model"
)

// States are expanded in blocks, several blocks to a round. Their sizes do not
// depend on the number of workers, so neither does where a search stops.
const (
	blockSize = 64
	roundSize = 64 * blockSize
)

// A graph is one breadth-first search.
type graph struct {
	codec
	space    *space
	alphabet []model.Command
	roots    []model.Cluster

	symmetric bool // brokers are renamed to a canonical order
	anyCap    bool // partition 0 is not there, and may have any replica count

	store
	arrivals []arrival // how each state was first reached

	recording bool
	edges     [][]edge // from each state, if recording
}

type arrival struct{ from, command int32 }

type edge struct{ command, to int32 }

// A fault is a broken rule: the path to a state, and then some commands.
type fault struct {
	state int
	tail  []model.Command
}

func (s *search) newGraph(sp *space, roots ...model.Cluster) *graph {
	like := slices.MaxFunc(roots, func(a, b model.Cluster) int { return widest(&a) - widest(&b) })
	return &graph{codec: codec{elr: sp.start.ELR, lean: s.known}, space: sp, alphabet: sp.alphabet(like), roots: roots}
}

func widest(c *model.Cluster) (replicas int) {
	for i := range c.Partitions {
		replicas = max(replicas, len(c.Partitions[i].Replicas))
	}
	return replicas
}

func (g *graph) path(state int) (path []model.Command) {
	for a := g.arrivals[state]; a.from >= 0; a = g.arrivals[a.from] {
		path = append(path, g.alphabet[a.command])
	}
	slices.Reverse(path)
	return path
}

// run exhausts a graph, and returns a shortest path that breaks a rule, or nil.
//
// Each round, workers expand their blocks against the states known so far, and
// then one goroutine numbers the new states in the order that a single worker
// would have met them.
func (s *search) run(g *graph) (shortest []model.Command) {
	workers := make([]*worker, s.Workers)
	for i := range workers {
		workers[i] = newWorker(s, g)
	}
	for i := range g.roots {
		g.admit(workers[0].keyOf(&g.roots[i]), arrival{-1, -1})
	}
	transitions, edgeCount := 0, 0
	defer func() { s.states, s.transitions = s.states+g.len(), s.transitions+transitions }()

	blocks := make([]block, roundSize/blockSize)
	for next := 0; next < g.len(); {
		// A failed calm phase is long. Go on while an edge could still give a shorter scenario.
		if beaten := len(g.path(next)) + 1; shortest != nil && beaten >= len(shortest) || len(g.space.prefix.Steps)+beaten > s.maxLength {
			return shortest
		}
		end := min(g.len(), next+max(1, min(roundSize, 1<<18/len(g.alphabet))))
		round := blocks[:(end-next+blockSize-1)/blockSize]
		inParallel(len(round), len(workers), func(w, i int) {
			workers[w].expand(&round[i], next+i*blockSize, min(end, next+(i+1)*blockSize))
		})
		for i := range round {
			b := &round[i]
			transitions += b.transitions
			for rule, n := range b.judged {
				s.judged[rule] += n
			}
			edgeCount += g.merge(b)
			for _, f := range b.faults {
				if path := append(g.path(f.state), f.tail...); shortest == nil || len(path) < len(shortest) {
					shortest = path
				}
			}
			if !s.within(g.len(), transitions, g.memory()+uint64(8*cap(g.arrivals)+24*cap(g.edges)+8*edgeCount)) {
				return shortest
			}
		}
		next = end
	}
	return shortest
}

// admit returns a state's number, and gives a new state its row in each table.
func (g *graph) admit(key []byte, by arrival) int {
	state, isNew := g.add(key)
	if isNew {
		g.arrivals = append(g.arrivals, by)
		if g.recording {
			g.edges = append(g.edges, nil)
		}
	}
	return state
}

// merge numbers a block's new states, and returns how many edges it recorded.
func (g *graph) merge(b *block) (recorded int) {
	keys := b.keys
	for _, h := range b.hops {
		to := int(h.to)
		if to < 0 {
			to, keys = g.admit(keys[:h.keySize], h.arrival), keys[h.keySize:]
		}
		if g.recording {
			g.edges[h.from] = append(g.edges[h.from], edge{h.command, int32(to)})
			recorded++
		}
	}
	return recorded
}

// inParallel calls do for each of n jobs, telling it which worker it is on.
func inParallel(n, workers int, do func(worker, job int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for w := range min(n, workers) {
		wg.Go(func() {
			for job := int(next.Add(1)) - 1; job < n; job = int(next.Add(1)) - 1 {
				do(w, job)
			}
		})
	}
	wg.Wait()
}
