package invariants

import (
	"fmt"

	"github.com/leadercheck/leadercheck/model"
)

var epochRules = []Rule{{
	Name:      "epoch-rises-with-leader",
	Statement: "The leader epoch rises by one when the leader changes, to or from none included, or a replica is removed.",
	Needs:     model.Epoch,
	Check: eachChange(func(c *change) Result {
		if !c.startsEpoch() {
			return nothing
		}
		return epochIs(c.now, c.was.Epoch+1)
	}),
}, {
	Name:      "epoch-holds-otherwise",
	Statement: "The leader epoch stays as it is while the leader does and no replica is removed.",
	Needs:     model.Epoch,
	Check: eachChange(func(c *change) Result {
		if c.startsEpoch() {
			return nothing
		}
		return epochIs(c.now, c.was.Epoch)
	}),
}, {
	Name:      "epoch-starts-at-zero",
	Statement: "A new partition's leader epoch is 0.",
	Needs:     model.Epoch,
	Check:     eachNew(func(_ *Step, p *model.Partition) Result { return epochIs(p, 0) }),
}}

func (c *change) startsEpoch() bool {
	return c.diff&model.Leader != 0 || c.diff&model.Replicas != 0 && !c.now.Replicas.HasAll(c.was.Replicas)
}

func epochIs(p *model.Partition, due int32) Result {
	if p.Epoch != due {
		return Broken(p, fmt.Sprintf("epoch %d with %s", p.Epoch, leader(p.Leader)), fmt.Sprintf("epoch %d", due))
	}
	return Held()
}
