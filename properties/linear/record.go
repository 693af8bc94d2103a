package linear

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

// callsPerHistory is shared out among the clients.
const callsPerHistory = 28

var (
	errNoAnswer = errors.New("no answer in time")
	errPanic    = errors.New("the target panicked")
)

// A workload is what to send. A command with no verb is a read.
type workload struct {
	elr     bool
	setUp   []model.Command
	clients [][]model.Command
}

// newWorkload aims everyone at the same few partitions. Each broker is killed or
// joined by one client only, so that no command can be NOT_APPLICABLE.
func newWorkload(random *rand.Rand, clients int) workload {
	w := workload{elr: random.IntN(2) == 0, clients: make([][]model.Command, clients)}
	const founders = 4
	row := func(size int) (ids model.IDs) {
		for _, i := range random.Perm(founders + random.IntN(2))[:size] {
			ids = append(ids, model.BrokerID(i+1))
		}
		return ids
	}
	for id := range model.BrokerID(founders) {
		w.setUp = append(w.setUp, model.Command{Verb: model.Join, Brokers: model.IDs{id + 1}})
	}
	w.setUp = append(w.setUp, model.Command{Verb: model.Create, Topic: "t", Assignment: []model.IDs{{1, 2, 3}, {2, 3, 4}}, MinISR: 1 + random.IntN(2)})

	victims, newcomer := random.Perm(founders)[1:], model.BrokerID(founders)
	for i := range max(callsPerHistory, 2*clients) {
		var cmd model.Command
		switch kind := random.IntN(12); {
		case kind < 3 && len(victims) > 0:
			cmd, victims = model.Command{Verb: model.Kill, Broker: model.BrokerID(victims[0] + 1)}, victims[1:]
		case kind == 3 && newcomer < founders+2:
			newcomer++
			cmd = model.Command{Verb: model.Join, Brokers: model.IDs{newcomer}}
		case kind == 4:
			cmd = model.Command{Verb: model.Create, Topic: []string{"u", "v"}[random.IntN(2)], Assignment: []model.IDs{row(2)}}
		case kind == 5:
			cmd = model.Command{Verb: model.Elect, Election: []model.Election{model.Preferred, model.Unclean}[random.IntN(2)]}
		case kind == 6:
			cmd = model.Command{Verb: model.Elect, Election: model.Preferred, Topic: "t", Partition: random.IntN(2)}
		case kind == 7 || kind == 8:
			cmd = model.Command{Verb: model.Reassign, Topic: "t", Partition: random.IntN(2), Brokers: row(3)}
		}
		w.clients[i%clients] = append(w.clients[i%clients], cmd)
	}
	return w
}

// A recorder makes the calls of one history.
type recorder struct {
	target  Target
	timeout time.Duration
	began   time.Time

	mu      sync.Mutex
	history History
}

func record(ctx context.Context, factory Factory, w workload, timeout time.Duration) (*History, error) {
	target, err := factory(ctx, w.elr)
	if err != nil {
		return nil, fmt.Errorf("the target did not start: %w", err)
	}
	defer closeTarget(target) //nolint:errcheck // the history stands whether or not it closes well
	r := &recorder{target: target, timeout: timeout, began: time.Now(), history: History{elr: w.elr}}
	if err := r.client(ctx, 0, w.setUp); err != nil {
		return nil, fmt.Errorf("setting up the cluster: %w", err)
	}
	var wg sync.WaitGroup
	start := make(chan struct{})
	errs := make([]error, len(w.clients))
	for id, commands := range w.clients {
		wg.Go(func() {
			<-start
			errs[id] = r.client(ctx, id+1, commands)
		})
	}
	close(start)
	wg.Wait()
	// Any other error only leaves a call open.
	if err := errors.Join(errs...); errors.Is(err, errPanic) {
		return nil, err
	}
	if err := r.client(ctx, 0, []model.Command{{}}); err != nil {
		return nil, fmt.Errorf("the last read: %w", err)
	}
	return &r.history, nil
}

// client stops at a call whose outcome is unknown, as that call is still under way.
func (r *recorder) client(ctx context.Context, id int, commands []model.Command) error {
	for _, cmd := range commands {
		c := call{Client: id, Command: read, Start: int64(time.Since(r.began))}
		if cmd.Verb != "" {
			c.Command = scenario.FormatCommand(cmd)
		}
		answered, err := r.send(ctx, c, cmd)
		if err == nil {
			if err = answered.interpret(); err == nil {
				c = answered
			}
		}
		if err != nil {
			c.cmd = cmd
		}
		r.mu.Lock()
		r.history.calls = append(r.history.calls, c)
		r.mu.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

// send gives up on time even if the target does not.
func (r *recorder) send(ctx context.Context, c call, cmd model.Command) (call, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, errNoAnswer)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				done <- fmt.Errorf("%w: %v", errPanic, p)
			}
		}()
		done <- c.perform(ctx, r, cmd)
	}()
	select {
	case err := <-done:
		return c, err
	case <-ctx.Done():
		return call{}, context.Cause(ctx)
	}
}

func (c *call) perform(ctx context.Context, r *recorder, cmd model.Command) (err error) {
	defer func() { c.End = new(int64(time.Since(r.began))) }()
	if cmd.Verb != "" {
		c.Error, err = r.target.Do(ctx, cmd)
		return err
	}
	out, err := r.target.Read(ctx)
	for _, p := range out.Partitions {
		c.Saw = append(c.Saw, p.Name()+" "+scenario.FormatFields(&p, model.AllFields&^out.Omits))
	}
	return err
}
