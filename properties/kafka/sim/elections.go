package sim

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
)

var elections = map[int8]model.Election{0: model.Preferred, 1: model.Unclean}

func (c *Cluster) electLeaders(req *kmsg.ElectLeadersRequest) kmsg.Response {
	election, known := elections[req.ElectionType]
	if !known {
		return &kmsg.ElectLeadersResponse{ErrorCode: kerr.InvalidRequest.Code}
	}
	if req.Topics == nil {
		return c.electEverywhere(election)
	}
	resp := kmsg.NewPtrElectLeadersResponse()
	for _, asked := range req.Topics {
		topic := kmsg.ElectLeadersResponseTopic{Topic: asked.Topic}
		for _, index := range asked.Partitions {
			refusal := model.UnknownTopicOrPartition
			if asked.Topic != "" { // to the model, no name means every topic
				refusal = c.submit(model.Command{Verb: model.Elect, Election: election, Topic: asked.Topic, Partition: int(index)}, false)
			}
			topic.Partitions = append(topic.Partitions, electionResult(index, refusal))
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}

// electEverywhere is one command. Its response has a result for each partition that needed an election.
func (c *Cluster) electEverywhere(election model.Election) kmsg.Response {
	resp := kmsg.NewPtrElectLeadersResponse()
	for _, name := range c.topicNames() {
		// No other topic bears on the result, and leaving them out keeps each trial cheap.
		alone := c.state
		alone.Partitions = c.state.PartitionsOf(name)
		topic := kmsg.ElectLeadersResponseTopic{Topic: name}
		for _, p := range alone.Partitions {
			_, refusal := model.Apply(alone, model.Command{Verb: model.Elect, Election: election, Topic: name, Partition: p.Index})
			if refusal != model.ElectionNotNeeded {
				topic.Partitions = append(topic.Partitions, electionResult(int32(p.Index), refusal))
			}
		}
		resp.Topics = append(resp.Topics, topic)
	}
	resp.ErrorCode = outcomeOf(c.submit(model.Command{Verb: model.Elect, Election: election}, false)).code
	return resp
}

func electionResult(index int32, refusal model.Refusal) kmsg.ElectLeadersResponseTopicPartition {
	result := outcomeOf(refusal)
	return kmsg.ElectLeadersResponseTopicPartition{Partition: index, ErrorCode: result.code, ErrorMessage: result.message}
}
