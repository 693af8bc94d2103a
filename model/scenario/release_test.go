package scenario_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

func TestBadClusterLines(t *testing.T) {
	for line, cause := range map[string]string{
		"cluster release=4.3.1":           `write 4.3, not "4.3.1"`,
		"cluster release=5.0":             "knows: 3.9, 4.0, 4.1, 4.2, 4.3, 4.4",
		"cluster release=4.10":            "not a release",
		"cluster release=4":               "not a release",
		"cluster release=":                "not a release",
		"cluster release=4.1 release=4.2": "given twice",
		"cluster release=4.1 elr=maybe":   "not on or off",
		"cluster elr=on release=3.9":      "release 3.9 has no Eligible Leader Replicas",
		"cluster elr=on 4.1":              `unexpected word "4.1"`,
	} {
		_, err := scenario.Parse("f", "# why\n"+line+"\njoin 1\n")
		require.ErrorContains(t, err, "f:2: ", line)
		require.ErrorContains(t, err, cause)
	}
}

func TestScenarioUnderARelease(t *testing.T) {
	for _, c := range []struct {
		line  string
		asked model.Release
		due   string // the cluster line that it runs with, or the error
	}{
		{"", "", "cluster elr=on"},
		{"", "4.0", "cluster elr=on release=4.0"},
		{"", "3.9", "cluster elr=off release=3.9"},
		{"cluster elr=off", "3.9", "cluster elr=off release=3.9"},
		{"cluster release=3.9", "", "cluster elr=off release=3.9"},
		{"cluster release=4.1", "4.1", "cluster elr=on release=4.1"},
		{"cluster elr=on", "3.9", "f:1: release 3.9 has no Eligible Leader Replicas; write elr=off"},
		{"cluster release=4.1", "4.3", "f:1: the scenario is for release 4.1, but 4.3 was asked for"},
	} {
		sc, err := scenario.Parse("f", c.line+"\njoin 1\n")
		require.NoError(t, err)
		written := sc.String()
		if under, err := sc.Under(c.asked); err != nil {
			assert.EqualError(t, err, c.due)
		} else {
			assert.Equal(t, c.due, scenario.FormatStart(under.Start()))
		}
		assert.Equal(t, written, sc.String(), "the scenario itself must stay as it is")
	}
}
