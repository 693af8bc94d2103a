package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties"
)

// A controller is replaced after this many runs, to bound its log.
const maxRunsPerController = 500

// played is a real controller whose brokers are played from Go.
type played struct {
	*controller
	bed     *Bed
	brokers []*playedBroker
	tainted bool // the controller is no good for another run
}

func (p *played) Apply(ctx context.Context, cmd model.Command) (out properties.Outcome, err error) {
	excuse := p.log.excuses(cmd)
	if out.Refusal, err = asRefusal(p.carryOut(ctx, cmd)); err == nil && out.Refusal != model.UnknownServerError {
		err = spoiled(p.observe(ctx))
	}
	p.tainted = p.tainted || out.Refusal == model.UnknownServerError || errors.Is(err, properties.ErrSpoiled)
	out.Partitions, out.Excuse = p.log.partitions(), excuse(out.Refusal)
	return out, err
}

func (p *played) carryOut(ctx context.Context, cmd model.Command) error {
	if cmd.Verb == model.Join {
		return p.join(ctx, cmd.Brokers[0], cmd.Rack)
	}
	b := p.broker(cmd.Broker)
	switch cmd.Verb {
	case model.Kill, model.Isolate:
		return p.lapse(ctx, b)
	case model.Stop:
		return p.shutDown(ctx, b)
	case model.Restart:
		return p.boot(ctx, b)
	case model.Heal:
		return p.unfence(ctx, b)
	case model.Sync, model.Lag:
		return p.alterISRs(ctx, cmd)
	case model.Unregister:
		p.brokers = slices.DeleteFunc(p.brokers, func(other *playedBroker) bool { return other == b })
	}
	return administer(ctx, p.wire, unpinHopeless(cmd, len(p.brokers), len(p.live())))
}

// observe reads the log, and notices a session that lapsed unasked.
func (p *played) observe(ctx context.Context) error {
	if err := p.log.refresh(ctx); err != nil {
		return err
	}
	for _, b := range p.live() {
		if p.log.fencings[b.id] != b.fencings {
			return fmt.Errorf("the session of broker %d lapsed, as the machine stalled", b.id)
		}
	}
	return nil
}

// Close empties the controller for the next run, or has it replaced.
func (p *played) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if p.runs++; p.tainted || len(p.log.stale) > 0 || p.runs >= maxRunsPerController || p.empty(ctx) != nil {
		p.stop()
	} else {
		p.bed.giveBack(p.controller)
	}
	return nil
}

func (p *played) empty(ctx context.Context) error {
	err := p.log.refresh(ctx)
	for _, t := range p.log.topics {
		err = errors.Join(err, deleteTopic(ctx, p.wire, t.name))
	}
	for _, b := range p.brokers {
		err = errors.Join(err, administer(ctx, p.wire, model.Command{Verb: model.Unregister, Broker: b.id}))
	}
	return errors.Join(err, p.log.refresh(ctx))
}
