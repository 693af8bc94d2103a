package kafka

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// controllerID is far from any id that a scenario is likely to give a broker.
const controllerID = 2147483000

// Nothing may happen by itself: no leader rebalancing, no periodic unclean
// election, and no snapshot, which would cut the head off the log.
const controllerSettings = `process.roles=controller
node.id=%[1]d
controller.quorum.voters=%[1]d@%[2]s
listeners=CONTROLLER://%[2]s
controller.listener.names=CONTROLLER
listener.security.protocol.map=CONTROLLER:PLAINTEXT
log.dirs=%[3]s/data
broker.session.timeout.ms=%[4]d
broker.heartbeat.interval.ms=60000
auto.leader.rebalance.enable=false
unclean.leader.election.interval.ms=3000000000000
metadata.log.max.snapshot.interval.ms=0
metadata.log.max.record.bytes.between.snapshots=1000000000000
metadata.log.segment.ms=3000000000000
metadata.max.retention.ms=-1
metadata.max.idle.interval.ms=0
connections.max.idle.ms=3000000000000
controller.quorum.append.linger.ms=0
num.network.threads=1
num.io.threads=2
`

// A controller is a running KRaft controller, with a quorum of itself.
type controller struct {
	host      *host
	dir       string
	elr       bool
	clusterID string
	wire      *wire
	log       *metadataLog
	runs      int
}

func (b *Bed) startController(ctx context.Context, elr bool, session time.Duration) (*controller, error) {
	h, err := b.liveHost(ctx)
	if err != nil {
		return nil, err
	}
	c := &controller{host: h, elr: elr, clusterID: uuidText(newUUID())}
	if c.dir, err = os.MkdirTemp(b.yard.dir, "controller-"); err != nil {
		return nil, err
	}
	if err := c.start(ctx, session); err != nil {
		c.stop()
		return nil, spoiled(fmt.Errorf("starting the controller: %w", err))
	}
	return c, nil
}

func (c *controller) start(ctx context.Context, session time.Duration) error {
	address, err := freeAddress()
	if err != nil {
		return err
	}
	settings := fmt.Sprintf(controllerSettings, controllerID, address, c.name(), session.Milliseconds())
	if err := os.WriteFile(filepath.Join(c.dir, "server.properties"), []byte(settings), 0o644); err != nil {
		return err
	}
	elrVersion := "0"
	if c.elr {
		elrVersion = "1"
	}
	// The answer means that this controller, and no stranger, holds the port.
	if err := c.host.ask(ctx, "start", c.name(), c.clusterID, elrVersion); err != nil {
		return err
	}
	if c.wire, err = dial(ctx, address); err != nil {
		return err
	}
	c.log = newMetadataLog(c.wire)
	return until(ctx, 20*time.Second, "the controller to become active", func() (bool, error) {
		return poke(ctx, c.wire) == nil && c.log.refresh(ctx) == nil, nil
	})
}

// name is the controller's folder within the yard, where its JVM runs.
func (c *controller) name() string { return filepath.Base(c.dir) }

// skip puts the controller's clock forward.
func (c *controller) skip(ctx context.Context, d time.Duration) error {
	return c.host.ask(ctx, "skip", c.name(), strconv.FormatInt(d.Milliseconds(), 10))
}

// stop shuts the controller down in the background. Whatever it leaves goes with the yard.
func (c *controller) stop() {
	if c.wire != nil {
		c.wire.close()
	}
	go func() {
		_ = c.host.ask(context.Background(), "stop", c.name())
		os.RemoveAll(c.dir)
	}()
}

// until polls, quickly at first, for as long as patience lasts.
func until(ctx context.Context, patience time.Duration, what string, done func() (bool, error)) error {
	deadline := time.Now().Add(patience)
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %s for %s", patience, what)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

type uuid = [16]byte

func newUUID() (id uuid) {
	_, _ = rand.Read(id[:]) // it never fails
	id[0] &= 0x7f           // so that its text does not start with a hyphen
	return id
}

func uuidText(id uuid) string { return base64.RawURLEncoding.EncodeToString(id[:]) }
