package kraft

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties/kafka/internal/admin"
)

// A playedBroker is the broker's side of the controller protocol.
type playedBroker struct {
	id       model.BrokerID
	rack     string
	epoch    int64
	live     bool
	clean    bool // its last process shut down cleanly
	cordoned bool // it is a setting, so the next process has it too
	fencings int  // how many the log had for it when it became live

	offline []uuid // the directories that this process has reported failed
}

func (p *Played) broker(id model.BrokerID) *playedBroker {
	if i := slices.IndexFunc(p.brokers, func(b *playedBroker) bool { return b.id == id }); i >= 0 {
		return p.brokers[i]
	}
	return nil
}

func (p *Played) live() []*playedBroker {
	return slices.DeleteFunc(slices.Clone(p.brokers), func(b *playedBroker) bool { return !b.live })
}

func (p *Played) join(ctx context.Context, id model.BrokerID, rack string) error {
	if id == ControllerID {
		return admin.Unsupported("that id is the controller's")
	}
	p.brokers = append(p.brokers, &playedBroker{id: id, rack: rack})
	return p.startBroker(ctx, p.broker(id))
}

// startBroker plays a new process: it registers, and then asks to be unfenced.
func (p *Played) startBroker(ctx context.Context, b *playedBroker) error {
	if err := p.register(ctx, b); err != nil {
		return err
	}
	return p.unfence(ctx, b)
}

func (c *Controller) register(ctx context.Context, b *playedBroker) error {
	req := kmsg.NewPtrBrokerRegistrationRequest()
	req.BrokerID = int32(b.id)
	req.ClusterID = c.ClusterID
	req.IncarnationID = newUUID()
	req.PreviousBrokerEpoch = -1
	if b.clean {
		req.PreviousBrokerEpoch = b.epoch
	}
	if b.rack != "" {
		req.Rack = &b.rack
	}
	// Nobody connects to the listener.
	req.Listeners = []kmsg.BrokerRegistrationRequestListener{{Name: "PLAINTEXT", Host: "127.0.0.1", Port: 1}}
	req.LogDirs = c.logDirectories(b.id)
	for _, f := range c.client.versions.SupportedFeatures {
		req.Features = append(req.Features, kmsg.BrokerRegistrationRequestFeature{Name: f.Name, MinSupportedVersion: f.MinVersion, MaxSupportedVersion: f.MaxVersion})
	}
	resp, err := req.RequestWith(ctx, c.client)
	if err != nil {
		return err
	}
	b.epoch = resp.BrokerEpoch
	b.clean = false
	b.offline = nil
	return kerr.ErrorForCode(resp.ErrorCode)
}

// heartbeat claims to have read the whole log.
func (c *Controller) heartbeat(ctx context.Context, b *playedBroker, want kmsg.BrokerHeartbeatRequest) (*kmsg.BrokerHeartbeatResponse, error) {
	want.BrokerID = int32(b.id)
	want.BrokerEpoch = b.epoch
	want.CurrentMetadataOffset = math.MaxInt64 - 1
	if b.cordoned {
		want.CordonedLogDirs = c.logDirectories(b.id)
	}
	resp, err := want.RequestWith(ctx, c.client)
	if err != nil {
		return nil, err
	}
	return resp, kerr.ErrorForCode(resp.ErrorCode)
}

func (p *Played) unfence(ctx context.Context, b *playedBroker) error {
	b.live = true
	b.fencings = p.Log.fencings[b.id]
	resp, err := p.heartbeat(ctx, b, kmsg.BrokerHeartbeatRequest{})
	if err == nil && resp.IsFenced {
		return errors.New("a broker stayed fenced")
	}
	return err
}

func (p *Played) keepAlive(ctx context.Context) error {
	for _, b := range p.live() {
		if _, err := p.heartbeat(ctx, b, kmsg.BrokerHeartbeatRequest{}); err != nil {
			return err
		}
	}
	return nil
}

func (p *Played) expireSession(ctx context.Context, b *playedBroker) error {
	b.live = false
	return p.ExpireSession(ctx, b.id, p.keepAlive, p.observe)
}

// shutDown is a controlled shutdown to its end. From 4.0 Kafka fences the broker once
// more when its session lapses, and takes no new process before that.
func (p *Played) shutDown(ctx context.Context, b *playedBroker) error {
	b.live = false
	b.clean = true
	err := admin.Poll(ctx, 10*time.Second, "permission to shut down", func() (bool, error) {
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
		return admin.Spoiled(err)
	}
	if !p.FencedBrokersKeepSessions() {
		return nil
	}
	return p.expireSession(ctx, b)
}
