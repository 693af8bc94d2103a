package kraft

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties/kafka/internal/admin"
)

// alterISRs plays the leaders' part in sync and lag.
func (p *Played) alterISRs(ctx context.Context, cmd model.Command) error {
	if cmd.Topic != "" {
		return p.AlterISR(ctx, cmd)
	}
	for _, q := range p.Log.Partitions() {
		hasServingLeader := p.Log.Unfenced(q.Leader) && q.Replicas.Has(q.Leader)
		behind := hasServingLeader && q.Replicas.Has(cmd.Broker) && !q.ISR.Has(cmd.Broker)
		if behind && !p.onFailedDisk(p.broker(cmd.Broker), &q) {
			cmd.Topic, cmd.Partition = q.Topic, q.Index
			if err := p.AlterISR(ctx, cmd); err != nil {
				return err
			}
		}
	}
	return nil
}

// AlterISR sends the request that a leader would for a sync or a lag of one partition.
func (c *Controller) AlterISR(ctx context.Context, cmd model.Command) error {
	epochs := c.Log.epochs
	if len(epochs) == 0 {
		return admin.Unsupported("there is no broker to send the request")
	}
	// About a partition that is not there, any broker may ask.
	sender := slices.Min(slices.Collect(maps.Keys(epochs)))
	topicID := newUUID()
	q := &loggedPartition{}
	if t := c.Log.topic(cmd.Topic); t != nil {
		topicID = t.id
		if t.partitions[cmd.Partition] != nil {
			q = t.partitions[cmd.Partition]
			sender = q.Leader
		}
	}
	if _, registered := epochs[sender]; !registered {
		return admin.Unsupported("the leader is not a registered broker")
	}
	isr := q.ISR.Without(cmd.Broker)
	if cmd.Verb == model.Sync {
		isr = q.ISR.With(cmd.Broker)
	}
	change := kmsg.AlterPartitionRequestTopicPartition{Partition: int32(cmd.Partition), LeaderEpoch: q.Epoch, PartitionEpoch: q.version}
	for _, id := range isr {
		member := kmsg.AlterPartitionRequestTopicPartitionNewEpochISR{BrokerID: int32(id), BrokerEpoch: -1}
		if epoch, registered := epochs[id]; registered {
			member.BrokerEpoch = epoch
		}
		change.NewEpochISR = append(change.NewEpochISR, member)
	}
	req := kmsg.AlterPartitionRequest{BrokerID: int32(sender), BrokerEpoch: epochs[sender], Topics: []kmsg.AlterPartitionRequestTopic{
		{TopicID: topicID, Partitions: []kmsg.AlterPartitionRequestTopicPartition{change}},
	}}
	resp, err := req.RequestWith(ctx, c.client)
	if err != nil {
		return err
	}
	if resp.ErrorCode != 0 || len(resp.Topics) == 0 {
		return kerr.ErrorForCode(resp.ErrorCode)
	}
	err = admin.SoleError(resp.Topics[0].Partitions, func(p kmsg.AlterPartitionResponseTopicPartition) int16 { return p.ErrorCode })
	if errors.Is(err, kerr.NewLeaderElected) {
		return nil // the change ended a move, which removed the sender
	}
	return err
}
