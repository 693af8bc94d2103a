package sim

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/leadercheck/leadercheck/model"
)

// An outcome is the error code and message of one part of a response. The zero value is success.
type outcome struct {
	code    int16
	message *string
}

func failure(err *kerr.Error, format string, args ...any) outcome {
	// A message may quote the request, and old versions give a string only a 16-bit length.
	return outcome{err.Code, new(fmt.Sprintf("%.1000s", fmt.Sprintf(format, args...)))}
}

// kafkaErrors has the refusals that the model gives to admin requests.
var kafkaErrors = []*kerr.Error{
	kerr.TopicAlreadyExists, kerr.InvalidTopicException, kerr.UnknownTopicOrPartition, kerr.InvalidReplicationFactor,
	kerr.InvalidPartitions, kerr.InvalidReplicaAssignment, kerr.PolicyViolation, kerr.NoReassignmentInProgress,
	kerr.ElectionNotNeeded, kerr.PreferredLeaderNotAvailable, kerr.EligibleLeadersNotAvailable, kerr.UnknownServerError,
}

// outcomeOf turns the model's answer into Kafka's.
func outcomeOf(refusal model.Refusal) outcome {
	if refusal == model.Accepted {
		return outcome{}
	}
	for _, err := range kafkaErrors {
		if err.Message == string(refusal) {
			return failure(err, "%s", err.Description)
		}
	}
	return failure(kerr.InvalidRequest, "The model answers %s.", refusal)
}

// repeated returns the keys that more than one item has. Kafka refuses all such items.
func repeated[Item any, Key comparable](items []Item, key func(Item) Key) map[Key]bool {
	seen := map[Key]bool{}
	again := map[Key]bool{}
	for _, item := range items {
		k := key(item)
		if seen[k] {
			again[k] = true
		}
		seen[k] = true
	}
	return again
}
