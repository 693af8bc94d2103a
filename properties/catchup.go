package properties

import (
	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
)

// maxRacingFollowers bounds the orders of catching up that are tried.
const maxRacingFollowers = 5

// catchUp adds to the model's answer what real brokers go on to do unasked, and
// reports whether that changed anything. Their order can decide who is in the
// ELR when a move ends, so it takes the order that fits what was seen, if one does.
func catchUp(s *invariants.Step, want *model.Cluster) (changed bool) {
	for _, p := range want.Partitions {
		if p.Leader == model.NoLeader {
			continue
		}
		start := *want
		behind := p.Replicas.Without(p.ISR...).Filter(want.Live)
		orders := []model.IDs{behind}
		if p.Moving() && len(behind) <= maxRacingFollowers {
			orders = gen.Lineups(behind, len(behind))
		}
		for _, order := range orders {
			*want = start
			for _, id := range order {
				*want, _ = model.Apply(*want, model.Command{Verb: model.Sync, Broker: id, Topic: p.Topic, Partition: p.Index})
			}
			if seen := s.After.Partition(p.Topic, p.Index); seen != nil && seen.Diff(want.Partition(p.Topic, p.Index)) == 0 {
				break
			}
		}
		changed = changed || p.Diff(want.Partition(p.Topic, p.Index)) != 0
	}
	return changed
}
