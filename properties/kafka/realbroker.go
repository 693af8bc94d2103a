package kafka

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/leadercheck/leadercheck/model"
)

// A replica never falls out of sync unasked, and a broker stays small.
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
auto.create.topics.enable=false
log.cleaner.dedupe.buffer.size=2097152
log.index.size.max.bytes=4096
num.network.threads=1
num.io.threads=2
`

// A realBroker is a disk and, while it is up, a process.
type realBroker struct {
	*process
	id       model.BrokerID
	rack     string
	address  string
	fencings int // how many the log had for it when it started
}

func (c *cluster) join(ctx context.Context, id model.BrokerID, rack string) error {
	if id == controllerID || strings.ContainsFunc(rack, func(r rune) bool { return r > '~' || r == '\\' }) {
		return unsupported("the id is the controller's, or the rack is not plain ASCII")
	}
	b := c.brokers[id]
	if b == nil {
		b = &realBroker{id: id}
		// This is all that formatting does to the disk of a node that is only a broker.
		meta := fmt.Sprintf("version=1\ncluster.id=%s\nnode.id=%d\ndirectory.id=%s\n", c.clusterID, id, uuidText(newUUID()))
		disk := filepath.Join(c.bed.yard.dir, c.disk(b))
		if err := errors.Join(os.MkdirAll(disk, 0o755), os.WriteFile(filepath.Join(disk, "meta.properties"), []byte(meta), 0o644)); err != nil {
			return err
		}
	}
	c.brokers[id], b.rack = b, rack
	return c.boot(ctx, b)
}

// disk is the broker's folder, from the yard.
func (c *cluster) disk(b *realBroker) string {
	return filepath.Join(c.name(), fmt.Sprint("broker-", b.id))
}

func (c *cluster) boot(ctx context.Context, b *realBroker) (err error) {
	if len(c.live()) == maxRealBrokers {
		return unsupported(fmt.Sprintf("the limit is %d broker processes", maxRealBrokers))
	}
	if b.address, err = freeAddress(); err != nil {
		return err
	}
	settings := fmt.Sprintf(brokerSettings, b.id, controllerID, c.wire.address, b.address, c.disk(b))
	if b.rack != "" {
		settings += "broker.rack=" + b.rack + "\n"
	}
	file := filepath.Join(c.bed.yard.dir, c.disk(b)+".properties")
	if err := os.WriteFile(file, []byte(settings), 0o644); err != nil {
		return err
	}
	p := c.bed.yard.java(c.bed.install, "-Xmx256m", "kafka.Kafka", file)
	p.Stdout = p.log
	if err := c.bed.yard.start(p); err != nil {
		return err
	}
	b.process, b.fencings = p, c.log.fencings[b.id]
	return until(ctx, settleTime, fmt.Sprint("broker ", b.id, " to start"), func() (bool, error) {
		// A real broker takes a fault quietly and tries again. It shows in the controller, which resigns.
		err := c.watch(ctx)
		if errors.Is(err, kerr.FencedLeaderEpoch) || errors.Is(err, kerr.NotLeaderForPartition) {
			return false, kerr.UnknownServerError
		}
		fenced, registered := c.log.fenced[b.id]
		return registered && !fenced, err
	})
}

// end signals a broker and waits for its session to lapse. After a controlled
// shutdown that is the second time that it is fenced.
func (c *cluster) end(ctx context.Context, b *realBroker, signal syscall.Signal) error {
	if len(c.live()) == 1 {
		return unsupported("without a live broker the cluster cannot be observed")
	}
	p, due := b.process, b.fencings+1
	if signal == syscall.SIGTERM {
		due++
	}
	if err := p.Process.Signal(signal); err != nil {
		return err
	}
	b.process = nil
	defer func() { _ = p.Process.Kill() }() // in case the wait is cut short
	return until(ctx, settleTime, fmt.Sprint("broker ", b.id, " to be fenced"), func() (bool, error) {
		err := c.watch(ctx)
		return !p.alive() && c.log.fencings[b.id] >= due, err
	})
}
