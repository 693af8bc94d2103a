package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const serveHook = " --target 'wire:sh docs/examples/serve-hook.sh'"

func TestServePassesThroughWire(t *testing.T) {
	s := newShell(t)
	out := s.expect(exitPass, "leadercheck test --seed 1 --runs 2"+serveHook).stdout
	assert.Contains(t, out, "PASS: 2 runs")
	assert.NoDirExists(t, filepath.Join(s.dir, "serve-hook.state"))
}

func TestServedReplicasCatchUpAfterAdminRequests(t *testing.T) {
	s := newShell(t)
	s.write("move.scenario", `join 1 2 3
create orders assignment=1:2
reassign orders-0 2,3
expect orders-0 leader=2 replicas=2,3 isr=2,3 adding= removing=
kill 3
expect orders-0 isr=2
restart 3
expect orders-0 isr=2,3
`)
	s.expect(exitPass, "leadercheck replay move.scenario"+serveHook)
}

func TestServeFailsThroughAHookThatConfusesKillWithStop(t *testing.T) {
	s := newShell(t)
	const path = "docs/examples/serve-hook.sh"
	require.Contains(t, s.read(path), `send "$1" "$2"`)
	s.write(path, strings.Replace(s.read(path), `send "$1" "$2"`, `send stop "$2"`, 1))
	s.write("crash.scenario", "join 1 2 3\ncreate orders assignment=1:2 min-isr=2\nkill 2\nkill 1\nrestart 2\n")
	out := s.expect(exitFail, "leadercheck replay --quiet-time 500ms crash.scenario"+serveHook).stdout
	assert.Contains(t, out, "crash.scenario:5: no-unclean-leader")
}

func TestAHookIsToldTheRelease(t *testing.T) {
	s := newShell(t)
	s.write("move.scenario", `join 1 2 3 4
create orders assignment=1:2:3
kill 3
reassign orders-0 1,3,4
expect orders-0 removing=2
`)
	s.expect(exitPass, "leadercheck replay move.scenario --release 4.2 --quiet-time 500ms"+serveHook)
}
