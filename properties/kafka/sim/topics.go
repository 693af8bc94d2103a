package sim

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
)

// useDefault stands in a request for a count that is left to the broker, whose default is 1.
const useDefault = -1

var duplicateTopic = failure(kerr.InvalidRequest, "Duplicate topic name.")

func (c *Cluster) createTopics(req *kmsg.CreateTopicsRequest) kmsg.Response {
	namedTwice := repeated(req.Topics, func(t kmsg.CreateTopicsRequestTopic) string { return t.Topic })
	total := 0
	for _, asked := range req.Topics {
		total += max(1, int(asked.NumPartitions), len(asked.ReplicaAssignment))
	}
	resp := kmsg.NewPtrCreateTopicsResponse()
	for _, asked := range req.Topics {
		topic := kmsg.NewCreateTopicsResponseTopic()
		topic.Topic = asked.Topic
		var result outcome
		switch {
		case namedTwice[asked.Topic]:
			result = duplicateTopic
		case total > model.MaxPartitions:
			result = failure(kerr.PolicyViolation, "Excessively large number of partitions per request.")
		default:
			result = c.createTopic(asked, req.ValidateOnly, &topic)
		}
		topic.ErrorCode = result.code
		topic.ErrorMessage = result.message
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}

// createTopic describes the new topic in created, if it succeeds.
func (c *Cluster) createTopic(asked kmsg.CreateTopicsRequestTopic, validateOnly bool, created *kmsg.CreateTopicsResponseTopic) outcome {
	cmd, result := createCommand(asked)
	if result.code != 0 {
		return result
	}
	own := settings{}
	for _, config := range asked.Configs {
		if result := own.set(topicResource(asked.Topic), config.Name, config.Value); result.code != 0 {
			return result
		}
	}
	cmd.MinISR, cmd.Unclean = own.asOperands()
	if refusal := c.submit(cmd, validateOnly); refusal != model.Accepted {
		return outcomeOf(refusal)
	}
	if !validateOnly {
		c.overrides[topicResource(asked.Topic)] = own
	}
	created.TopicID = c.topicID(asked.Topic)
	created.NumPartitions = int32(cmd.Partitions)
	created.ReplicationFactor = int16(cmd.RF)
	if len(cmd.Assignment) > 0 {
		created.NumPartitions = int32(len(cmd.Assignment))
		created.ReplicationFactor = int16(len(cmd.Assignment[0]))
	}
	for _, config := range c.topicConfigs(own) {
		created.Configs = append(created.Configs, kmsg.CreateTopicsResponseTopicConfig{Name: config.Name, Value: config.Value, Source: int8(config.Source)})
	}
	return outcome{}
}

func createCommand(asked kmsg.CreateTopicsRequestTopic) (model.Command, outcome) {
	cmd := model.Command{Verb: model.Create, Topic: asked.Topic}
	if len(asked.ReplicaAssignment) == 0 {
		cmd.Partitions = countOrDefault(int(asked.NumPartitions))
		cmd.RF = countOrDefault(int(asked.ReplicationFactor))
		return cmd, outcome{}
	}
	if asked.NumPartitions != useDefault || asked.ReplicationFactor != useDefault {
		return cmd, failure(kerr.InvalidRequest, "With a manual assignment, the partition count and the replication factor must be -1.")
	}
	// A partition that is given twice leaves another's row empty, which the model refuses.
	cmd.Assignment = make([]model.IDs, len(asked.ReplicaAssignment))
	for _, row := range asked.ReplicaAssignment {
		if row.Partition < 0 || int(row.Partition) >= len(cmd.Assignment) {
			return cmd, failure(kerr.InvalidReplicaAssignment, "Partitions must be numbered in sequence from 0.")
		}
		cmd.Assignment[row.Partition] = modelIDs(row.Replicas)
	}
	return cmd, outcome{}
}

func countOrDefault(count int) int {
	if count == useDefault {
		return 1
	}
	return count
}

func (c *Cluster) createPartitions(req *kmsg.CreatePartitionsRequest) kmsg.Response {
	namedTwice := repeated(req.Topics, func(t kmsg.CreatePartitionsRequestTopic) string { return t.Topic })
	resp := kmsg.NewPtrCreatePartitionsResponse()
	for _, asked := range req.Topics {
		cmd := model.Command{Verb: model.Grow, Topic: asked.Topic, Partitions: int(asked.Count)}
		for _, row := range asked.Assignment {
			cmd.Placed = append(cmd.Placed, modelIDs(row.Replicas))
		}
		result := duplicateTopic
		if !namedTwice[asked.Topic] {
			result = outcomeOf(c.submit(cmd, req.ValidateOnly))
		}
		resp.Topics = append(resp.Topics, kmsg.CreatePartitionsResponseTopic{Topic: asked.Topic, ErrorCode: result.code, ErrorMessage: result.message})
	}
	return resp
}

func (c *Cluster) deleteTopics(req *kmsg.DeleteTopicsRequest) kmsg.Response {
	topics := req.Topics
	for _, name := range req.TopicNames { // as versions before 6 give them
		topics = append(topics, kmsg.DeleteTopicsRequestTopic{Topic: &name})
	}
	resp := kmsg.NewPtrDeleteTopicsResponse()
	for _, asked := range topics {
		topic := kmsg.DeleteTopicsResponseTopic{TopicID: asked.TopicID}
		result := failure(kerr.UnknownTopicID, "%s", kerr.UnknownTopicID.Description)
		if name, known := c.topicName(asked.Topic, asked.TopicID); known {
			topic.Topic = &name
			topic.TopicID = c.topicID(name)
			result = outcomeOf(c.submit(model.Command{Verb: model.Delete, Topic: name}, false))
		}
		topic.ErrorCode = result.code
		topic.ErrorMessage = result.message
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}
