package scenario

import (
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
