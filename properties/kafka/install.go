package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// An install is a Java and the jars of one release.
type install struct {
	java, libs, release string
}

func (in install) classPath() string { return filepath.Join(in.libs, "*") }

var (
	releaseForm = regexp.MustCompile(`^([4-9]|[1-9]\d)\.\d+\.\d+$`)
	coreJar     = regexp.MustCompile(`^kafka_[\d.]+-(\d+\.\d+\.\d+)[^/]*\.jar$`)
	javaVersion = regexp.MustCompile(`version "(\d+)`)
)

// Validate reports what is wrong with c, without starting anything.
func (c Config) Validate() error {
	if c.Release != "" && !releaseForm.MatchString(c.Release) {
		return fmt.Errorf("%q is not a Kafka release from 4.0.0 on, such as %s", c.Release, DefaultRelease)
	}
	return nil
}

func locate(ctx context.Context, c Config) (in install, err error) {
	if err := c.Validate(); err != nil {
		return in, err
	}
	if in.java, err = findJava(ctx); err != nil {
		return in, err
	}
	if c.Home == "" {
		in.release = cmp.Or(c.Release, DefaultRelease)
		in.libs, err = resolve(ctx, in.release, c)
		return in, err
	}
	if in.libs, err = filepath.Abs(filepath.Join(c.Home, "libs")); err != nil {
		return in, err
	}
	switch in.release = releaseIn(in.libs); {
	case in.release == "":
		return in, fmt.Errorf("%s is not an unpacked Kafka: it has no libs/kafka_*.jar", c.Home)
	case c.Release != "" && c.Release != in.release:
		return in, fmt.Errorf("%s holds Kafka %s, not %s; unset KAFKA_HOME or --kafka-home to download it", c.Home, in.release, c.Release)
	}
	return in, Config{Release: in.release}.Validate()
}

func releaseIn(libs string) string {
	entries, _ := os.ReadDir(libs) // a missing folder holds no release
	for _, entry := range entries {
		if match := coreJar.FindStringSubmatch(entry.Name()); match != nil {
			return match[1]
		}
	}
	return ""
}

func findJava(ctx context.Context) (string, error) {
	const advice = "install a JDK of Java 17 or later (such as Debian's openjdk-17-jdk-headless), and put java on PATH or set JAVA_HOME"
	java, err := exec.LookPath("java")
	if home := os.Getenv("JAVA_HOME"); home != "" {
		if inHome, homeErr := exec.LookPath(filepath.Join(home, "bin", "java")); homeErr == nil {
			java, err = inHome, nil
		}
	}
	if err != nil {
		return "", errors.New("real Kafka needs Java, and there is none: " + advice)
	}
	out, _ := exec.CommandContext(ctx, java, "-version").CombinedOutput() // judged by what it prints
	if match := javaVersion.FindSubmatch(out); match != nil {
		if major, _ := strconv.Atoi(string(match[1])); major >= 17 {
			return java, nil
		}
	}
	first, _, _ := strings.Cut(string(out), "\n")
	return "", fmt.Errorf("%s is too old or does not run (%q): %s", java, first, advice)
}

// Kafka's jars bring no logging backend, and without one its faults are silent.
const pom = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>leadercheck</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>%[1]s</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId><version>%[1]s</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>`

// resolve returns the cached jars of a release. They arrive in a folder of their
// own and are renamed into place, so a cached release is always whole.
func resolve(ctx context.Context, release string, c Config) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "leadercheck")
	home := filepath.Join(cache, "kafka-"+release)
	libs := filepath.Join(home, "libs")
	if releaseIn(libs) == release {
		return libs, nil
	}
	mvn, err := exec.LookPath("mvn")
	if err != nil {
		return "", fmt.Errorf("fetching Kafka %s needs Maven: install it, or give an unpacked Kafka with --kafka-home or KAFKA_HOME", release)
	}
	if c.Log != nil {
		fmt.Fprintf(c.Log, "Fetching Kafka %s into %s; this happens once.\n", release, home)
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(cache, "fetching-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	if err := os.WriteFile(filepath.Join(work, "pom.xml"), fmt.Appendf(nil, pom, release), 0o644); err != nil {
		return "", err
	}
	fetch := exec.CommandContext(ctx, mvn, "--quiet", "--batch-mode",
		"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=libs")
	fetch.Dir = work
	if out, err := fetch.CombinedOutput(); err != nil {
		return "", fmt.Errorf("fetching Kafka %s with Maven: %w\n%.1000s", release, err, out)
	}
	if err := os.Rename(work, home); err != nil && releaseIn(libs) != release {
		return "", fmt.Errorf("%w; delete %s and try again", err, home)
	}
	return libs, nil
}
