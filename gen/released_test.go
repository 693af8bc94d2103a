package gen_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

// Users' seeds and fuzz corpora mean something only while the same numbers give
// the same commands. The digests come from this test, run on commit c6e8ac5, and
// are never to be regenerated.
func TestReleasedSeedsAndBytesGiveTheSameRuns(t *testing.T) {
	data, err := os.ReadFile("testdata/released/digests.json")
	require.NoError(t, err)
	var released map[string]string
	require.NoError(t, json.Unmarshal(data, &released))
	profiles := map[string]gen.Profile{
		"zero":     {},
		"full":     gen.Full(),
		"basic":    gen.Basic(),
		"elr on":   {ELR: model.On, NoRacks: true},
		"plain":    {ELR: model.Off, NoMinISR: true, NoUnclean: true},
		"restarts": {Verbs: []model.Verb{model.Restart, model.Kill, model.Create, model.Sync}},
	}
	assert.Equal(t, released, digestsOfRuns(profiles))
}

// Profile records came later. Its digests are from commit d90d552, and are frozen too.
func TestSeedsAndBytesGiveTheSameRunsWithRecords(t *testing.T) {
	assert.Equal(t, map[string]string{
		"Plans, records":  "d5dad670ef8b6c1d45c93ab93b706e45a4c191d5a32c97b163a1c0c1f106d2b4",
		"Decode, records": "58136f5234cbeb218df2658a8c3bda24a53a817fbd7d2637252a650464cb0dd5",
	}, digestsOfRuns(map[string]gen.Profile{"records": gen.Records()}))
}

func digestsOfRuns(profiles map[string]gen.Profile) map[string]string {
	digests := map[string]string{}
	for name, profile := range profiles {
		drawn := sha256.New()
		decoded := sha256.New()
		for seed := range 200 {
			writeRun(drawn, gen.Plans(profile).Example(seed))
			input := make([]byte, seed*seed/32) // from empty to past the most that Decode reads
			_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(input)
			writeRun(decoded, gen.Decode(profile, input))
		}
		digests["Plans, "+name] = fmt.Sprintf("%x", drawn.Sum(nil))
		digests["Decode, "+name] = fmt.Sprintf("%x", decoded.Sum(nil))
	}
	return digests
}

// writeRun writes a plan, and the commands that it becomes on the model.
func writeRun(w io.Writer, plan gen.Plan) {
	fmt.Fprintln(w, plan.ELR, plan.Brokers, plan.Racks)
	for _, op := range plan.Ops {
		fmt.Fprintln(w, op.Verb, op.A, op.B, op.C)
	}
	cluster := model.Cluster{ELR: plan.ELR}
	for cmd := range plan.Commands(func() *model.Cluster { return &cluster }) {
		fmt.Fprintln(w, scenario.FormatCommand(cmd))
		cluster, _ = model.Apply(cluster, cmd)
	}
}

func TestReleasedProfiles(t *testing.T) {
	assert.Equal(t, gen.Profile{}, gen.Full())
	assert.Equal(t, gen.Profile{Verbs: []model.Verb{"create", "join", "kill", "elect"}}, gen.Basic())
	assert.True(t, gen.Full().Has(model.Verbs()...))
}
