package operator

import (
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

// unplayedVerbs change what the rules about operators take to be fixed, or
// change nothing that an operator could see.
var unplayedVerbs = []model.Verb{model.Defaults, model.Feature, model.Cordon, model.Uncordon, model.Failover}

// checkPlayable refuses a release or a verb that operators are not tested with.
func checkPlayable(release model.Release, verbs []model.Verb) error {
	if release != "" && release != model.DefaultRelease {
		return fmt.Errorf("operators are tested only against release %s, not %s", model.DefaultRelease, release)
	}
	for _, verb := range verbs {
		if slices.Contains(unplayedVerbs, verb) {
			return fmt.Errorf("operators cannot be tested with %s; of the verbs that profile extended adds, only fail-disk is played", verb)
		}
	}
	return nil
}

func checkScenarioPlayable(sc *scenario.Scenario) error {
	if err := checkPlayable(sc.Release, nil); err != nil {
		return &scenario.Error{File: sc.Name, Line: sc.ClusterLine, Cause: err.Error()}
	}
	for _, step := range sc.Steps {
		if err := checkPlayable("", []model.Verb{step.Command.Verb}); err != nil {
			return &scenario.Error{File: sc.Name, Line: step.Line, Cause: err.Error()}
		}
	}
	return nil
}
