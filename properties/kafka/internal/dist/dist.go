// Package dist finds Java and the jars of a Kafka release, and fetches the jars if need be.
package dist

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/leadercheck/leadercheck/model"
)

// DefaultRelease is the release that is fetched when none is named.
const DefaultRelease = "4.3.1"

// An Install is a Java and the jars of one release.
type Install struct {
	Java    string // the program
	Libs    string // the folder of jars
	Release string
}

// Line is the release without its last number, as the model names it.
func (in Install) Line() model.Release {
	return model.Release(in.Release[:strings.LastIndex(in.Release, ".")])
}

// ClassPath names every jar, for java's -cp.
func (in Install) ClassPath() string { return filepath.Join(in.Libs, "*") }

var (
	releaseForm = regexp.MustCompile(`^(3\.9|([4-9]|[1-9]\d)\.\d+)\.\d+$`)
	coreJar     = regexp.MustCompile(`^kafka_[\d.]+-(\d+\.\d+\.\d+)[^/]*\.jar$`)
)

// ValidateRelease accepts the name of a release that can be run, or an empty one.
func ValidateRelease(release string) error {
	if release != "" && !releaseForm.MatchString(release) {
		return fmt.Errorf("%q is not a Kafka release from 3.9.0 on, such as %s", release, DefaultRelease)
	}
	return nil
}

// Locate finds Java, and the jars in home. If home is empty it takes them from
// the user's cache, and tells log, which may be nil, before it has to fetch them.
func Locate(ctx context.Context, release, home string, log io.Writer) (Install, error) {
	if err := ValidateRelease(release); err != nil {
		return Install{}, err
	}
	java, err := findJava(ctx)
	if err != nil {
		return Install{}, err
	}
	if home == "" {
		release = cmp.Or(release, DefaultRelease)
		libs, err := cachedLibs(ctx, release, log)
		return Install{Java: java, Libs: libs, Release: release}, err
	}
	libs, err := filepath.Abs(filepath.Join(home, "libs"))
	if err != nil {
		return Install{}, err
	}
	found := releaseIn(libs)
	switch {
	case found == "":
		return Install{}, fmt.Errorf("%s is not an unpacked Kafka: it has no libs/kafka_*.jar", home)
	case release != "" && release != found:
		return Install{}, fmt.Errorf("%s holds Kafka %s, not %s; unset KAFKA_HOME or --kafka-home to download it", home, found, release)
	}
	return Install{Java: java, Libs: libs, Release: found}, ValidateRelease(found)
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
