package kafka

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// The tests here need no Java. Those that do have the build tag "kafka".

func TestSaysWhatToInstall(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	t.Setenv("JAVA_HOME", "")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	fails := func(c Config, message string) {
		t.Helper()
		_, err := Open(t.Context(), c)
		require.ErrorContains(t, err, message)
	}
	java := func(version string) {
		require.NoError(t, os.WriteFile(filepath.Join(bin, "java"), []byte("#!/bin/sh\necho 'openjdk version \""+version+"\"' >&2\n"), 0o755))
	}
	fails(Config{}, "install a JDK of Java 17")
	java("11.0.2")
	fails(Config{}, "too old")
	java("21")
	fails(Config{}, "needs Maven")
	fails(Config{Release: "3.8.1"}, "from 3.9.0 on")
	fails(Config{Release: "4.3.1</version>"}, "not a Kafka release")

	home := t.TempDir()
	fails(Config{Home: home}, "not an unpacked Kafka")
	require.NoError(t, os.MkdirAll(filepath.Join(home, "libs", "kafka_2.13-4.1.2.jar"), 0o755))
	fails(Config{Home: home, Release: "4.3.1"}, "holds Kafka 4.1.2, not 4.3.1")
	fails(Config{Home: home}, "the controller's JVM exited")
}
