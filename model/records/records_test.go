package records_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/records"
	"github.com/leadercheck/leadercheck/model/scenario"
)

// replay holds the model and the layer to a scenario, and returns how many reads it compared.
func replay(t *testing.T, sc *scenario.Scenario) (reads int) {
	t.Helper()
	c := sc.Start()
	var logs records.Logs
	for _, step := range sc.Steps {
		next, refusal := model.Apply(c, step.Command)
		require.Equal(t, step.Refusal, refusal, "%s:%d", sc.Name, step.Line)
		logs = logs.After(&c, step.Command, refusal, &next)
		c = next
		for _, e := range step.Expects {
			p := c.Partition(e.Want.Topic, e.Want.Index)
			require.NotNil(t, p, "%s:%d", sc.Name, e.Line)
			require.Empty(t, scenario.FormatFields(p, e.Fields&p.Diff(&e.Want)), "%s:%d", sc.Name, e.Line)
			if e.HasRead {
				require.Equal(t, scenario.FormatRead(e.Read), scenario.FormatRead(logs.Read(p)), "%s:%d", sc.Name, e.Line)
				reads++
			}
		}
	}
	return reads
}

func TestReadsAreThoseOfRealBrokers(t *testing.T) {
	paths, err := filepath.Glob("testdata/*/*.scenario")
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(paths), 25)
	for _, path := range paths {
		sc, err := scenario.ReadFile(path)
		require.NoError(t, err)
		assert.Positive(t, replay(t, sc), path)
	}
}

// Each case starts with one committed record on brokers 1 and 2.
func TestWhatTheRecordingsLeaveOut(t *testing.T) {
	const start = "join 1 2 3\ncreate t assignment=1:2,1:2 min-isr=2\nproduce t-0 acks=all\n"
	const hidden = "lag 2 t-0\nproduce t-0 acks=1\nconfig t min-isr=1\nexpect t-0 read=1\n"
	for name, text := range map[string]string{
		"a lower min ISR waits for a write": hidden + `
			produce t-1 acks=all
			stop 3
			expect t-0 read=1
			produce t-0 acks=all
			expect t-0 read=1,2,3`,
		"a lower min ISR waits for the partition to change": hidden + `
			reassign t-0 1,2
			expect t-0 read=1
			reassign t-0 2,1
			expect t-0 read=1,2`,
		"a lower default waits for a write too": `
			create u assignment=1:2
			defaults min-isr=2
			lag 2 u-0
			produce u-0 acks=1
			defaults min-isr=1
			expect u-0 elr= read=
			produce u-0 acks=all
			expect u-0 read=1,2`,
		"an unregistered broker keeps its disk": `
			stop 2
			stop 1
			unregister 2
			join 2
			elect unclean t-0
			expect t-0 leader=2 read=1`,
		"a deleted topic's records go, even from a broker that is down": `
			stop 2
			delete t
			create t assignment=1:2
			restart 2
			stop 1
			elect unclean t-0
			expect t-0 leader=2 read=
			produce t-0 acks=all
			expect t-0 read=1`,
		"a broker that is down while removed keeps its copy": `
			stop 2
			reassign t-0 1
			reassign t-0 1,2
			restart 2
			stop 1
			elect unclean t-0
			expect t-0 leader=2 read=1`,
		"a broker that starts as no replica deletes its copy": `
			stop 2
			reassign t-0 1
			restart 2
			reassign t-0 1,2
			stop 1
			elect unclean t-0
			expect t-0 leader=2 read=`,
		"a wiped broker starts unclean": `
			stop 2
			stop 1
			wipe 2
			restart 2
			expect t-0 leader=none elr=1 read=
			elect unclean t-0
			expect t-0 leader=2 read=`,
		"a loss may be longer than the log": `
			kill 2
			kill 1
			lose 1 records=9
			restart 1
			elect unclean t-0
			expect t-0 leader=1 read=`,
		"a leader caps min ISR at its own replica count": `
			reassign t-1 1
			produce t-1 acks=all
			expect t-1 elr=2 read=1`,
		"refused writes take no number": `
			stop 2
			produce t-0 acks=all
			expect error=NOT_ENOUGH_REPLICAS
			lose 2 records=1
			expect error=NOT_APPLICABLE
			wipe 1
			expect error=NOT_APPLICABLE
			stop 1
			produce t-0 acks=1
			expect error=LEADER_NOT_AVAILABLE
			produce t-2 acks=1
			expect error=UNKNOWN_TOPIC_OR_PARTITION
			restart 1
			restart 2
			sync 2
			produce t-0 acks=all
			expect t-0 read=1,2`,
	} {
		t.Run(name, func(t *testing.T) {
			sc, err := scenario.Parse(name, start+text)
			require.NoError(t, err)
			assert.Positive(t, replay(t, sc))
		})
	}
}

func TestAfterLeavesEarlierLogsAlone(t *testing.T) {
	snapshot := func(logs records.Logs, c *model.Cluster) (all []records.Log) {
		for i := range c.Partitions {
			for _, b := range c.Brokers {
				log := logs.On(&c.Partitions[i], b.ID)
				log.Records = slices.Clone(log.Records)
				all = append(all, log)
			}
		}
		return all
	}
	rapid.Check(t, func(t *rapid.T) {
		c, commands := gen.Commands(t, gen.Records())
		var logs records.Logs
		for _, cmd := range commands {
			was := snapshot(logs, &c)
			next, refusal := model.Apply(c, cmd)
			after := logs.After(&c, cmd, refusal, &next)
			require.Equal(t, was, snapshot(logs, &c))
			c, logs = next, after
		}
	})
}
