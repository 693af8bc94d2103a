package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestFromAnotherModule copies the example controller into a module of its own, and then breaks it.
func TestFromAnotherModule(t *testing.T) {
	const module = "github.com/leadercheck/leadercheck"
	s := newShell(t)
	s.dir = filepath.Join(s.dir, "docs/examples/controller")
	ours := shell{t, root}
	s.write("go.sum", ours.read("go.sum"))
	s.write("go.mod", strings.Replace(ours.read("go.mod"), module, "example.test/mine", 1)+
		"\nrequire "+module+" v0.0.0\nreplace "+module+" => "+`"`+root+`"`+"\n")

	imports := s.expect(exitPass, "go list -deps -test .").stdout
	assert.Contains(t, imports, module+"/properties")
	assert.NotRegexp(t, "franz-go|cobra|porcupine", imports)
	assert.Contains(t, s.expect(exitPass, "go test -v -rapid.checks 50").stdout, "PASS: 50 runs")

	good := s.read("controller_test.go")
	s.write("controller_test.go", strings.Replace(good, "p.ISR.First(", "p.ISR.Sorted().First(", 1))
	out := s.expect(exitFail, "go test").stdout
	assert.Regexp(t, `(?s)FAIL: TestController.*Scenario \(3 commands, reduced.*FAIL: FuzzController`, out)
	replay := regexp.MustCompile(`LEADERCHECK_REPLAY=.*`).FindString(out)
	assert.Contains(t, s.expect(exitFail, "cd / && "+replay).stdout, ".scenario:")
	assert.Contains(t, s.expect(exitFail, "go test -run XXX -fuzz FuzzController -fuzztime 100000x -fuzzminimizetime 0").stdout, "Scenario (3 commands")

	s.write("controller_test.go", strings.Replace(good, "p.ISR.Without(cmd.Broker)", "p.ISR.Without(cmd.Broker).Sorted()", 1))
	assert.Contains(t, s.expect(exitFail, "go test -run TestController").stdout, "FAIL: isr-in-replica-order")
	s.write("controller_test.go", good)
	require.Contains(t, s.expect(exitPass, replay).stdout, "PASS")
}
