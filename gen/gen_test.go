package gen_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

func ExampleDecode() {
	plan := gen.Decode(gen.Basic(), []byte{0, 0, 3, 0, 0, 2})
	c := model.Cluster{ELR: plan.ELR}
	for cmd := range plan.Commands(func() *model.Cluster { return &c }) {
		c, _ = model.Apply(c, cmd)
		fmt.Println(scenario.FormatCommand(cmd))
	}
	// Output:
	// join 1
	// join 2
	// join 3
	// create t assignment=1:2:3
	// kill 1
}

func play(plan gen.Plan, visit func(model.Command, model.Refusal)) model.Cluster {
	c := model.Cluster{ELR: plan.ELR}
	for cmd := range plan.Commands(func() *model.Cluster { return &c }) {
		var refusal model.Refusal
		c, refusal = model.Apply(c, cmd)
		visit(cmd, refusal)
	}
	return c
}

func TestFullProfileReachesEveryVerbAndRefusal(t *testing.T) {
	verbs, refusals, plans := map[model.Verb]bool{}, map[model.Refusal]bool{}, gen.Plans(gen.Full())
	for seed := range 500 {
		c := play(plans.Example(seed), func(cmd model.Command, r model.Refusal) { verbs[cmd.Verb], refusals[r] = true, true })
		for _, p := range c.Partitions {
			require.Equal(t, p.Replicas[0], p.Leader, "seed %d did not end calmly", seed)
		}
	}
	assert.ElementsMatch(t, model.Verbs(), slices.Collect(maps.Keys(verbs)))
	assert.ElementsMatch(t, []model.Refusal{
		model.Accepted, model.TopicAlreadyExists, model.UnknownTopicOrPartition, model.InvalidReplicationFactor,
		model.InvalidPartitions, model.InvalidReplicaAssignment, model.IneligibleReplica, model.NoReassignmentInProgress,
		model.ElectionNotNeeded, model.PreferredLeaderNotAvailable, model.EligibleLeadersNotAvailable,
	}, slices.Collect(maps.Keys(refusals)))
}

func TestPlansStayWithinTheirProfile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := gen.Profile{
			Verbs: append(rapid.SliceOf(rapid.SampledFrom(model.Verbs())).Draw(t, "verbs"), model.Join, model.Create),
			ELR:   model.Off, NoRacks: true, NoMinISR: true, NoUnclean: true,
		}
		for _, plan := range []gen.Plan{gen.Plans(p).Draw(t, "plan"), gen.Decode(p, rapid.SliceOfN(rapid.Byte(), 100, 200).Draw(t, "data"))} {
			assert.False(t, plan.ELR)
			play(plan, func(cmd model.Command, refusal model.Refusal) {
				require.Contains(t, p.Verbs, cmd.Verb)
				require.NotEqual(t, model.NotApplicable, refusal)
				require.NotRegexp(t, "rack|min-isr|unclean", scenario.FormatCommand(cmd))
			})
		}
	})
}
