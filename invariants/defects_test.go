package invariants_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
)

const (
	deadLastLeader    = "create t assignment=1:2 min-isr=2; kill 2; kill 1; restart 1; kill 1; restart 2"
	deadBesideLive    = "create t assignment=1:2; kill 1; kill 2; reassign t-0 1; config t unclean=on; cancel t-0; restart 1"
	formerReplica     = "create t assignment=1 unclean=on; reassign t-0 2; kill 1; kill 2; cancel t-0; restart 1"
	lastLeaderIsMinus = "feature elr=off; create t assignment=1; kill 1; feature elr=on; "
)

// witnesses has, for each defect of each rule, commands whose last step shows it.
var witnesses = map[string][]string{
	"refusal-has-cause":            {lastLeaderIsMinus + "restart 1; elect unclean t-0"},
	"bad-request-is-refused":       {deadBesideLive + "; elect preferred t-0"},
	"failed-disk-loses-seats":      {"create t assignment=1:2 min-isr=2; kill 2; kill 1; restart 1; fail-disk 1 t-0; restart 2"},
	"leader-is-live":               {deadLastLeader},
	"leader-sticks":                {deadBesideLive + "; restart 2"},
	"unclean-election-ends-outage": {lastLeaderIsMinus + "config t unclean=on; restart 1"},
	"move-ends-when-ready":         {"create t assignment=1:2; kill 2; reassign t-0 1,2,3; sync 3"},
	"isr-within-replicas":          {formerReplica},
	"isr-is-live":                  {deadLastLeader},
	"topic-follows-default":        {lastLeaderIsMinus + "defaults unclean=on; restart 1"},
	"epoch-rises-with-leader":      {"create t assignment=1:2; kill 1; kill 2; feature elr=off; reassign t-0 2; feature elr=on; restart 1; feature elr=off; restart 2"},
	"epoch-holds-otherwise":        {deadLastLeader + "; restart 1"},
	"calm-restores-cluster":        {lastLeaderIsMinus + "restart 1; elect unclean; sync 1; elect preferred", formerReplica + "; elect unclean; sync 1; elect preferred"},
	"no-avoidable-outage":          {formerReplica + "; kill 1; feature elr=off; restart 2"},
}

func TestARuleIsOffForExactlyTheReleasesThatBreakIt(t *testing.T) {
	for _, rule := range invariants.All() {
		require.Len(t, witnesses[rule.Name], len(rule.Defects), rule.Name)
		for i, defect := range rule.Defects {
			for _, release := range model.Releases() {
				step := lastStepUnder(t, release, witnesses[rule.Name][i])
				v := rule.Check(&step).Violation
				assert.Equal(t, slices.Contains(defect.Releases, release), v != nil, "%s under %s: %v", rule.Name, release, v)
				if v != nil {
					assert.True(t, defect.Explains(&step, v), "%s under %s", rule.Name, release)
				}
			}
		}
	}
}

func TestADefectExplainsNoOtherFault(t *testing.T) {
	for _, c := range []struct{ rule, commands, fault string }{
		{"leader-is-live", "create t assignment=1:2; kill 1", "t-0 leader=1"},
		{"leader-is-live", "create s assignment=3:1; " + deadLastLeader, "s-0 leader=1"},
		{"leader-is-live", deadLastLeader + "; kill 2", "t-0 leader=2"},
		{"isr-within-replicas", "create t assignment=1:2; kill 2", "t-0 isr=1,3"},
		{"epoch-holds-otherwise", deadLastLeader + "; kill 3", "t-0 epoch=9"},
		{"unclean-election-ends-outage", "create t assignment=1:2 unclean=on; lag 2 t-0; kill 1", "t-0 leader=none"},
		{"move-ends-when-ready", "create t assignment=1; reassign t-0 1,2; sync 2", "t-0 adding=2"},
	} {
		rule, _ := invariants.Named(c.rule)
		step := lastStepUnder(t, "4.0", c.commands)
		step.After, _ = model.Apply(step.After, parse(t, "given "+c.fault))
		v := rule.Check(&step).Violation
		require.NotNil(t, v, c)
		assert.False(t, rule.Defects[0].Explains(&step, v), c)
	}
}
