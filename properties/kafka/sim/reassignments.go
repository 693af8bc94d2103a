package sim

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
)

func (c *Cluster) alterReassignments(req *kmsg.AlterPartitionAssignmentsRequest) kmsg.Response {
	resp := &kmsg.AlterPartitionAssignmentsResponse{AllowReplicationFactorChange: req.AllowReplicationFactorChange}
	for _, asked := range req.Topics {
		topic := kmsg.AlterPartitionAssignmentsResponseTopic{Topic: asked.Topic}
		for _, p := range asked.Partitions {
			cmd := model.Command{Verb: model.Reassign, Topic: asked.Topic, Partition: int(p.Partition), Brokers: modelIDs(p.Replicas)}
			if p.Replicas == nil {
				cmd.Verb = model.Cancel
			}
			result := failure(kerr.InvalidReplicationFactor, "The request may not change the replication factor.")
			if req.AllowReplicationFactorChange || !c.changesReplicationFactor(cmd) {
				result = outcomeOf(c.submit(cmd, false))
			}
			topic.Partitions = append(topic.Partitions, kmsg.AlterPartitionAssignmentsResponseTopicPartition{
				Partition: p.Partition, ErrorCode: result.code, ErrorMessage: result.message,
			})
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}

func (c *Cluster) changesReplicationFactor(cmd model.Command) bool {
	p := c.state.Partition(cmd.Topic, cmd.Partition)
	return cmd.Verb == model.Reassign && p != nil && len(cmd.Brokers) != len(p.Replicas.Without(p.Adding...))
}

func (c *Cluster) listReassignments(req *kmsg.ListPartitionReassignmentsRequest) kmsg.Response {
	asked := map[string][]int32{}
	for _, topic := range req.Topics {
		asked[topic.Topic] = append(asked[topic.Topic], topic.Partitions...)
	}
	resp := kmsg.NewPtrListPartitionReassignmentsResponse()
	for _, name := range c.topicNames() {
		topic := kmsg.ListPartitionReassignmentsResponseTopic{Topic: name}
		for _, p := range c.state.PartitionsOf(name) {
			if p.Moving() && (req.Topics == nil || slices.Contains(asked[name], int32(p.Index))) {
				topic.Partitions = append(topic.Partitions, kmsg.ListPartitionReassignmentsResponseTopicPartition{
					Partition: int32(p.Index), Replicas: wireIDs(p.Replicas), AddingReplicas: wireIDs(p.Adding), RemovingReplicas: wireIDs(p.Removing),
				})
			}
		}
		if len(topic.Partitions) > 0 {
			resp.Topics = append(resp.Topics, topic)
		}
	}
	return resp
}
