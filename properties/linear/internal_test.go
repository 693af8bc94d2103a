package linear

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReducingStopsOnASignalOrOutOfTime(t *testing.T) {
	whole, err := load("testdata/racy/stale-read.json")
	require.NoError(t, err)
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	short, _ := reduce(interrupted, whole, maxReduceTime)
	assert.Nil(t, short)
	short, _ = reduce(t.Context(), whole, 0)
	assert.Nil(t, short)
	short, _ = reduce(t.Context(), whole, maxReduceTime)
	assert.NotNil(t, short)
}

func TestTheSeedFixesTheCalls(t *testing.T) {
	first := newWorkload(1, 0, 4)
	assert.Equal(t, first, newWorkload(1, 0, 4))
	assert.NotEqual(t, first, newWorkload(1, 1, 4))
	assert.NotEqual(t, first, newWorkload(2, 0, 4))
}

// LowerSearchLimit holds until the test ends, so the test must not be parallel.
func LowerSearchLimit(t *testing.T, bytes int) {
	usual := maxSearchBytes
	maxSearchBytes = bytes
	t.Cleanup(func() { maxSearchBytes = usual })
}
