// Package controller shows how to test a controller of your own. Copy this file
// into your module.
package controller

import (
	"context"
	"slices"
	"testing"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties"
)

// controller knows three commands, and leaves placement to its user.
type controller struct {
	live       model.IDs
	partitions []model.Partition
}

func (c *controller) Apply(_ context.Context, cmd model.Command) (properties.Outcome, error) {
	switch cmd.Verb {
	case model.Join:
		c.live = c.live.With(cmd.Brokers...)
	case model.Create:
		taken := slices.ContainsFunc(c.partitions, func(p model.Partition) bool { return p.Topic == cmd.Topic })
		if taken || len(cmd.Assignment) != 1 || !cmd.Assignment[0].Distinct() || !c.live.HasAll(cmd.Assignment[0]) {
			return properties.Outcome{}, properties.ErrUnsupported
		}
		replicas := cmd.Assignment[0]
		c.partitions = append(c.partitions, model.Partition{Topic: cmd.Topic, Leader: replicas[0], Replicas: replicas, ISR: replicas})
	case model.Kill:
		c.live = c.live.Without(cmd.Broker)
		for i := range c.partitions {
			p := &c.partitions[i]
			if len(p.ISR) > 1 {
				p.ISR = p.ISR.Without(cmd.Broker)
			}
			p.Leader = p.ISR.First(c.live.Has)
		}
	}
	return properties.Outcome{Partitions: c.partitions, Omits: model.Epoch | model.ELR | model.LastKnownELR}, nil
}

func newController(context.Context, bool) (properties.Target, error) { return &controller{}, nil }

// A rule of your own is judged after every step, before those of the catalogue.
var isrInReplicaOrder = invariants.Rule{
	Name:      "isr-in-replica-order",
	Statement: "The ISR lists its members in replica order.",
	Kind:      invariants.State,
	Check: invariants.EachPartition(func(_ *model.Cluster, p *model.Partition) invariants.Result {
		if due := p.Replicas.Filter(p.ISR.Has); !slices.Equal(p.ISR, due) {
			return invariants.Broken(p, "ISR "+p.ISR.String(), "ISR "+due.String())
		}
		return invariants.Held()
	}),
}

var options = properties.Options{
	Profile: gen.Profile{Verbs: []model.Verb{model.Join, model.Create, model.Kill}, ELR: model.Off, NoUnclean: true},
	Extra:   []invariants.Rule{isrInReplicaOrder},
}

func TestController(t *testing.T) { properties.Run(t, newController, options) }

func FuzzController(f *testing.F) { properties.Fuzz(f, newController, options) }
