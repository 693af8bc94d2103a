package mutants

import (
	"slices"

	"github.com/leadercheck/leadercheck/model"
)

var moveMutants = []Mutant{{
	Name: "bystander-blocks-move", Rule: "move-ends-when-ready", Source: "KAFKA-19975",
	Fault: "A replica that is out of sync blocks a move that neither adds nor removes it.",
	Apply: holdOpen(func(_, ended *model.Partition) bool { return !ended.ISR.HasAll(ended.Replicas) }),
}, {
	Name: "swap-never-finishes", Rule: "move-finishes",
	Fault: "A move that both adds and removes replicas stays open when the last one has caught up.",
	Apply: holdOpen(func(was, _ *model.Partition) bool { return len(was.Adding) > 0 && len(was.Removing) > 0 }),
}, {
	Name: "shrinking-move-ends-early", Rule: "move-waits-for-sync", Source: "KAFKA-15665",
	Fault: "A move that lowers the replica count ends before the remaining replicas are in sync.",
	Apply: spoilEach(func(s *step, was, now *model.Partition) {
		isr := now.ISR.Without(now.Removing...)
		if s.is(model.Sync) && now.Moving() && len(now.ISR) > len(was.ISR) && len(isr) > 0 && isr.HasAll(now.Adding) {
			s.finish(was, now)
		}
	}),
}, {
	Name: "move-ends-at-once", Rule: "move-waits-for-sync",
	Fault: "A reassignment drops the old replicas at once, so long as one in-sync replica remains.",
	Apply: spoilEach(func(s *step, was, now *model.Partition) {
		if s.is(model.Reassign) && s.cmd.Covers(now) && now.Leader != model.NoLeader && len(now.ISR.Without(now.Removing...)) > 0 {
			s.finish(was, now)
		}
	}),
}, {
	Name: "move-lists-old-replicas-first", Rule: "move-starts-as-asked",
	Fault: "A reassignment appends the new replicas to the old list.",
	Apply: spoilEach(func(s *step, was, now *model.Partition) {
		if s.is(model.Reassign) && now.Moving() {
			now.Replicas = was.Replicas.With(now.Replicas...)
		}
	}),
}, {
	Name: "move-sorts-target", Rule: "move-ends-on-target",
	Fault: "A reassignment sorts its target by id, and so loses the preferred leader.",
	Apply: func(c model.Cluster, cmd model.Command) (model.Cluster, model.Refusal) {
		if cmd.Verb == model.Reassign {
			cmd.Brokers = cmd.Brokers.Sorted()
		}
		return model.Apply(c, cmd)
	},
}, {
	Name: "cancel-keeps-added-replicas", Rule: "cancel-restores-replicas",
	Fault: "A cancel closes the move and leaves the added replicas in the list.",
	Apply: spoilEach(func(s *step, was, now *model.Partition) {
		if s.is(model.Cancel) && s.cmd.Covers(now) {
			*now = *was
			now.Adding, now.Removing = nil, nil
		}
	}),
}, {
	Name: "removed-replica-stays-in-isr", Rule: "isr-within-replicas",
	Fault: "The end of a move drops replicas from the list, but not from the ISR.",
	Apply: spoilEach(func(s *step, was, now *model.Partition) {
		if s.is(model.Sync) {
			now.ISR = was.ISR.With(now.ISR...)
		}
	}),
}}

func (s *step) finish(was, now *model.Partition) {
	now.Replicas, now.ISR = now.Replicas.Without(now.Removing...), now.ISR.Without(now.Removing...)
	now.Adding, now.Removing = nil, nil
	if now.ISR.Has(now.Leader) {
		s.lead(was, now, now.Leader)
	} else {
		s.lead(was, now, now.Replicas.First(now.ISR.Has))
	}
}

// holdOpen undoes the end of a move by a sync, where blocked says so.
func holdOpen(blocked func(was, ended *model.Partition) bool) model.Func {
	return spoilEach(func(s *step, was, now *model.Partition) {
		if !s.is(model.Sync) || !was.Moving() || now.Moving() {
			return
		}
		if blocked(was, now) {
			*now = *was
			now.ISR, now.ELR = slices.Concat(was.ISR, model.IDs{s.cmd.Broker}), was.ELR.Without(s.cmd.Broker)
		}
	})
}
