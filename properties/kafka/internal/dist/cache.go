package dist

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/leadercheck/leadercheck/properties/internal/proc"
)

// Without a logging backend Kafka's faults are silent. Its jars bring none but,
// in 3.9, a binding that would compete with the one named here.
const pom = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>leadercheck</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>%[1]s</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId><version>%[1]s</version>
      <exclusions><exclusion><groupId>org.slf4j</groupId><artifactId>slf4j-reload4j</artifactId></exclusion></exclusions>
    </dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>`

// A manifest gives the size of each jar of a cached release. It is written
// last, and shows whether a jar has since been lost or cut short.
type manifest map[string]int64

const manifestFile = "jars.json"

// cachedLibs returns the folder of a release's jars, and fetches them unless all are there.
func cachedLibs(ctx context.Context, release string, log io.Writer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	home := filepath.Join(cache, "leadercheck", "kafka-"+release)
	libs := filepath.Join(home, "libs")
	damage := verify(home)
	if damage == nil {
		return libs, nil
	}
	hasCoreJar := releaseIn(libs) == release
	mvn, err := exec.LookPath("mvn")
	switch {
	case err != nil && hasCoreJar && errors.Is(damage, errNoManifest):
		return libs, nil // a cache that was filled in some other way, and cannot be checked
	case err != nil:
		return "", fmt.Errorf("fetching Kafka %s needs Maven: install it, or give an unpacked Kafka with --kafka-home or KAFKA_HOME", release)
	case log == nil:
	case hasCoreJar || !errors.Is(damage, errNoManifest):
		fmt.Fprintf(log, "Fetching Kafka %s into %s again, as %v.\n", release, home, damage)
	default:
		fmt.Fprintf(log, "Fetching Kafka %s into %s; this happens once.\n", release, home)
	}
	return libs, fetch(ctx, mvn, release, home)
}

var errNoManifest = errors.New("it has no list of its jars")

// verify says why the jars in home are not known to be whole.
func verify(home string) error {
	var jars manifest
	data, err := os.ReadFile(filepath.Join(home, manifestFile))
	if err != nil || json.Unmarshal(data, &jars) != nil || len(jars) == 0 {
		return errNoManifest
	}
	for _, name := range slices.Sorted(maps.Keys(jars)) {
		info, err := os.Stat(filepath.Join(home, "libs", name))
		if err != nil || info.Size() != jars[name] {
			return fmt.Errorf("%s is missing or damaged", name)
		}
	}
	return nil
}

// fetch has Maven resolve a release in a folder of its own, and then moves it into home.
func fetch(ctx context.Context, mvn, release, home string) error {
	if err := os.MkdirAll(filepath.Dir(home), 0o755); err != nil {
		return err
	}
	work, err := proc.TempDir(filepath.Dir(home), "fetching-")
	if err != nil {
		return err
	}
	defer work.Remove()
	if err := os.WriteFile(filepath.Join(work.Path, "pom.xml"), fmt.Appendf(nil, pom, release), 0o644); err != nil {
		return err
	}
	cmd := exec.Command(mvn, "--quiet", "--batch-mode",
		"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=libs")
	cmd.Dir = work.Path
	if out, err := proc.Run(ctx, cmd); err != nil {
		return fmt.Errorf("fetching Kafka %s with Maven: %w\n%s", release, err, out)
	}
	return moveJars(work.Path, home)
}

// moveJars renames one jar at a time, so that another suite may be running
// from home, or filling it too.
func moveJars(work, home string) error {
	entries, err := os.ReadDir(filepath.Join(work, "libs"))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(home, "libs"), 0o755); err != nil {
		return err
	}
	jars := manifest{}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		jars[entry.Name()] = info.Size()
		if err := os.Rename(filepath.Join(work, "libs", entry.Name()), filepath.Join(home, "libs", entry.Name())); err != nil {
			return err
		}
	}
	data, err := json.Marshal(jars)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(home, manifestFile), data, 0o644)
}
