package kraft

import (
	"context"
	_ "embed"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	before := p.Log.Partitions()
	if err := p.restart(ctx, fromSnapshot); err != nil {
		// An error code in err did not answer the command, so it is no refusal.
		return admin.Spoiled(fmt.Errorf("restarting the controller: %s", err.Error()))
	}
	if fromSnapshot && !p.Log.settings.elr && forgetsOnlyELRs(before, p.Log.Partitions()) {
		p.lateExcuse = snapshotForgetsELR
	}
	return nil
}

// forgetsOnlyELRs reports whether after is before with every ELR and last known leader emptied.
func forgetsOnlyELRs(before, after []model.Partition) bool {
	return slices.EqualFunc(before, after, func(was, is model.Partition) bool {
		was.ELR, was.LastKnownELR = nil, nil
		return model.Compare(was, is) == 0 && was.Diff(&is) == 0
	})
}

// restart shuts the controller down and starts another on its data. The Log then
// holds the partitions that the new one has in memory.
func (c *Controller) restart(ctx context.Context, fromSnapshot bool) error {
	if err := c.Extend(ctx, "Inspector", inspectorSource); err != nil {
		return err
	}
	if !fromSnapshot {
		return c.relaunch(ctx)
	}
	written, err := c.inspect(ctx, "write-snapshot")
	if err != nil {
		return err
	}
	if err := c.relaunch(ctx); err != nil {
		return err
	}
	loaded, err := c.inspect(ctx, "loaded-snapshot")
	if err != nil {
		return err
	}
	if loaded != written {
		return fmt.Errorf("it wrote a snapshot at offset %s, and started from offset %s", written, loaded)
	}
	clear(c.Log.stale) // the index of ELRs is built anew
	return nil
}

// relaunch gives the new controller another port, as the old one is anybody's once it is closed.
func (c *Controller) relaunch(ctx context.Context) error {
	c.client.close()
	if err := c.launch(ctx, "restart", c.Folder()); err != nil {
		return err
	}
	records, err := c.inspect(ctx, "partitions")
	if err != nil {
		return err
	}
	clear(c.Log.topics)
	for text := range strings.FieldsSeq(records) {
		record, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return err
		}
		if err := c.Log.replay(record); err != nil {
			return err
		}
	}
	return nil
}

// inspect makes a request of Inspector.java.
func (c *Controller) inspect(ctx context.Context, verb string) (string, error) {
	return c.host.call(ctx, "inspect", "Inspector", c.Folder(), verb, strconv.FormatInt(c.Log.offset, 10))
}
