package sim

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
)

// maxPagePartitions is Kafka's max.request.partition.size.limit.
const maxPagePartitions = 2_000

func (c *Cluster) metadata(req *kmsg.MetadataRequest) kmsg.Response {
	resp := kmsg.NewPtrMetadataResponse()
	resp.ClusterID = new(clusterID)
	resp.ControllerID = c.adminBroker()
	for _, b := range c.endpoints(false) {
		resp.Brokers = append(resp.Brokers, kmsg.MetadataResponseBroker{NodeID: b.NodeID, Host: b.Host, Port: b.Port, Rack: b.Rack})
	}
	var names []string
	if req.Topics == nil || req.Version == 0 && len(req.Topics) == 0 {
		names = c.topicNames()
	}
	for _, asked := range req.Topics {
		name, known := c.topicName(asked.Topic, asked.TopicID)
		if known {
			names = append(names, name)
			continue
		}
		topic := kmsg.NewMetadataResponseTopic()
		topic.TopicID = asked.TopicID
		topic.ErrorCode = kerr.UnknownTopicID.Code
		resp.Topics = append(resp.Topics, topic)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		resp.Topics = append(resp.Topics, c.topicMetadata(name))
	}
	return resp
}

func (c *Cluster) topicMetadata(name string) kmsg.MetadataResponseTopic {
	topic := kmsg.NewMetadataResponseTopic()
	topic.Topic = &name
	topic.ErrorCode = c.findTopic(name).code
	topic.TopicID = c.topicID(name)
	topic.IsInternal = isInternal(name)
	for _, p := range c.state.PartitionsOf(name) {
		row := kmsg.MetadataResponseTopicPartition{
			Partition: int32(p.Index), Leader: int32(p.Leader), LeaderEpoch: p.Epoch,
			Replicas: wireIDs(p.Replicas), ISR: wireIDs(p.ISR), OfflineReplicas: c.offlineReplicas(&p),
		}
		if !c.state.Live(p.Leader) {
			row.Leader = int32(model.NoLeader)
			row.ErrorCode = kerr.LeaderNotAvailable.Code
		}
		topic.Partitions = append(topic.Partitions, row)
	}
	return topic
}

// describeTopicPartitions answers with one page, and a cursor if there is more.
func (c *Cluster) describeTopicPartitions(req *kmsg.DescribeTopicPartitionsRequest) kmsg.Response {
	var names []string
	for _, asked := range req.Topics {
		names = append(names, asked.Topic)
	}
	if len(names) == 0 {
		names = c.topicNames()
	}
	slices.Sort(names)
	var cursor kmsg.DescribeTopicPartitionsRequestCursor
	if req.Cursor != nil {
		cursor = *req.Cursor
	}
	resp := kmsg.NewPtrDescribeTopicPartitionsResponse()
	room := max(1, min(req.ResponsePartitionLimit, maxPagePartitions))
	for _, name := range slices.Compact(names) {
		if name < cursor.Topic {
			continue
		}
		if room == 0 {
			resp.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name}
			break
		}
		topic := kmsg.NewDescribeTopicPartitionsResponseTopic()
		topic.Topic = &name
		topic.ErrorCode = c.findTopic(name).code
		topic.TopicID = c.topicID(name)
		topic.IsInternal = isInternal(name)
		for _, p := range c.state.PartitionsOf(name) {
			if name == cursor.Topic && p.Index < int(cursor.Partition) {
				continue
			}
			if room == 0 {
				resp.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name, Partition: int32(p.Index)}
				break
			}
			topic.Partitions = append(topic.Partitions, c.describePartition(&p))
			room--
		}
		resp.Topics = append(resp.Topics, topic)
		if resp.NextCursor != nil {
			break
		}
	}
	return resp
}

func (c *Cluster) describePartition(p *model.Partition) kmsg.DescribeTopicPartitionsResponseTopicPartition {
	row := kmsg.DescribeTopicPartitionsResponseTopicPartition{
		Partition: int32(p.Index), LeaderID: int32(p.Leader), LeaderEpoch: p.Epoch,
		Replicas: wireIDs(p.Replicas), ISR: wireIDs(p.ISR), OfflineReplicas: c.offlineReplicas(p),
		EligibleLeaderReplicas: wireIDs(p.ELR), LastKnownELR: wireIDs(p.LastKnownELR),
	}
	if !c.state.Live(p.Leader) {
		row.LeaderID = int32(model.NoLeader)
	}
	return row
}

func (c *Cluster) offlineReplicas(p *model.Partition) []int32 {
	return wireIDs(p.Replicas.Filter(func(id model.BrokerID) bool { return !c.state.CanLead(p, id) }))
}

func isInternal(topic string) bool {
	return slices.Contains([]string{"__consumer_offsets", "__transaction_state", "__share_group_state"}, topic)
}
