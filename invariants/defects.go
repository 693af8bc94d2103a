package invariants

import (
	"slices"

	"github.com/leadercheck/leadercheck/model"
)

// A Defect is a way in which some Kafka releases break a rule. In a check of such
// a release, the rule is off for a partition in a step that shows the defect.
type Defect struct {
	Releases []model.Release
	Where    string // when a partition shows it, in words that follow the rule's name

	shows func(*change) bool
}

// Explains reports whether the partition that v blames shows the defect in this step.
func (d *Defect) Explains(s *Step, v *Violation) bool {
	return slices.ContainsFunc(s.changes(), func(c change) bool {
		return c.was != nil && c.now != nil && c.now.Name() == v.Partition && d.shows(&c)
	})
}

// Release 4.0 elects the last known leader without asking whether it can lead: KAFKA-19522.
var (
	unfitLeader = &Defect{
		Releases: []model.Release{"4.0"},
		Where:    "while an unfit last known leader leads",
		shows:    hasUnfitLastLeader,
	}
	formerReplicaInISR = &Defect{
		Releases: []model.Release{"4.0"},
		Where:    "while a last known leader that is no replica is in the ISR",
		shows:    hasFormerReplicaInISR,
	}
	unfitLeaderReturns = &Defect{
		Releases: []model.Release{"4.0"},
		Where:    "when an unfit leader's broker registers",
		shows:    func(c *change) bool { return hadUnfitLeader(c) && c.registers(c.was.Leader) },
	}
	unfitLeaderReplaced = &Defect{
		Releases: []model.Release{"4.0"},
		Where:    "when an unfit leader is replaced",
		shows:    func(c *change) bool { return hadUnfitLeader(c) && c.diff&model.Leader != 0 },
	}
)

// If the ISR empties when there is no leader, release 4.0 notes -1 as the last
// known leader, and from then on elects that.
var lastLeaderIsNobody = &Defect{
	Releases: []model.Release{"4.0"},
	Where:    "while the last known leader is -1",
	shows:    func(c *change) bool { return c.Before.ELR && c.now.LastKnownELR.Has(model.NoLeader) },
}

// Before 4.3 a move also waits for replicas that it neither adds nor removes: KAFKA-19975.
var bystanderBlocksMove = &Defect{
	Releases: []model.Release{"3.9", "4.0", "4.1", "4.2"},
	Where:    "while a move waits only for replicas that it does not add",
	shows:    func(c *change) bool { return !c.now.ISR.HasAll(c.now.Replicas.Without(c.now.Removing...)) },
}

// leaderIsUnfit reports whether p is led by a broker that is dead, on a failed disk or no replica.
func leaderIsUnfit(c *model.Cluster, p *model.Partition) bool {
	return p.Leader != model.NoLeader && (!usableIn(c, p)(p.Leader) || !p.Replicas.Has(p.Leader))
}

// hadUnfitLeader need not ask how that came about, as the step of the election was judged.
func hadUnfitLeader(c *change) bool { return leaderIsUnfit(&c.Before, c.was) }

func hasUnfitLastLeader(c *change) bool {
	stayed := c.now.Leader == c.was.Leader && hadUnfitLeader(c)
	return leaderIsUnfit(&c.After, c.now) && (stayed || c.electedOn(ledLast))
}

// hasFormerReplicaInISR covers the election, and the seat that outlasts the leadership.
func hasFormerReplicaInISR(c *change) bool {
	strangers := c.now.ISR.Without(c.now.Replicas...)
	stayed := c.was.ISR.Without(c.was.Replicas...).HasAll(strangers)
	return len(strangers) == 1 && (stayed || c.electedOn(ledLast) && c.now.Leader == strangers[0])
}
