package scenario

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/leadercheck/leadercheck/model"
)

// ParseRelease returns the release with this name, or an error that lists those the model knows.
func ParseRelease(name string) (model.Release, error) {
	var known []string
	for _, release := range model.Releases() {
		if name == string(release) {
			return release, nil
		}
		if strings.HasPrefix(name, string(release)+".") {
			return "", fmt.Errorf("a release has two numbers: write %s, not %.40q", release, name)
		}
		known = append(known, string(release))
	}
	return "", fmt.Errorf("%.40q is not a release that the model knows: %s", name, strings.Join(known, ", "))
}

// Under returns the scenario as it runs when release is asked for, or an [*Error]
// if its cluster line says otherwise. If release is empty, the scenario's own holds.
// A scenario with no cluster line has ELR wherever the release has.
func (s *Scenario) Under(release model.Release) (*Scenario, error) {
	fail := func(format string, args ...any) (*Scenario, error) {
		return nil, &Error{File: s.Name, Line: s.ClusterLine, Cause: fmt.Sprintf(format, args...)}
	}
	release = cmp.Or(release, s.Release)
	saysELR := s.ELR && (s.ClusterLine != 0 || s.Release != "")
	switch {
	case s.Release != "" && s.Release != release:
		return fail("the scenario is for release %s, but %s was asked for", s.Release, release)
	case saysELR && !release.HasELR():
		return fail(noELR, release)
	case s.Release == release:
		return s, nil
	}
	under := *s
	under.Release = release
	under.ELR = s.ELR && release.HasELR()
	return &under, nil
}

const noELR = "release %s has no Eligible Leader Replicas; write elr=off"
