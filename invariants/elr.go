package invariants

import (
	"fmt"

	"github.com/leadercheck/leadercheck/model"
)

const elrFields = model.ELR | model.LastKnownELR

var elrRules = []Rule{{
	Name:      "elr-ends-outage",
	Statement: "With an empty ISR, a partition has a leader whenever a replica in its ELR is live.",
	Needs:     model.ELR,
	onlyIf:    needsLeader,
	Check:     eachChange(endsOutage(eligible)),
}, {
	Name:      "last-known-leader-ends-outage",
	Statement: "With an empty ISR and ELR, a partition has a leader whenever its last known leader is a live replica.",
	Needs:     elrFields,
	onlyIf:    needsLeader,
	Check:     eachChange(endsOutage(ledLast)),
}, {
	Name:      "crash-forfeits-elr",
	Statement: "A broker that returns from a crash keeps no seat in any ISR or ELR, unless it is elected.",
	Needs:     model.ELR,
	onlyIf:    startsBroker,
	Check:     eachChange(crashForfeitsELR),
}, {
	Name:      "elr-holds-former-isr-members",
	Statement: "A replica enters the ELR only from the ISR and is never in both, and with ELR off the next election or change empties it.",
	Needs:     model.ELR,
	onlyIf:    hasELR,
	Check:     eachChange(elrHoldsFormerISRMembers),
}, {
	Name:      "elr-keeps-complete-replicas",
	Statement: "With ELR on, while the ISR is below the minimum, whoever leaves it enters the ELR and stays there.",
	Needs:     model.ELR,
	onlyIf:    isrChanged | elrChanged,
	Check:     eachChange(elrKeepsCompleteReplicas),
}, {
	Name:      "elr-empties-when-stale",
	Statement: "The ELR is emptied when the ISR changes to the minimum or more, after an unclean election, and when min ISR changes.",
	Needs:     model.ELR,
	onlyIf:    configuresTopic | changesDefaults | leaderChanged | isrChanged,
	Check:     eachChange(elrEmptiesWhenStale),
}, {
	Name:      "last-known-leader-recorded",
	Statement: "With ELR on, a partition that loses its leader remembers who it was, until there is a new one or min ISR changes.",
	Needs:     model.LastKnownELR,
	onlyIf:    lastKnownLeaderChanged | hasLastKnownLeader | offline,
	Check:     eachChange(lastKnownLeaderRecorded),
}, {
	Name:      "elr-within-replicas",
	Statement: "Every member of the ELR is a replica.",
	Kind:      State,
	Scope:     KafkaBreaks,
	Needs:     model.ELR,
	Check:     EachPartition(elrWithinReplicas),
}}

func endsOutage(on claim) func(*change) Result {
	return func(c *change) Result {
		if c.usable(c.was.Leader) || !c.touched() {
			return nothing
		}
		candidate := c.now.Replicas.First(func(id model.BrokerID) bool { return c.usable(id) && c.claim(id) == on })
		if candidate == model.NoLeader {
			return nothing
		}
		if c.now.Leader == model.NoLeader {
			return Broken(c.now, "no leader", fmt.Sprintf("a leader, as %d is live and %s", candidate, on))
		}
		return Held()
	}
}

func crashForfeitsELR(c *change) Result {
	id := c.broker()
	if !c.crashed(id) || !c.was.ISR.Has(id) && !c.was.ELR.Has(id) {
		return nothing
	}
	if c.now.ELR.Has(id) || c.now.ISR.Has(id) && c.now.Leader != id {
		return Broken(c.now, summary(c.now), fmt.Sprintf("no seat for %d, which may have lost records", id))
	}
	return Held()
}

func elrHoldsFormerISRMembers(c *change) Result {
	if len(c.now.ELR) == 0 {
		return nothing
	}
	// With ELR off, one that is left from before stays until the controller looks at the partition.
	mayHaveELR := c.Before.ELR || c.diff == 0 && !c.touched()
	for _, id := range c.now.ELR {
		wasMember := c.was.ISR.Has(id) || c.was.ELR.Has(id)
		if !mayHaveELR || !wasMember || c.now.ISR.Has(id) || !c.now.ELR.Distinct() {
			return Broken(c.now, list("ELR", c.now.ELR)+" with "+list("ISR", c.now.ISR), fmt.Sprintf("an ELR without %d", id))
		}
	}
	return Held()
}

func elrKeepsCompleteReplicas(c *change) Result {
	if !c.Before.ELR || c.diff&(model.ISR|model.ELR) == 0 || c.voidsELR() ||
		c.electedOn(noClaim) || c.electedOn(ledLast) {
		return nothing
	}
	if least, _ := c.minISRBounds(); len(c.now.ISR) >= least && !c.electedOn(eligible) {
		return nothing
	}
	for _, id := range c.was.ISR.With(c.was.ELR...) {
		if !c.now.ISR.Has(id) && !c.now.ELR.Has(id) && !c.crashed(id) {
			return Broken(c.now, list("ELR", c.now.ELR), fmt.Sprintf("an ELR with %d, which has every committed record", id))
		}
	}
	return Held()
}

func elrEmptiesWhenStale(c *change) Result {
	var because string
	switch {
	case !c.Before.ELR:
		return nothing
	case c.voidsELR():
		because = "min ISR changed"
	case c.electedOn(noClaim) && !c.is(model.Cancel):
		because = "the election was unclean"
	case c.diff&model.ISR != 0 && !c.electedOn(eligible) && c.enoughInSync():
		because = "the ISR is at the minimum or above"
	default:
		return nothing
	}
	if len(c.now.ELR) > 0 {
		return Broken(c.now, list("ELR", c.now.ELR), "an empty ELR, as "+because)
	}
	return Held()
}

func (c *change) enoughInSync() bool {
	_, most := c.minISRBounds()
	return len(c.now.ISR) >= most
}

func lastKnownLeaderRecorded(c *change) Result {
	stayedOnline := c.was.Leader != model.NoLeader && c.now.Leader != model.NoLeader
	neverHadOne := len(c.was.LastKnownELR)+len(c.now.LastKnownELR) == 0
	if neverHadOne && (!c.Before.ELR || stayedOnline) {
		return nothing
	}
	due := model.Partition{LastKnownELR: c.dueLastKnownLeader()}
	if due.Diff(c.now)&model.LastKnownELR != 0 {
		return Broken(c.now, list("last known leader", c.now.LastKnownELR), list("last known leader", due.LastKnownELR))
	}
	return Held()
}

// dueLastKnownLeader allows one that is left from before ELR was turned off. It
// stays while ELR is off, and then until the partition is led in a new epoch.
func (c *change) dueLastKnownLeader() model.IDs {
	forgets := c.startsEpoch()
	notes := c.startsEpoch() && len(c.was.LastKnownELR) == 0
	if notesLeaderOnEmptyISR(c.Before.Release) {
		forgets = c.touched()
		notes = len(c.was.ISR) > 0 && len(c.now.ISR) == 0
	}
	online := c.now.Leader != model.NoLeader
	switch {
	case !c.Before.ELR:
		return c.was.LastKnownELR
	case c.voidsELR(), online && forgets:
		return nil
	case !online && notes:
		return model.IDs{c.was.Leader}
	}
	return c.was.LastKnownELR
}

func elrWithinReplicas(c *model.Cluster, p *model.Partition) Result {
	if !c.ELR {
		return nothing
	}
	if !p.Replicas.HasAll(p.ELR) {
		return Broken(p, list("ELR", p.ELR), "only members of "+list("replicas", p.Replicas))
	}
	return Held()
}
