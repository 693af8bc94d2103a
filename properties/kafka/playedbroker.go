package kafka

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
)

// playedSession is long, so that no ordinary stall ends one. Sessions end
// because the controller's clock is put forward.
const playedSession = 100 * time.Second

// A playedBroker is the broker's side of the controller protocol.
type playedBroker struct {
	id       model.BrokerID
	rack     string
	epoch    int64
	live     bool
	clean    bool // its last process shut down cleanly
	fencings int  // how many the log had for it when it became live
}

func (p *played) broker(id model.BrokerID) *playedBroker {
	if i := slices.IndexFunc(p.brokers, func(b *playedBroker) bool { return b.id == id }); i >= 0 {
		return p.brokers[i]
	}
	return nil
}

func (p *played) live() []*playedBroker {
	return slices.DeleteFunc(slices.Clone(p.brokers), func(b *playedBroker) bool { return !b.live })
}

func (p *played) join(ctx context.Context, id model.BrokerID, rack string) error {
	if id == controllerID {
		return unsupported("that id is the controller's")
	}
	p.brokers = append(p.brokers, &playedBroker{id: id, rack: rack})
	return p.boot(ctx, p.broker(id))
}

// boot is a new process: it registers, and then asks to be unfenced.
func (p *played) boot(ctx context.Context, b *playedBroker) error {
	if err := p.register(ctx, b); err != nil {
		return err
	}
	return p.unfence(ctx, b)
}

func (c *controller) register(ctx context.Context, b *playedBroker) error {
	req := kmsg.NewPtrBrokerRegistrationRequest()
	req.BrokerID, req.ClusterID, req.IncarnationID, req.PreviousBrokerEpoch = int32(b.id), c.clusterID, newUUID(), -1
	if b.clean {
		req.PreviousBrokerEpoch = b.epoch
	}
	if b.rack != "" {
		req.Rack = &b.rack
	}
	// Nobody connects to the listener. The disk outlasts the process, since a
	// replica on a lost directory cannot lead.
	req.Listeners = []kmsg.BrokerRegistrationRequestListener{{Name: "PLAINTEXT", Host: "127.0.0.1", Port: 1}}
	disk := uuid{0: 1}
	binary.BigEndian.PutUint32(disk[12:], uint32(b.id))
	req.LogDirs = []uuid{disk}
	for _, f := range c.wire.versions.SupportedFeatures {
		req.Features = append(req.Features, kmsg.BrokerRegistrationRequestFeature{Name: f.Name, MinSupportedVersion: f.MinVersion, MaxSupportedVersion: f.MaxVersion})
	}
	resp, err := req.RequestWith(ctx, c.wire)
	if err != nil {
		return err
	}
	b.epoch, b.clean = resp.BrokerEpoch, false
	return kerr.ErrorForCode(resp.ErrorCode)
}

// heartbeat claims to have read the whole log.
func (c *controller) heartbeat(ctx context.Context, b *playedBroker, want kmsg.BrokerHeartbeatRequest) (*kmsg.BrokerHeartbeatResponse, error) {
	want.BrokerID, want.BrokerEpoch, want.CurrentMetadataOffset = int32(b.id), b.epoch, math.MaxInt64-1
	resp, err := want.RequestWith(ctx, c.wire)
	if err != nil {
		return nil, err
	}
	return resp, kerr.ErrorForCode(resp.ErrorCode)
}

func (p *played) unfence(ctx context.Context, b *playedBroker) error {
	b.live, b.fencings = true, p.log.fencings[b.id]
	resp, err := p.heartbeat(ctx, b, kmsg.BrokerHeartbeatRequest{})
	if err == nil && resp.IsFenced {
		return errors.New("a broker stayed fenced")
	}
	return err
}

func (p *played) keepAlive(ctx context.Context) error {
	for _, b := range p.live() {
		if _, err := p.heartbeat(ctx, b, kmsg.BrokerHeartbeatRequest{}); err != nil {
			return err
		}
	}
	return nil
}

// lapse lets b's session expire: the clock moves on, in strides shorter than a
// session, while every other live broker keeps up its heartbeats.
func (p *played) lapse(ctx context.Context, b *playedBroker) error {
	b.live = false
	fencings := p.log.fencings[b.id]
	for stride := range 20 {
		if err := p.skip(ctx, playedSession*6/10); err != nil {
			return err
		}
		if err := p.keepAlive(ctx); err != nil {
			return err
		}
		if stride == 0 {
			continue
		}
		if err := poke(ctx, p.wire); err != nil {
			return err
		}
		if err := p.observe(ctx); err != nil || p.log.fencings[b.id] > fencings {
			return spoiled(err)
		}
	}
	return errors.New("a session did not lapse")
}

// shutDown is a controlled shutdown to its end. Kafka fences the broker once more
// when its session lapses, and takes no new process before that.
func (p *played) shutDown(ctx context.Context, b *playedBroker) error {
	b.live, b.clean = false, true
	err := until(ctx, 10*time.Second, "leave to shut down", func() (bool, error) {
		resp, err := p.heartbeat(ctx, b, kmsg.BrokerHeartbeatRequest{WantShutdown: true})
		if err != nil || resp.ShouldShutdown {
			return true, err
		}
		return false, p.keepAlive(ctx) // it waits until the others have seen its leaderships move
	})
	if err != nil {
		return err
	}
	if err := p.observe(ctx); err != nil {
		return spoiled(err)
	}
	return p.lapse(ctx, b)
}

// alterISRs plays the leaders' part in sync and lag.
func (p *played) alterISRs(ctx context.Context, cmd model.Command) error {
	if cmd.Topic != "" {
		return p.alterISR(ctx, cmd)
	}
	for _, q := range p.log.partitions() {
		if q.Leader != model.NoLeader && q.Replicas.Has(cmd.Broker) && !q.ISR.Has(cmd.Broker) {
			cmd.Topic, cmd.Partition = q.Topic, q.Index
			if err := p.alterISR(ctx, cmd); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *played) alterISR(ctx context.Context, cmd model.Command) error {
	if len(p.brokers) == 0 {
		return unsupported("there is no broker to send the request")
	}
	// About a partition that is not there, any broker may ask.
	sender, topicID, q := p.brokers[0], newUUID(), &loggedPartition{}
	if t := p.log.topic(cmd.Topic); t != nil {
		if topicID = t.id; t.partitions[cmd.Partition] != nil {
			q = t.partitions[cmd.Partition]
			sender = p.broker(q.Leader)
		}
	}
	if sender == nil {
		return unsupported("the leader is not a registered broker")
	}
	isr := q.ISR.Without(cmd.Broker)
	if cmd.Verb == model.Sync {
		isr = q.ISR.With(cmd.Broker)
	}
	change := kmsg.AlterPartitionRequestTopicPartition{Partition: int32(cmd.Partition), LeaderEpoch: q.Epoch, PartitionEpoch: q.version}
	for _, id := range isr {
		member := kmsg.AlterPartitionRequestTopicPartitionNewEpochISR{BrokerID: int32(id), BrokerEpoch: -1}
		if b := p.broker(id); b != nil {
			member.BrokerEpoch = b.epoch
		}
		change.NewEpochISR = append(change.NewEpochISR, member)
	}
	req := kmsg.AlterPartitionRequest{BrokerID: int32(sender.id), BrokerEpoch: sender.epoch, Topics: []kmsg.AlterPartitionRequestTopic{
		{TopicID: topicID, Partitions: []kmsg.AlterPartitionRequestTopicPartition{change}},
	}}
	resp, err := req.RequestWith(ctx, p.wire)
	if err != nil {
		return err
	}
	if resp.ErrorCode != 0 || len(resp.Topics) == 0 {
		return kerr.ErrorForCode(resp.ErrorCode)
	}
	err = sole(resp.Topics[0].Partitions, func(p kmsg.AlterPartitionResponseTopicPartition) int16 { return p.ErrorCode })
	if errors.Is(err, kerr.NewLeaderElected) {
		return nil // the change ended a move, which removed the sender
	}
	return err
}
