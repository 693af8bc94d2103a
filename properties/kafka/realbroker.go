package kafka

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties/internal/proc"
	"github.com/leadercheck/leadercheck/properties/kafka/internal/admin"
	"github.com/leadercheck/leadercheck/properties/kafka/internal/kraft"
)

// A replica never falls out of sync unasked, high watermarks reach the disk soon, and a broker stays small.
const brokerSettings = `process.roles=broker
node.id=%d
controller.quorum.voters=%d@%s
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://%[4]s
advertised.listeners=PLAINTEXT://%[4]s
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
log.dirs=%[5]s
broker.heartbeat.interval.ms=500
replica.lag.time.max.ms=3600000
replica.fetch.backoff.ms=100
replica.fetch.wait.max.ms=100
replica.high.watermark.checkpoint.interval.ms=250
auto.create.topics.enable=false
log.cleaner.dedupe.buffer.size=2097152
log.index.size.max.bytes=4096
num.network.threads=1
num.io.threads=2
`

const identityFile = "meta.properties"

// A realBroker is a disk and, while it is up, a process.
type realBroker struct {
	process  *proc.Process // nil while it is down
	id       model.BrokerID
	rack     string
	address  string
	fencings int // how many the log had for it when it started
}

func (c *cluster) join(ctx context.Context, id model.BrokerID, rack string) error {
	if err := kraft.CheckRealBroker(id, rack); err != nil {
		return err
	}
	b := c.brokers[id]
	if b == nil {
		b = &realBroker{id: id}
		if err := c.FormatDisk(c.onDisk(b), id); err != nil {
			return err
		}
	}
	b.rack = rack
	c.brokers[id] = b
	return c.startBroker(ctx, b)
}

// disk is the broker's folder, as a path from where its JVM runs.
func (c *cluster) disk(b *realBroker) string {
	return filepath.Join(c.Folder(), fmt.Sprint("broker-", b.id))
}

func (c *cluster) startBroker(ctx context.Context, b *realBroker) (err error) {
	if len(c.live()) == maxRealBrokers {
		return admin.Unsupported(fmt.Sprintf("the limit is %d broker processes", maxRealBrokers))
	}
	b.address, err = kraft.FreeAddress()
	if err != nil {
		return err
	}
	settings := fmt.Sprintf(brokerSettings, b.id, kraft.ControllerID, c.Address(), b.address, c.disk(b))
	if b.rack != "" {
		settings += "broker.rack=" + b.rack + "\n"
	}
	file := filepath.Join(c.group.Dir(), c.disk(b)+".properties")
	if err := os.WriteFile(file, []byte(settings), 0o644); err != nil {
		return err
	}
	b.process, err = c.group.Start(c.group.Java("-Xmx256m", "kafka.Kafka", file))
	if err != nil {
		return err
	}
	b.fencings = c.Log.Fencings(b.id)
	return admin.Poll(ctx, settleTime, fmt.Sprint("broker ", b.id, " to start"), func() (bool, error) {
		// A real broker takes a fault quietly and tries again. It shows in the controller, which resigns.
		err := c.watch(ctx)
		if errors.Is(err, kerr.FencedLeaderEpoch) || errors.Is(err, kerr.NotLeaderForPartition) {
			return false, kerr.UnknownServerError
		}
		return c.Log.Unfenced(b.id), err
	})
}

// stopBroker signals a broker and waits for its session to lapse. After a controlled
// shutdown that is, from 4.0, the second time that it is fenced.
func (c *cluster) stopBroker(ctx context.Context, b *realBroker, signal syscall.Signal) error {
	if len(c.live()) == 1 {
		return errLastBroker
	}
	p := b.process
	due := b.fencings + 1
	if signal == syscall.SIGTERM && c.FencedBrokersKeepSessions() {
		due++
	}
	if err := p.Signal(signal); err != nil {
		return err
	}
	b.process = nil
	defer p.Kill() // in case the wait is cut short
	return admin.Poll(ctx, settleTime, fmt.Sprint("broker ", b.id, " to be fenced"), func() (bool, error) {
		err := c.watch(ctx)
		return !p.Alive() && c.Log.Fencings(b.id) >= due, err
	})
}
