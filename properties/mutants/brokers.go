package mutants

import "github.com/leadercheck/leadercheck/model"

var brokerMutants = []Mutant{{
	Name: "rebalances-on-join", Rule: "join-moves-nothing",
	Fault: "A new broker takes the place of the last follower of each partition.",
	Apply: spoilEach(func(s *step, was, now *model.Partition) {
		last := now.Replicas[len(now.Replicas)-1]
		if s.is(model.Join) && last != now.Leader && !now.Moving() && !now.Replicas.Has(s.cmd.Brokers[0]) && now.Leader != model.NoLeader {
			now.Replicas, now.ISR = now.Replicas.Without(last).With(s.cmd.Brokers[0]), now.ISR.Without(last)
			s.lead(was, now, now.Leader)
		}
	}),
}, {
	Name: "prunes-dead-ids", Rule: "stale-replicas-retained",
	Fault: "A killed broker's id is dropped from the replica lists.",
	Apply: prune(model.Kill),
}, {
	Name: "prunes-unregistered-ids", Rule: "stale-replicas-retained",
	Fault: "An unregistered broker's id is dropped from the replica lists.",
	Apply: prune(model.Unregister),
}, {
	Name: "failover-reorders-replicas", Rule: "replicas-change-only-by-move",
	Fault: "A new leader is moved to the head of the replica list.",
	Apply: spoilEach(func(_ *step, was, now *model.Partition) {
		if now.Leader != was.Leader && now.Leader != model.NoLeader {
			now.Replicas = model.IDs{now.Leader}.With(now.Replicas...)
		}
	}),
}, {
	Name: "kill-reelects-everywhere", Rule: "only-affected-partitions-change",
	Fault: "Any broker's death holds a preferred election in partitions that it has no part in.",
	Apply: spoilEach(func(s *step, was, now *model.Partition) {
		if s.is(model.Kill) && !was.ISR.Has(s.cmd.Broker) && now.Leader != model.NoLeader {
			s.lead(was, now, now.Replicas.First(now.ISR.Has))
		}
	}),
}, {
	Name: "dead-leader-stays", Rule: "leader-is-live",
	Fault: "A leader that dies with no successor goes on being reported as leader.",
	Apply: spoilEach(func(_ *step, was, now *model.Partition) {
		if was.Leader != model.NoLeader && now.Leader == model.NoLeader {
			*now = *was
		}
	}),
}, {
	Name: "isolation-elects-nobody", Rule: "no-avoidable-outage",
	Fault: "An isolated leader is deposed, but no successor is elected.",
	Apply: spoilEach(func(s *step, was, now *model.Partition) {
		if s.is(model.Isolate) && failedOver(s, was, now) {
			s.lead(was, now, model.NoLeader)
		}
	}),
}, {
	Name: "heal-elects-nobody", Rule: "outage-ends",
	Fault: "A broker that is unfenced without a restart sets off no election.",
	Apply: spoilEach(func(s *step, was, now *model.Partition) {
		if s.is(model.Heal) {
			*now = *was
		}
	}),
}, {
	Name: "unclean-leader-outside-isr", Rule: "leader-in-isr",
	Fault: "An unclean election sets the leader and forgets to reset the ISR.",
	Apply: spoilEach(func(s *step, was, now *model.Partition) {
		if s.cmd.Election == model.Unclean {
			now.ISR = was.ISR
		}
	}),
}, {
	Name: "fenced-broker-joins-isr", Rule: "isr-is-live", Source: "KAFKA-13916",
	Fault: "A fenced broker is let into the ISR.",
	Apply: spoil(func(s *step) {
		if s.refusal == model.IneligibleReplica {
			p := s.after.Partition(s.cmd.Topic, s.cmd.Partition)
			p.ISR = p.ISR.With(s.cmd.Broker)
			p.ELR = nil
			s.refusal = model.Accepted
		}
	}),
}, {
	Name: "restart-counts-as-in-sync", Rule: "isr-grows-only-by-sync",
	Fault: "A restarted broker is put back into the ISR before it has caught up.",
	Apply: spoil(func(s *step) {
		if s.is(model.Restart) {
			s.after, _ = model.Apply(s.after, model.Command{Verb: model.Sync, Broker: s.cmd.Broker})
		}
	}),
}, {
	Name: "failover-resets-isr", Rule: "isr-shrinks-only-for-cause",
	Fault: "A clean failover leaves the new leader alone in the ISR.",
	Apply: spoilEach(func(s *step, was, now *model.Partition) {
		if failedOver(s, was, now) {
			now.ISR = model.IDs{now.Leader}
		}
	}),
}, {
	Name: "empties-isr-without-elr", Rule: "last-isr-member-stays",
	Fault: "With ELR off, the last ISR member is dropped when it dies.",
	Apply: spoilEach(func(s *step, _, now *model.Partition) {
		if !s.after.ELR && now.Leader == model.NoLeader {
			now.ISR = nil
		}
	}),
}, {
	Name: "ignores-lag", Rule: "sync-and-lag-take-effect",
	Fault: "A follower that lags stays in the ISR.",
	Apply: spoil(func(s *step) {
		if s.is(model.Lag) {
			s.after = s.before
		}
	}),
}}

func prune(on model.Verb) model.Func {
	return spoilEach(func(s *step, was, now *model.Partition) {
		if id := s.cmd.Broker; s.is(on) && len(now.Replicas) > 1 && !now.ISR.Has(id) && !now.Moving() {
			now.Replicas = now.Replicas.Without(id)
			s.lead(was, now, now.Leader)
		}
	})
}
