package sim

import (
	"github.com/leadercheck/leadercheck/model"
)

// wireIDs is never nil, which on the wire would mean that the list is unknown.
func wireIDs(ids model.IDs) []int32 {
	out := make([]int32, len(ids))
	for i, id := range ids {
		out[i] = int32(id)
	}
	return out
}

func modelIDs(numbers []int32) (ids model.IDs) {
	for _, n := range numbers {
		ids = append(ids, model.BrokerID(n))
	}
	return ids
}
