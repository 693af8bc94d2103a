package gate

import (
	"maps"
	"slices"

	"github.com/leadercheck/leadercheck/model"
)

// A standing is how a partition fares before any plan.
type standing struct {
	harm    Harm
	outlook *outlook
}

// whatIf reports what failures would do to the cluster as it is, and returns each partition's standing.
func (c *check) whatIf() (standings []standing, err error) {
	losses := map[event]*Loss{}
	lossOf := func(ev event) *Loss {
		if losses[ev] == nil {
			losses[ev] = &Loss{Name: c.events.name(ev), Harmed: map[Harm]int{}, Leaders: map[model.BrokerID]int{}}
		}
		return losses[ev]
	}
	for _, b := range c.cluster.Brokers {
		if b.Status == model.Live {
			lossOf(event(b.ID))
		}
	}
	standings = make([]standing, len(c.cluster.Partitions))
	for i := range c.cluster.Partitions {
		p := &c.cluster.Partitions[i]
		o, err := c.outlookOf(p)
		if err != nil {
			return nil, err
		}
		standings[i] = standing{c.harmOf(&c.cluster, p), o}
		for _, s := range o.singles {
			moves := s.successor < 0 || p.Replicas[s.successor] != p.Leader
			if !moves && len(s.harms) == 0 {
				continue
			}
			loss := lossOf(c.events.of(p, s.blow))
			for _, harm := range s.harms {
				loss.Harmed[harm]++
			}
			if moves {
				if loss.Leaders[p.Leader]--; s.successor >= 0 {
					loss.Leaders[p.Replicas[s.successor]]++
				}
			}
		}
		for j := range o.risks {
			c.reportRisk(findingKey{}, p, &o.risks[j], 0, func() story { return story{scene: c.scene(p)} })
		}
	}
	// Brokers by id, then racks.
	for _, ev := range slices.SortedFunc(maps.Keys(losses), func(a, b event) int { return order(a) - order(b) }) {
		if c.Losses = append(c.Losses, losses[ev]); ev >= 0 && losses[ev].Harmed[Offline] > 0 {
			c.FatalBrokers = append(c.FatalBrokers, model.BrokerID(ev))
		}
	}
	return standings, c.ctx.Err()
}

func order(ev event) int {
	if ev < 0 {
		return 1<<31 - int(ev)
	}
	return int(ev)
}

// reportRisk files a risk under its finding. The story so far gets the risk's kills at its end.
func (c *check) reportRisk(key findingKey, p *model.Partition, r *risk, step int, sofar func() story) {
	key.harm, key.cause, key.failures, key.rack = r.harm, r.cause, len(r.blows), r.hasRack()
	t := trigger{step: int32(step), count: int32(len(r.blows))}
	for i, b := range r.blows {
		t.events[i] = c.events.of(p, b)
	}
	slices.Sort(t.events[:t.count])
	c.report(key, p, t, func() story {
		s, scene := sofar(), c.scene(p)
		for _, b := range r.blows {
			for _, cmd := range kills(p, &scene, b) {
				scene, _ = model.Apply(scene, cmd)
				s.commands = append(s.commands, cmd)
			}
		}
		return s
	})
}
