package gate

import (
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
)

// Turning ELR off leaves each ELR and last known leader in place. Kafka stops
// keeping them true, and may still elect from them. These are the leftovers.

const leftoverAdvice = "Switch ELR only while every partition has a leader, and no Elr or LastKnownElr. " +
	"While ELR is off, keep such a partition's leader running, and min.insync.replicas as it is, until its replicas have caught up, which empties its ELR. " +
	"Once ELR is on and no partition is offline, setting the default min.insync.replicas clears every last known leader."

// hasLeftover reports whether p names brokers as fit to lead that only a switch of ELR can have left there.
func hasLeftover(elr bool, p *model.Partition) bool {
	if elr {
		return len(p.LastKnownELR) > 0 && p.Leader != model.NoLeader
	}
	return hasELRs(*p)
}

// awaitsLeftoverELR reports whether p waits for an ELR from before the feature was turned off.
func awaitsLeftoverELR(c *model.Cluster, p *model.Partition) bool {
	return !c.ELR && len(p.ISR) == 0 && len(p.ELR) > 0
}

// noteLeftovers warns of the leftovers among a listing's partitions.
func noteLeftovers(elr bool, partitions []model.Partition, result *Result) {
	var found sample
	for i := range partitions {
		if hasLeftover(elr, &partitions[i]) {
			found.add(&partitions[i])
		}
	}
	if found.count > 0 {
		text := fmt.Sprintf("Kafka could elect a replica that lacks committed records in %s: an ELR or last known leader is left from before ELR was turned off", &found)
		result.note("leftover-elr", text, leftoverAdvice)
	}
}

// switchEndangersRecords reports whether switching ELR would make a leftover, or bring a stale last known leader into force.
func switchEndangersRecords(c *model.Cluster) bool {
	return slices.ContainsFunc(c.Partitions, func(p model.Partition) bool { return endangeredBySwitch(c.ELR, &p) })
}

// endangeredBySwitch is [switchEndangersRecords] for one partition, given whether ELR is on before the switch.
func endangeredBySwitch(elr bool, p *model.Partition) bool {
	if elr {
		return hasELRs(*p)
	}
	return len(p.LastKnownELR) > 0 && len(p.ISR) > 0 // it has had a leader since
}

// spoilsLeftoverELR reports whether, after this step, a member of p's leftover ELR may
// lack a committed record. Before the step p was as given, or nil.
func spoilsLeftoverELR(s *invariants.Step, was, p *model.Partition) bool {
	if s.After.ELR || len(p.ELR) == 0 || was == nil {
		return false
	}
	id := s.Command.Broker
	backFromCrash := s.Command.Verb == model.Restart && s.Before.Status(id) == model.Killed && p.ELR.Has(id)
	rejoins := s.Command.Verb == model.Join && slices.ContainsFunc(s.Command.Brokers, p.ELR.Has)
	commitsAgain := s.Before.UnderMinISR(was) && !s.After.UnderMinISR(p)
	return backFromCrash || rejoins || commitsAgain
}

// watchSwitch files p if the latest step switched ELR at a time that endangers its records.
func (r *planRun) watchSwitch(s *invariants.Step, p *model.Partition) {
	if s.Before.ELR == s.After.ELR || !endangeredBySwitch(s.Before.ELR, p) {
		return
	}
	if r.leftovers.count == 0 {
		r.firstSwitch = r.lastStep()
	}
	if r.lastStep() == r.firstSwitch {
		r.leftovers.add(p)
	}
}

// noteLeftovers warns of the first such switch in the plan.
func (r *planRun) noteLeftovers() {
	if r.leftovers.count > 0 {
		text := fmt.Sprintf("Warning: the plan lets Kafka lose the committed records of %s: after %s, it may elect from an ELR or last known leader that is out of date",
			&r.leftovers, triggerNames{steps: r.steps}.of(r.firstSwitch))
		r.result.note("leftover-elr-in-plan", text, leftoverAdvice)
	}
}

// hasELRs reports whether p has an ELR or a last known leader.
func hasELRs(p model.Partition) bool { return len(p.ELR)+len(p.LastKnownELR) > 0 }
