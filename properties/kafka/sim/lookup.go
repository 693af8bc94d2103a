package sim

import (
	"crypto/rand"

	"github.com/leadercheck/leadercheck/model"
)

func (c *Cluster) topicNames() (names []string) {
	for _, topic := range c.state.Topics {
		names = append(names, topic.Name)
	}
	return names
}

// findTopic succeeds if the topic exists.
func (c *Cluster) findTopic(name string) outcome {
	if _, exists := c.state.Topic(name); exists {
		return outcome{}
	}
	if !model.LegalTopic(name) {
		return outcomeOf(model.InvalidTopic)
	}
	return outcomeOf(model.UnknownTopicOrPartition)
}

// topicID is zero for a topic that does not exist. A topic that is created again
// gets a new id, by which clients know that its epochs start over.
func (c *Cluster) topicID(name string) [16]byte {
	_, exists := c.state.Topic(name)
	id, assigned := c.topicIDs[name]
	if exists && !assigned {
		rand.Read(id[:])
		id[0] &= 0x7f // so that in base 64 it never starts with a dash, like a flag
		c.topicIDs[name] = id
	}
	return id
}

// topicName resolves a topic that a request gives by name or by id.
func (c *Cluster) topicName(name *string, id [16]byte) (string, bool) {
	if name != nil && id == [16]byte{} {
		return *name, true
	}
	for topic, itsID := range c.topicIDs {
		if itsID == id {
			return topic, true
		}
	}
	return "", false
}
