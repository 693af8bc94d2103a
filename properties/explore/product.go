package explore

import (
	"math/bits"
	"sort"
	"sync/atomic"
)

// maxProduct is the most states that get a bit each.
const maxProduct = 1 << 31

// exhaust visits every state of the whole cluster, calling the model as little
// as it can. It first searches each unit alone, which judges and records every
// step that the unit can ever take; a step of the cluster is then a table
// look-up for each unit, and its verdict is known.
func (s *search) exhaust(sp *space) {
	states, transitions := s.states, s.transitions
	var graphs []*graph
	units := sp.units()
	for _, unit := range units {
		if len(units) > 1 {
			s.states, s.transitions = states, transitions
		}
		g := s.newGraph(sp, unit)
		g.recording, graphs = len(units) > 1, append(graphs, g)
		if s.keep(sp, s.run(g)); s.stopped != "" {
			return
		}
	}
	if s.found != nil || len(units) == 1 {
		return
	}
	s.states, s.transitions = states, transitions
	if p := newProduct(graphs); p != nil && 3*p.size/8 <= s.MaxMemory {
		p.run(s)
	} else {
		s.method = "plain"
		s.keep(sp, s.run(s.newGraph(sp, sp.start)))
	}
}

// A product packs a state of the cluster into one word: its context (brokers and
// settings) picks a range, and its units' states are the digits within it.
type product struct {
	contexts []contextRange
	size     uint64
	first    uint64
}

type contextRange struct {
	base   uint64
	units  []digit
	shared int // the commands that concern every unit
}

// A digit is one unit within one context. Its tables are by the unit's state.
type digit struct {
	states []int32
	stride uint64
	own    [][]uint64 // for each command about this unit alone, what it adds to the word
	shared [][]uint64 // for each shared command, this unit's part of the next word
}

func newProduct(graphs []*graph) *product {
	p := &product{}
	type place struct{ context, digit int }
	places, numbers := make([][]place, len(graphs)), map[string]int{}
	for u, g := range graphs {
		for state := range g.len() {
			c := g.decode(g.key(state))
			key := string(g.context(nil, &c))
			if _, known := numbers[key]; !known {
				numbers[key], p.contexts = len(p.contexts), append(p.contexts, contextRange{units: make([]digit, len(graphs))})
			}
			d := &p.contexts[numbers[key]].units[u]
			places[u], d.states = append(places[u], place{numbers[key], len(d.states)}), append(d.states, int32(state))
		}
	}
	for i := range p.contexts {
		c, size := &p.contexts[i], uint64(1)
		for u := range c.units {
			if c.units[u].stride, size = size, size*uint64(len(c.units[u].states)); size > maxProduct {
				return nil
			}
		}
		if c.base, p.size = p.size, p.size+size; p.size > maxProduct {
			return nil
		}
	}

	// The first unit's part of a word carries the context's base.
	part := func(u int, state int32) uint64 {
		at := places[u][state]
		c := &p.contexts[at.context]
		return uint64(at.digit)*c.units[u].stride + c.base*uint64(1-min(u, 1))
	}
	for u, g := range graphs {
		p.first += part(u, 0)
		for i := range p.contexts {
			c := &p.contexts[i]
			d := &c.units[u]
			for _, state := range d.states {
				var own, shared []uint64
				for _, e := range g.edges[state] {
					if g.alphabet[e.command].NamesPartition() {
						own = append(own, part(u, e.to)-part(u, state))
					} else {
						shared = append(shared, part(u, e.to))
					}
				}
				d.own, d.shared, c.shared = append(d.own, own), append(d.shared, shared), len(shared)
			}
		}
	}
	return p
}

// run is a breadth-first search with a bit for each state, in each of three sets.
func (p *product) run(s *search) {
	const chunk = 1 << 10 // words of the set in one job
	words := int(p.size/64 + 1)
	seen, level, next := make([]uint64, words), make([]uint64, words), make([]uint64, words)
	seen[p.first/64], level[p.first/64] = 1<<(p.first%64), 1<<(p.first%64)

	for {
		states := 0
		for i := range level {
			// Visit one state past the limit, and no more.
			for s.MaxStates > 0 && level[i] != 0 && s.states+states+bits.OnesCount64(level[i]) > s.MaxStates+1 {
				level[i] &= level[i] - 1
			}
			states += bits.OnesCount64(level[i])
		}
		if states == 0 {
			return
		}
		var visited, transitions atomic.Int64
		inParallel((words+chunk-1)/chunk, s.Workers, func(_, job int) {
			if s.ctx.Err() == nil {
				n, m := p.expand(level, job*chunk, min(words, (job+1)*chunk), seen, next)
				visited.Add(n)
				transitions.Add(m)
			}
		})
		if s.states, s.transitions = s.states+int(visited.Load()), s.transitions+int(transitions.Load()); !s.within(0, 0, 0) {
			return
		}
		for i := range next {
			seen[i], level[i], next[i] = seen[i]|next[i], next[i], 0
		}
	}
}

func (p *product) expand(level []uint64, from, to int, seen, next []uint64) (states, transitions int64) {
	reach := func(word uint64) {
		if i, bit := word/64, uint64(1)<<(word%64); seen[i]&bit == 0 && atomic.LoadUint64(&next[i])&bit == 0 {
			atomic.OrUint64(&next[i], bit)
		}
	}
	var sums []uint64
	for i := from; i < to; i++ {
		for set := level[i]; set != 0; set &= set - 1 {
			word := uint64(i*64 + bits.TrailingZeros64(set))
			c := &p.contexts[sort.Search(len(p.contexts), func(i int) bool { return p.contexts[i].base > word })-1]
			sums = append(sums[:0], make([]uint64, c.shared)...)
			rest := uint32(word - c.base)
			for u := range c.units {
				d := &c.units[u]
				state := rest % uint32(len(d.states))
				rest /= uint32(len(d.states))
				for _, delta := range d.own[state] {
					reach(word + delta)
				}
				for command, part := range d.shared[state] {
					sums[command] += part
				}
				transitions += int64(len(d.own[state]))
			}
			for _, sum := range sums {
				reach(sum)
			}
			states, transitions = states+1, transitions+int64(c.shared)
		}
	}
	return states, transitions
}
