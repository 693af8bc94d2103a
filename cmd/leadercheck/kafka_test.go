//go:build kafka

package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// processesIn lists the command lines of the processes that mention dir.
func processesIn(dir string) (found []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); strings.Contains(string(line), dir) {
			found = append(found, string(line))
		}
	}
	return found
}

func TestKafkaEndsWithTheSuite(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: exitInconclusive, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			s, tmp := newShell(t), t.TempDir()
			cmd := s.command("exec leadercheck test --target kafka-cluster --time 1h")
			cmd.Env = append(cmd.Env, "TMPDIR="+tmp)
			require.NoError(t, cmd.Start())
			defer cmd.Process.Kill() //nolint:errcheck // it has ended unless the test failed
			require.Eventually(t, func() bool { return strings.Contains(strings.Join(processesIn(tmp), ""), "kafka.Kafka") }, 3*time.Minute, 100*time.Millisecond)

			require.NoError(t, cmd.Process.Signal(signal))
			require.Error(t, cmd.Wait())
			assert.Equal(t, status, cmd.ProcessState.ExitCode())
			assert.Eventually(t, func() bool {
				left, _ := os.ReadDir(tmp)
				return len(left)+len(processesIn(tmp)) == 0
			}, 20*time.Second, 100*time.Millisecond)
		})
	}
}

var allReleases = flag.Bool("releases", false, "also run the manual's commands that are slow, or need other releases")

func TestManualOnKafka(t *testing.T) {
	s, ran := newShell(t), 0
	for _, page := range pages(t) {
		if ran += runBlocks(s, page, "kafka"); *allReleases {
			runBlocks(s, page, "releases")
		}
	}
	assert.Greater(t, ran, 10)
}
