package properties

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model/scenario"
)

// replayVariable names a scenario that Run and Fuzz replay in place of their own runs.
const replayVariable = "LEADERCHECK_REPLAY"

// Run checks a target from a Go test, which fails unless the verdict is a pass.
// A failure is reduced, saved, and printed with the command that replays it.
// Give at most one Options; -rapid.checks and -rapid.seed override its Runs and Seed.
func Run(t testing.TB, factory Factory, options ...Options) {
	t.Helper()
	o := oneOf(t, options)
	if replayed(t, factory, o) {
		return
	}
	flag.Visit(func(f *flag.Flag) {
		switch n, err := strconv.ParseUint(f.Value.String(), 10, 64); {
		case err == nil && f.Name == "rapid.checks":
			o.Runs = int(n)
		case err == nil && f.Name == "rapid.seed":
			o.Seed = n
		}
	})
	r := Check(t.Context(), factory, o)
	demandPass(t, t.Name(), r, o)
	t.Log("\n" + r.String())
}

// Fuzz makes a target the subject of a Go fuzz test. Inputs are read by
// [gen.Decode]. It adds no seeds of its own: call f.Add first, or keep a corpus
// in testdata/fuzz. So that a plain go test is never empty, it starts with a
// short [Run] unless fuzzing is on.
func Fuzz(f *testing.F, factory Factory, options ...Options) {
	f.Helper()
	o := oneOf(f, options)
	name := f.Name()
	if fuzzing := flag.Lookup("test.fuzz"); fuzzing == nil || fuzzing.Value.String() == "" {
		brief := o
		brief.Runs = cmp.Or(o.Runs, 100)
		Run(f, factory, brief)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		demandPass(t, name, CheckPlan(t.Context(), factory, gen.Decode(o.Profile, data), o), o)
	})
}

func oneOf(t testing.TB, options []Options) Options {
	t.Helper()
	if len(options) > 1 {
		t.Fatal("properties: give at most one Options")
	}
	return append(options, Options{})[0]
}

func replayed(t testing.TB, factory Factory, o Options) bool {
	t.Helper()
	path := os.Getenv(replayVariable)
	if path == "" {
		return false
	}
	sc, err := scenario.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	o.Tries = replayTries
	if r := Replay(t.Context(), factory, o, sc); r.Verdict != Pass {
		t.Fatal("\n" + r.String())
	}
	return true
}

func demandPass(t testing.TB, test string, r *Report, o Options) {
	t.Helper()
	if r.Verdict == Pass {
		return
	}
	if trace := r.Culprit(); trace != nil {
		dir, err := filepath.Abs(cmp.Or(o.OutDir, "leadercheck-out"))
		if err = cmp.Or(err, trace.Save(dir)); err != nil {
			t.Errorf("saving the scenario: %v", err)
		} else {
			here, _ := os.Getwd()
			pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
			trace.Replay = fmt.Sprintf("%s=%s go test -C %s -count=1 -run %s", replayVariable, Quote(trace.Scenario.Name), Quote(here), Quote(pattern))
		}
	}
	t.Fatal("\n" + r.String())
}
