// Package gotest has what the engines share when they are run from a Go test:
// its flags, and saving and replaying a failure.
package gotest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/leadercheck/leadercheck/model/scenario"
)

// replayVariable names a scenario that a test replays in place of its own runs.
const replayVariable = "LEADERCHECK_REPLAY"

// OneOf returns the only options given, or the zero value if there are none.
func OneOf[Options any](t testing.TB, options []Options) (only Options) {
	t.Helper()
	if len(options) > 1 {
		t.Fatal("properties: give at most one Options")
	}
	if len(options) == 1 {
		only = options[0]
	}
	return only
}

// ScenarioToReplay returns the scenario that the environment names, or nil.
func ScenarioToReplay(t testing.TB) *scenario.Scenario {
	t.Helper()
	path := os.Getenv(replayVariable)
	if path == "" {
		return nil
	}
	IgnoreRapid(t, "it replays "+path)
	sc, err := scenario.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return sc
}

// Save calls save, which writes sc into outDir, and returns the command that replays it in
// the named test, with its words quoted by quote. That is empty if saving failed or is off.
func Save(t testing.TB, test, outDir string, sc *scenario.Scenario, save func(dir string) error, quote func(string) string) string {
	t.Helper()
	if savingIsOff() {
		return ""
	}
	dir, err := filepath.Abs(cmp.Or(outDir, "leadercheck-out"))
	if err == nil {
		err = save(dir)
	}
	if err != nil {
		t.Errorf("saving the scenario: %v", err)
		return ""
	}
	here, _ := os.Getwd()
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	return fmt.Sprintf("%s=%s go test -C %s -count=1 -run %s", replayVariable, quote(sc.Name), quote(here), quote(pattern))
}
