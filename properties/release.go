package properties

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

type releaseKey struct{}

// ReleaseOf tells a [Factory] that can play several releases which one its cluster
// is held to. It is empty, which is 4.3, if neither the options nor the scenario name one.
func ReleaseOf(ctx context.Context) model.Release {
	release, _ := ctx.Value(releaseKey{}).(model.Release)
	return release
}

// A ReleaseCoverage says what holding a target to a named release left out.
type ReleaseCoverage struct {
	Release  model.Release `json:"release"`
	RulesOff []string      `json:"rules_off,omitempty"` // each with the steps in which the release itself breaks it
	NotDrawn []string      `json:"not_drawn,omitempty"` // verbs of the profile that it lacks
}

func (o Options) validateRelease() error {
	if o.Release == "" {
		return nil
	}
	if _, err := scenario.ParseRelease(string(o.Release)); err != nil {
		return err
	}
	if o.Profile.ELR == model.On && !o.Release.HasELR() {
		return fmt.Errorf("the profile asks for Eligible Leader Replicas, and release %s has none", o.Release)
	}
	return nil
}

// newSuiteFor returns a suite that is held to the release of the scenario, or else
// of the options, and the scenario as it runs under that release.
func newSuiteFor(factory Factory, o Options, sc *scenario.Scenario) (*suite, *scenario.Scenario, error) {
	if err := o.validateRelease(); err != nil {
		return nil, nil, err
	}
	sc, err := sc.Under(o.Release)
	if err != nil {
		return nil, nil, err
	}
	o.Release = sc.Release
	o.Profile.ELR = "" // the scenario says how its cluster starts
	s, err := newSuite(factory, o)
	return s, sc, err
}

// releaseCoverage says what the suite's release, named or not, leaves out.
func (s *suite) releaseCoverage() ReleaseCoverage {
	c := ReleaseCoverage{Release: cmp.Or(s.Release, model.DefaultRelease), RulesOff: s.book.OffForRelease}
	for _, verb := range model.AllVerbs() {
		if s.Profile.Has(verb) && !gen.InRelease(verb, s.Release) {
			c.NotDrawn = append(c.NotDrawn, string(verb))
		}
	}
	return c
}

// setReleases has the report name the release of each suite, oldest first, unless none was named.
func (r *Report) setReleases(suites ...*suite) {
	if !slices.ContainsFunc(suites, func(s *suite) bool { return s.Release != "" }) {
		return
	}
	byRelease := map[model.Release]ReleaseCoverage{}
	for _, s := range suites {
		c := s.releaseCoverage()
		byRelease[c.Release] = c
	}
	r.Coverage.Releases = slices.SortedFunc(maps.Values(byRelease), func(a, b ReleaseCoverage) int {
		return cmp.Compare(a.Release, b.Release)
	})
	if len(byRelease) == 1 {
		r.Release = r.Coverage.Releases[0].Release
	}
}
