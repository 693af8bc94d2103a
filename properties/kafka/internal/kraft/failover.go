package kraft

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties/kafka/internal/admin"
)

//go:embed Inspector.java
var inspectorSource string

// failover restarts the controller. Failovers take turns to start from a new snapshot
// and from the log. The count of brokers says which comes first, so that runs
// differ and a replay does the same.
func (p *Played) failover(ctx context.Context) error {
	fromSnapshot := (len(p.brokers)+p.failovers)%2 == 1
	p.failovers++
	p.pool.failsOver.Store(true)
	before := p.Log.Partitions()
	if err := p.restart(ctx, fromSnapshot); err != nil {
		if p.release.Before("4.2") && p.Log.clearsDeletedTopic && p.diedClearingELRs() {
			p.lateExcuse = cannotRestart
			return kerr.UnknownServerError
		}
		// An error code in err did not answer the command, so it is no refusal.
		return admin.Spoiled(fmt.Errorf("restarting the controller: %s", err.Error()))
	}
	switch after := p.Log.Partitions(); {
	case fromSnapshot && !p.Log.settings.elr && forgetsOnlyELRs(before, after):
		p.lateExcuse = snapshotForgetsELR
	case !slices.EqualFunc(before, after, samePartition):
		return nil // nothing that follows may excuse this
	}
	// Live brokers find the new controller. In 3.9 no session lapses until one has.
	if err := p.keepAlive(ctx); err != nil {
		return err
	}
	if p.release == "4.0" {
		return p.expireFencedSessions(ctx)
	}
	return nil
}

// diedClearingELRs reports whether Kafka has ended the JVM for a fault in replaying a ClearElrRecord.
func (c *Controller) diedClearingELRs() bool {
	select {
	case <-c.host.process.Exited():
		return strings.Contains(c.host.process.Log(), "maybeReplayClearElrRecord")
	case <-time.After(5 * time.Second):
		return false
	}
}

// expireFencedSessions waits out the sessions that a new controller of 4.0 gives even to
// fenced brokers. Until then they cannot register, and then they are fenced once more.
func (p *Played) expireFencedSessions(ctx context.Context) error {
	before := p.Log.Partitions()
	fencings := maps.Clone(p.Log.fencings)
	for _, b := range p.brokers {
		if b.live || p.Log.fencings[b.id] > fencings[b.id] {
			continue
		}
		if err := p.expireSession(ctx, b); err != nil {
			return err
		}
	}
	isFenced := func(id model.BrokerID) bool { return p.Log.fenced[id] }
	if changesOnlySeatsOf(isFenced, before, p.Log.Partitions()) {
		p.lateExcuse = cmp.Or(p.lateExcuse, failoverFencesAgain)
	}
	return nil
}

// restart shuts the controller down and starts another on its data. The new one
// gets another port, as the old one is anybody's once it is closed.
func (c *Controller) restart(ctx context.Context, fromSnapshot bool) error {
	if fromSnapshot {
		if err := c.writeSnapshot(ctx); err != nil {
			return err
		}
	}
	c.client.close()
	if err := c.launch(ctx, "restart", c.Folder()); err != nil {
		return err
	}
	loaded, err := c.inspect(ctx, "loaded-snapshot")
	if err != nil {
		return err
	}
	if loaded != cmp.Or(c.snapshot, "0") {
		return fmt.Errorf("its last snapshot is at offset %s, and it started from offset %s", c.snapshot, loaded)
	}
	if fromSnapshot {
		clear(c.Log.stale) // the index of ELRs is built anew
	}
	return c.readMemory(ctx)
}

func (c *Controller) writeSnapshot(ctx context.Context) (err error) {
	c.snapshot, err = c.inspect(ctx, "write-snapshot")
	clear(c.Log.newTopics)
	c.Log.clearsDeletedTopic = false
	return err
}

// readMemory replaces the partitions that the Log has by those that the controller holds.
func (c *Controller) readMemory(ctx context.Context) error {
	records, err := c.inspect(ctx, "topics")
	if err != nil {
		return err
	}
	memory := newMetadataLog()
	for text := range strings.FieldsSeq(records) {
		record, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return err
		}
		if err := memory.replay(record); err != nil {
			return err
		}
	}
	c.Log.topics = memory.topics
	if explained := c.Log.noteRevived(memory.topicSettings); !explained && c.runs > 0 {
		return errors.New("it has a topic setting from an earlier run")
	}
	return nil
}

// inspect makes a request of Inspector.java.
func (c *Controller) inspect(ctx context.Context, verb string) (string, error) {
	if err := c.Extend(ctx, "Inspector", inspectorSource); err != nil {
		return "", err
	}
	return c.host.call(ctx, "inspect", "Inspector", c.Folder(), verb, strconv.FormatInt(c.Log.offset, 10))
}
