package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties"
	"github.com/leadercheck/leadercheck/properties/internal/guard"
)

// setUpClient makes the calls before and after those of the other clients.
const setUpClient = 0

var errCatchesUp = errors.New("the target's replicas catch up by themselves, which a history cannot show")

// A recorder makes the calls of one history.
type recorder struct {
	timeout time.Duration // as in Options
	target  Target
	began   time.Time

	mu       sync.Mutex
	history  History
	declined []model.Verb
	crash    error // the first; the history holds it too
}

// record runs a workload on a new cluster. After an error, the history is fit to
// judge only if it holds a crash.
func (r *recorder) record(ctx context.Context, factory Factory, w workload) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	startTimeout := cmp.Or(r.timeout, defaultStartTimeout)
	// The target may keep its context, so it gets one that lasts as long as the history.
	r.target, err = guarded(ctx, startTimeout, func(context.Context) (Target, error) { return factory(ctx, w.elr) })
	if err != nil {
		return fmt.Errorf("the target did not start: %w", err)
	}
	defer func() { err = cmp.Or(err, r.close(ctx, startTimeout)) }()

	r.began = time.Now()
	for _, cmd := range w.setUp {
		if err := r.call(ctx, setUpClient, cmd); err != nil {
			return fmt.Errorf("setting up the cluster: %w", err)
		}
	}
	if err := r.runClients(ctx, w.clients); err != nil {
		return err
	}
	if err := r.call(ctx, setUpClient, model.Command{}); err != nil {
		return fmt.Errorf("the last read: %w", err)
	}
	return nil
}

// close returns an error only if the target panics or hangs.
func (r *recorder) close(ctx context.Context, timeout time.Duration) error {
	_, err := guarded(context.WithoutCancel(ctx), timeout, func(context.Context) (any, error) {
		_ = closeTarget(r.target) // the history stands whether or not it closes well
		return nil, nil
	})
	if err != nil {
		return fmt.Errorf("closing the target: %w", err)
	}
	return nil
}

func (r *recorder) runClients(ctx context.Context, clients [][]model.Command) error {
	var wg sync.WaitGroup
	start := make(chan struct{})
	errs := make([]error, len(clients))
	for i, commands := range clients {
		wg.Go(func() {
			<-start
			errs[i] = r.runClient(ctx, i+1, commands)
		})
	}
	close(start)
	wg.Wait()
	return cmp.Or(errs...)
}

func (r *recorder) runClient(ctx context.Context, client int, commands []model.Command) error {
	for _, cmd := range commands {
		err := r.call(ctx, client, cmd)
		switch {
		case err == nil, errors.Is(err, properties.ErrUnsupported):
		case isLostAnswer(err):
			return nil // the call is still under way, so this client can make no other
		default:
			return err
		}
	}
	return nil
}

// call makes one call, which is a read if cmd has no verb, and records what came of it.
func (r *recorder) call(ctx context.Context, client int, cmd model.Command) error {
	sent := call{Client: client, Command: read, cmd: cmd}
	if cmd.Verb != "" {
		sent.Command = scenario.FormatCommand(cmd)
	}
	sent.Start = int64(time.Since(r.began))
	request := sent // a hung call keeps this copy
	answered, err := guarded(ctx, cmp.Or(r.timeout, guard.DefaultTimeout), func(ctx context.Context) (call, error) {
		return r.send(ctx, request)
	})

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err == nil:
		r.history.calls = append(r.history.calls, answered)
	case errors.Is(err, properties.ErrUnsupported):
		r.declined = append(r.declined, cmp.Or(cmd.Verb, read))
	case isLostAnswer(err), errors.Is(err, properties.ErrSpoiled), errors.Is(err, errCatchesUp):
		r.history.calls = append(r.history.calls, sent)
	default:
		if r.crash == nil {
			r.crash = err
			sent.Crash = cmp.Or(err.Error(), "an error with no text")
		}
		r.history.calls = append(r.history.calls, sent)
	}
	return err
}

// send returns c with the target's answer.
func (r *recorder) send(ctx context.Context, c call) (_ call, err error) {
	var out properties.Outcome
	if c.Command == read {
		out, err = r.target.Read(ctx)
	} else {
		c.Error, err = r.target.Do(ctx, c.cmd)
	}
	c.End = new(int64(time.Since(r.began)))
	switch {
	case err != nil:
		return c, err
	case out.CaughtUp:
		return c, errCatchesUp
	case out.OmitsByRow != nil && len(out.OmitsByRow) != len(out.Partitions):
		return c, fmt.Errorf("OmitsByRow has %d entries for %d partitions", len(out.OmitsByRow), len(out.Partitions))
	}
	c.Saw = formatRows(out)
	err = c.interpret()
	return c, err
}

func formatRows(out properties.Outcome) (rows []string) {
	const required = model.Leader | model.Replicas | model.ISR
	for i, p := range out.Partitions {
		omits := out.Omits
		if out.OmitsByRow != nil {
			omits |= out.OmitsByRow[i]
		}
		rows = append(rows, p.Name()+" "+scenario.FormatFields(&p, model.AllFields&^omits|required))
	}
	return rows
}

// isLostAnswer reports whether the target itself gave up waiting for an answer.
func isLostAnswer(err error) bool {
	var timeout interface{ Timeout() bool }
	return errors.As(err, &timeout) && timeout.Timeout() && !errors.Is(err, guard.ErrHung)
}

// guarded calls the target's code. A panic or a hang there comes back as an error.
func guarded[T any](ctx context.Context, timeout time.Duration, f func(context.Context) (T, error)) (none T, _ error) {
	var value T
	var err error
	abandoned := guard.Watch(ctx, timeout, func(ctx context.Context, w *guard.Watchdog) {
		err = w.Call("the target", func() (err error) {
			value, err = f(ctx)
			return err
		})
	})
	if abandoned != nil {
		return none, abandoned
	}
	return value, err
}
