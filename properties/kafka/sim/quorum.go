package sim

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
)

const (
	quorumTopic = "__cluster_metadata"

	// usualControllerID is the controller's, unless a broker has it.
	usualControllerID model.BrokerID = 3000
)

// describeQuorum shows one controller, which is no broker and never fails. The live brokers observe it.
func (c *Cluster) describeQuorum(req *kmsg.DescribeQuorumRequest) kmsg.Response {
	if !asksForQuorum(req) {
		return &kmsg.DescribeQuorumResponse{ErrorCode: kerr.UnknownTopicOrPartition.Code}
	}
	controller := usualControllerID
	for c.state.Status(controller) != model.Unregistered {
		controller++
	}
	now := time.Now().UnixMilli()
	caughtUp := func(id int32) kmsg.DescribeQuorumResponseTopicPartitionReplicaState {
		return kmsg.DescribeQuorumResponseTopicPartitionReplicaState{ReplicaID: id, LastFetchTimestamp: now, LastCaughtUpTimestamp: now}
	}
	quorum := kmsg.DescribeQuorumResponseTopicPartition{LeaderID: int32(controller), LeaderEpoch: 1}
	quorum.CurrentVoters = append(quorum.CurrentVoters, caughtUp(int32(controller)))
	for _, b := range c.endpoints(false) {
		quorum.Observers = append(quorum.Observers, caughtUp(b.NodeID))
	}
	return &kmsg.DescribeQuorumResponse{
		Topics: []kmsg.DescribeQuorumResponseTopic{{Topic: quorumTopic, Partitions: []kmsg.DescribeQuorumResponseTopicPartition{quorum}}},
		Nodes:  []kmsg.DescribeQuorumResponseNode{{NodeID: int32(controller)}},
	}
}

func asksForQuorum(req *kmsg.DescribeQuorumRequest) bool {
	if len(req.Topics) != 1 {
		return false
	}
	topic := req.Topics[0]
	return topic.Topic == quorumTopic && len(topic.Partitions) == 1 && topic.Partitions[0].Partition == 0
}
