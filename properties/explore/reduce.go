package explore

import (
	"math"
	"slices"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model"
)

// suspects searches one partition at a time, with brokers interchangeable, and
// reports whether a rule might be broken. Partitions that are alike but for
// their names share their states.
func (s *search) suspects(sp *space) bool {
	if sp.size > 1 {
		return true // one create places them together, so they cannot be taken apart
	}
	bare := sp.start
	bare.Brokers = slices.Clone(bare.Brokers)
	for i := range bare.Brokers {
		bare.Brokers[i].Rack = "" // only placement looks at racks
	}
	var roots [2][]model.Cluster // by partition number: 1 follows a partition 0
	for _, p := range sp.start.Partitions {
		settings, _ := sp.start.Topic(p.Topic)
		settings.Name = topic
		number := 0
		if sp.followsPartitionZero(&p) {
			number = 1
		}
		p.Topic, p.Index = topic, number
		bare.Topics, bare.Partitions = []model.Topic{settings}, []model.Partition{p}
		roots[number] = append(roots[number], bare)
	}
	if len(sp.start.Partitions) == 0 {
		roots[0] = []model.Cluster{bare}
	}
	for number := range roots {
		if len(roots[number]) == 0 || s.stopped != "" {
			continue
		}
		g := s.newGraph(sp, roots[number]...)
		if g.symmetric, g.anyCap = true, number == 1; s.run(g) != nil {
			return true
		}
	}
	return false
}

// canonicalOrder lists the brokers of a one-partition cluster by their part in
// it: the replicas in order, then the others by all that tells them apart.
func (k *codec) canonicalOrder(c *model.Cluster, all model.IDs) model.IDs {
	p := &model.Partition{}
	if len(c.Partitions) > 0 {
		p = &c.Partitions[0]
	}
	order := append(k.from[:0], p.Replicas...)
	for _, id := range all {
		if !p.Replicas.Has(id) {
			order = append(order, id)
		}
	}
	part := func(id model.BrokerID) int {
		return 16*int(k.status(c.Status(id))) + 2*min(1, slices.Index(p.ELR, id)+1) + min(1, slices.Index(p.LastKnownELR, id)+1)
	}
	slices.SortFunc(order[len(p.Replicas):], func(a, b model.BrokerID) int { return part(a) - part(b) })
	return order
}

// followRenamed makes up for the two commands that do look at ids: a reassign
// orders the replicas that it drops by id, and the placer starts from them. Each
// is also taken from every renaming of the state that could change its outcome.
func (w *worker) followRenamed(c *model.Cluster) {
	for i := 0; w.g.symmetric && i < len(w.g.alphabet); i++ {
		var ids model.IDs
		switch cmd := &w.g.alphabet[i]; {
		case cmd.Verb == model.Reassign && len(c.Partitions) > 0:
			ids = c.Partitions[0].Replicas.Without(cmd.Brokers...)
		case cmd.Places() && len(c.Partitions) == 0:
			ids = w.g.space.ids
		}
		if len(ids) < 2 {
			continue
		}
		k := w.g.codec
		k.from = ids
		for _, k.to = range gen.Lineups(ids, len(ids))[1:] {
			for _, renamed := range w.g.withEachCap(k.decode(k.encode(nil, c))) {
				w.follow(&renamed, i)
			}
		}
	}
}

// withEachCap returns c beside each partition 0 that could cap its minimum. The
// stand-ins are on brokers that do not exist, so no command changes them.
func (g *graph) withEachCap(c model.Cluster) (all []model.Cluster) {
	if !g.anyCap || len(c.Partitions) == 0 {
		return []model.Cluster{c}
	}
	standIn := model.Partition{Topic: topic, Leader: model.NoLeader}
	for n := range max(1, min(c.Topics[0].MinISR, len(g.space.ids))) {
		standIn.Replicas = standIn.Replicas.With(math.MaxInt32 - model.BrokerID(n))
		capped := c
		capped.Partitions = []model.Partition{standIn, c.Partitions[0]}
		all = append(all, capped)
	}
	return all
}

func (g *graph) withoutCap(c *model.Cluster) *model.Cluster {
	if !g.anyCap || len(c.Partitions) == 0 {
		return c
	}
	bare := *c
	bare.Partitions = c.Partitions[1:]
	return &bare
}
