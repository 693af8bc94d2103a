package model_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
)

// What the model answers is tested in package properties, against recordings of Kafka.

func ExampleApply() {
	c := model.Cluster{ELR: true}
	for _, cmd := range []model.Command{
		{Verb: model.Join, Brokers: model.IDs{1, 2, 3}},
		{Verb: model.Create, Topic: "orders", Assignment: []model.IDs{{1, 3, 2}}},
		{Verb: model.Kill, Broker: 1},
	} {
		c, _ = model.Apply(c, cmd)
	}
	p := c.Partition("orders", 0)
	fmt.Println("leader", p.Leader, "replicas", p.Replicas, "isr", p.ISR)

	_, refusal := model.Apply(c, model.Command{Verb: model.Elect, Election: model.Preferred, Topic: "orders"})
	fmt.Println(refusal)
	// Output:
	// leader 3 replicas 1,3,2 isr 3,2
	// PREFERRED_LEADER_NOT_AVAILABLE
}

// Any commands in any order, even on a cluster that makes no sense, as a faulty target's may not.
func TestApplyIsPureDeterministicAndTotal(t *testing.T) {
	ids := rapid.SliceOfN(rapid.Map(rapid.IntRange(-1, 4), func(n int) model.BrokerID { return model.BrokerID(n) }), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		c, commands := gen.Commands(t, gen.Extended())
		c.Release = rapid.SampledFrom(model.Releases()).Draw(t, "release")
		nonsense := model.Command{Verb: model.Given, Topic: "t", Fields: model.AllFields, State: &model.Partition{
			Leader: 2, Replicas: ids.Draw(t, "replicas"), ISR: ids.Draw(t, "isr"), ELR: ids.Draw(t, "elr"), Adding: ids.Draw(t, "adding"),
		}}
		commands = slices.Concat(commands, []model.Command{nonsense, {}, {Verb: model.Given}, {Verb: model.Elect}}, rapid.Permutation(commands).Draw(t, "again"))
		for _, cmd := range commands {
			before := fmt.Sprint(c, cmd)
			next, refusal := model.Apply(c, cmd)
			again, _ := model.Apply(c, cmd)
			require.Equal(t, before, fmt.Sprint(c, cmd), "Apply wrote to its arguments")
			require.Equal(t, next, again)
			if refusal != model.Accepted {
				require.Equal(t, c, next)
			}
			c = next
		}
	})
}

func TestPlacerKeepsThePlacementRulesOnAnySeed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := model.Cluster{Seed: rapid.Uint64().Draw(t, "seed")}
		for id := range model.BrokerID(rapid.IntRange(1, 12).Draw(t, "brokers")) {
			status := rapid.SampledFrom([]model.Status{model.Live, model.Live, model.Killed}).Draw(t, "status")
			rack := rapid.SampledFrom([]string{"", "a", "b", "c"}).Draw(t, "rack")
			cordoned := rapid.SampledFrom([]bool{false, false, false, true}).Draw(t, "cordoned")
			c.Brokers = append(c.Brokers, model.Broker{ID: id, Status: status, Rack: rack, Cordoned: cordoned})
		}
		c.Brokers[0].Status = model.Live
		c.Brokers[0].Cordoned = false
		placeable := slices.DeleteFunc(slices.Clone(c.Brokers), func(b model.Broker) bool { return b.Cordoned })
		step := invariants.Step{Before: c, Command: model.Command{
			Verb: model.Create, Topic: "t", Partitions: rapid.IntRange(1, 40).Draw(t, "partitions"), RF: rapid.IntRange(1, len(placeable)).Draw(t, "rf"),
		}}
		step.After, step.Refusal = model.Apply(c, step.Command)
		require.Equal(t, model.Accepted, step.Refusal)
		for _, rule := range invariants.All() {
			require.Nil(t, rule.Check(&step).Violation, rule.Name)
		}
	})
}

func TestPlacerSpreadsReplicasEvenlyAndFollowsItsSeed(t *testing.T) {
	placements := map[string]bool{}
	for seed := range uint64(20) {
		c, _ := model.Apply(model.Cluster{Seed: seed}, model.Command{Verb: model.Join, Brokers: model.IDs{1, 2, 3, 4, 5}})
		c, _ = model.Apply(c, model.Command{Verb: model.Create, Topic: "t", Partitions: 15, RF: 3})
		held := map[model.BrokerID]int{}
		for _, p := range c.Partitions {
			for _, id := range p.Replicas {
				held[id]++
			}
		}
		assert.Equal(t, map[model.BrokerID]int{1: 9, 2: 9, 3: 9, 4: 9, 5: 9}, held)
		placements[fmt.Sprint(c.Partitions)] = true
	}
	assert.Greater(t, len(placements), 10)
}
