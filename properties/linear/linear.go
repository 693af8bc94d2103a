// Package linear checks that a controller stays correct when several clients
// use it at once. It records concurrent histories, and porcupine judges whether
// each has an order, true to real time, in which the model gives the same answers.
package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties"
	"github.com/leadercheck/leadercheck/properties/internal/guard"
)

// MaxClients bounds the width of a history. Proving that no order fits takes
// time that grows exponentially with it, so many narrow histories find more.
const MaxClients = 16

const (
	defaultClients      = 4
	defaultRuns         = 200
	defaultJudgeTimeout = 30 * time.Second
	defaultStartTimeout = 5 * time.Minute
)

// A Target is one cluster that takes calls from several goroutines. If it is
// also an [io.Closer], it is closed when its history ends.
//
// Do is sent join, kill, create with an assignment, elect and reassign.
//
// A call whose answer was lost returns a timeout, such as an error that wraps
// [context.DeadlineExceeded]. Its outcome is unknown: it may yet take effect.
// [properties.ErrUnsupported] declines a call, and [properties.ErrSpoiled] has the
// history recorded again. Any other error, a panic or a hang fails target-responds.
type Target interface {
	Do(ctx context.Context, cmd model.Command) (model.Refusal, error)

	// Read reports the partitions, in a copy that the target will not change.
	Read(ctx context.Context) (properties.Outcome, error)
}

// A Factory returns a new, empty cluster.
type Factory func(ctx context.Context, elr bool) (Target, error)

// Options tune a check. The zero value records 200 histories of 4 clients.
type Options struct {
	Clients int
	Runs    int           // with Time too, running out of time is inconclusive
	Time    time.Duration // alone, it runs until then
	Seed    uint64        // fixes the commands, not their timing

	CallTimeout  time.Duration // after which the target has hung; if zero, 10 s for a call and 5 min to start
	JudgeTimeout time.Duration // for one history, 30 s if zero; reducing gets as long again, up to 5 s

	OutDir   string // if set, each history is saved there, in a new file, before it is judged
	Progress func(histories, calls int)
}

// A Result is a verdict and the evidence for it.
type Result struct {
	Verdict properties.Verdict
	Reason  string
	Rule    string // the one broken: linearizable or target-responds

	Histories  int
	Calls      int
	Overlapped int // calls that began while another was under way
	Open       int // calls with an unknown outcome

	Spoiled int          // histories that were recorded again
	Omitted model.Fields // values that some read left out, and so were not compared there

	History  *History // the one that failed or could not be judged
	Path     string   // where it is saved
	Timeline string   // porcupine's picture of the failure, beside it
	Reduced  *Reduced // the few calls that make it illegal; nil if no shorter history was found

	declined *[]model.Verb // a pointer, so that a Result stays comparable
}

// Reduced is an illegal history cut down to show one wrong answer. Whatever the
// model allowed in place of that answer in the whole history, it allows here too.
type Reduced struct {
	History  *History
	Calls    []string // those after the set-up, each as a line for people to read
	Path     string   // where it is saved
	Timeline string
}

// Declined counts the commands that the target declined, which no history holds.
func (r *Result) Declined() map[model.Verb]int {
	counts := map[model.Verb]int{}
	if r.declined != nil {
		for _, verb := range *r.declined {
			counts[verb]++
		}
	}
	return counts
}

// Check records and judges histories until one fails. The error is for options
// that make no sense, or a folder that cannot be written. If only the timeline or
// the reduction of a failure could not be written, the result comes with the error.
func Check(ctx context.Context, factory Factory, o Options) (*Result, error) {
	o.Clients = cmp.Or(o.Clients, defaultClients)
	if o.Runs == 0 && o.Time == 0 {
		o.Runs = defaultRuns
	}
	if o.Clients < 2 || o.Clients > MaxClients || o.Runs < 0 {
		return nil, fmt.Errorf("there must be from 2 to %d clients, and some runs", MaxClients)
	}
	c := &checker{options: o}
	deadline := time.Now().Add(o.Time)
	answeredCommands, kills := 0, 0
	for n := 0; (o.Runs == 0 || n < o.Runs) && (o.Time == 0 || time.Now().Before(deadline)); n++ {
		h := c.recordHistory(ctx, factory, n)
		if h == nil {
			break
		}
		answeredCommands += h.answeredClientCommands()
		kills += h.count(model.Kill)
		path, err := h.save(o.OutDir, fmt.Sprintf("history-%d-%d", o.Seed, n))
		if err != nil {
			return nil, err
		}
		if err := c.judge(ctx, h, path); err != nil || c.evidence.Settled() {
			return c.conclude(), err
		}
		if o.Progress != nil {
			o.Progress(c.result.Histories, c.result.Calls)
		}
	}
	if c.result.Histories < o.Runs {
		c.evidence.Doubt("time ran out after %d of %d histories", c.result.Histories, o.Runs)
	}
	if c.result.Histories > 0 {
		c.evidence.Require(answeredCommands, "every command of the clients was declined or left open")
	}
	if slices.Contains(c.declined, model.Kill) {
		c.evidence.Require(kills, "the target declined every kill, so no history had a failover")
	}
	return c.conclude(), nil
}

// recordHistory returns history number n, or nil once the evidence says why there is none.
func (c *checker) recordHistory(ctx context.Context, factory Factory, n int) *History {
	const attempts = 3
	w := newWorkload(c.options.Seed, n, c.options.Clients)
	for attempt := 1; ; attempt++ {
		r := &recorder{timeout: c.options.CallTimeout, history: History{elr: w.elr}}
		err := r.record(ctx, factory, w)
		switch {
		case ctx.Err() != nil:
			c.evidence.Doubt("interrupted after %d histories, all linearizable", n)
			return nil
		case n == 0 && len(r.history.calls) == 1 && errors.Is(r.crash, guard.ErrHung):
			c.evidence.Doubt("the target never answered, so it may not have started: %v", r.crash)
			return nil
		case r.crash != nil || err == nil:
			c.declined = append(c.declined, r.declined...)
			return &r.history
		case !errors.Is(err, properties.ErrSpoiled) || attempt == attempts:
			c.evidence.Doubt("%v", err)
			return nil
		}
		c.result.Spoiled++
	}
}

// Judge judges a saved history, which needs the same evidence to pass as a
// fresh one. Timelines and the reduced history go into o.OutDir, if that is set.
func Judge(path string, o Options) (*Result, error) {
	return JudgeContext(context.Background(), path, o)
}

// JudgeContext is [Judge], but stops as inconclusive when ctx ends.
func JudgeContext(ctx context.Context, path string, o Options) (*Result, error) {
	h, err := load(path)
	if err != nil {
		return nil, err
	}
	c := &checker{options: o}
	err = c.judge(ctx, h, path)
	return c.conclude(), err
}
