package mutants

import "github.com/leadercheck/leadercheck/model"

var answerMutants = []Mutant{{
	Name: "placement-forgets-fenced-brokers", Rule: "refusal-has-cause", Source: "KAFKA-13841",
	Fault: "Placement does not count fenced brokers, and refuses a feasible topic.",
	Apply: spoil(func(s *step) {
		if s.is(model.Create) && s.refusal == model.Accepted && s.cmd.RF > len(s.brokers(s.after.Live)) {
			s.refuse(model.InvalidReplicationFactor)
		}
	}),
}, {
	Name: "idle-cancel-accepted", Rule: "bad-request-is-refused",
	Fault: "A cancel with no open move is reported as a success.",
	Apply: spoil(func(s *step) {
		if s.refusal == model.NoReassignmentInProgress {
			s.refusal = model.Accepted
		}
	}),
}, {
	Name: "failed-election-raises-epoch", Rule: "refusal-changes-nothing",
	Fault: "A preferred election that is refused has already raised the leader epoch.",
	Apply: spoil(func(s *step) {
		if s.refusal == model.PreferredLeaderNotAvailable {
			s.after.Partition(s.cmd.Topic, s.cmd.Partition).Epoch++
		}
	}),
}, {
	Name: "former-replica-cannot-return", Rule: "controller-never-faults", Source: "Kafka 4.3.1",
	Fault: "It faults when a move adds back a former replica that the ELR still names, and would elect it.",
	Apply: spoil(func(s *step) {
		was, now := s.before.Partition(s.cmd.Topic, s.cmd.Partition), s.after.Partition(s.cmd.Topic, s.cmd.Partition)
		if s.is(model.Reassign) && was != nil && now.Leader != model.NoLeader && was.ELR.Has(now.Leader) && !was.Replicas.Has(now.Leader) {
			s.refuse(model.UnknownServerError)
		}
	}),
}, {
	Name: "panics-on-empty-isr", Rule: "target-responds",
	Fault: "It panics when a broker registers while a partition's ISR is empty.",
	Apply: spoilEach(func(s *step, was, _ *model.Partition) {
		if s.is(model.Restart) && len(was.ISR) == 0 {
			panic("no first member in the ISR of " + was.Name())
		}
	}),
}}
