package invariants

import (
	"slices"

	"github.com/leadercheck/leadercheck/model"
)

// A Defect is a fault of some Kafka releases, by which they break a rule. In a
// check of such a release, the rule is off for the steps that show the defect.
type Defect struct {
	Releases []model.Release
	Where    string // the steps that show it, in words that follow the rule's name
	Shows    func(*Step) bool
}

// KAFKA-19522.
var unfitLastLeader = &Defect{
	Releases: []model.Release{"4.0"},
	Where:    "where a last known leader that cannot lead is elected",
	Shows:    anyPartition(hasUnfitLastLeader),
}

var noLastLeader = &Defect{
	Releases: []model.Release{"4.0"},
	Where:    "where -1 is stored as the last known leader",
	Shows:    anyPartition(lastLeaderIsNobody),
}

// KAFKA-19975.
var bystanderBlocksMove = &Defect{
	Releases: []model.Release{"3.9", "4.0", "4.1", "4.2"},
	Where:    "where a move waits only for a replica that it does not add",
	Shows:    anyPartition(waitsForBystander),
}

func anyPartition(shows func(*change) bool) func(*Step) bool {
	return func(s *Step) bool {
		return slices.ContainsFunc(s.changes(), func(c change) bool { return c.was != nil && c.now != nil && shows(&c) })
	}
}

// hasUnfitLastLeader covers the election, and the steps for which that leader stays.
func hasUnfitLastLeader(c *change) bool {
	unfit := func(cluster *model.Cluster, p *model.Partition) bool {
		return p.Leader != model.NoLeader && (!usableIn(cluster, p)(p.Leader) || !p.Replicas.Has(p.Leader))
	}
	return unfit(&c.Before, c.was) || c.electedOn(ledLast) && unfit(&c.After, c.now)
}

func lastLeaderIsNobody(c *change) bool {
	return c.Before.ELR && (c.was.LastKnownELR.Has(model.NoLeader) || c.now.LastKnownELR.Has(model.NoLeader))
}

func waitsForBystander(c *change) bool {
	p := c.now
	remaining := p.Replicas.Without(p.Removing...)
	what, _ := waitsFor(remaining, p.Adding, p.Removing, p.ISR.Has)
	return p.Moving() && what == "" && !p.ISR.HasAll(remaining)
}
