// Package linear checks that a controller stays correct when several clients
// use it at once. It records concurrent histories, and porcupine judges whether
// each has an order, true to real time, in which the model gives the same answers.
package linear

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties"
)

// MaxClients bounds the width of a history. Proving that no order fits takes
// time that grows exponentially with it, so many narrow histories find more.
const MaxClients = 16

// A Target is one cluster that takes calls from several goroutines. If it is
// also an [io.Closer], it is closed when its history ends.
//
// Do is sent join, kill, create with an assignment, elect, reassign and cancel.
// A call that returns an error has an unknown outcome: it may yet take effect.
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

	CallTimeout  time.Duration // after which a call stays open; 10 s if zero
	JudgeTimeout time.Duration // for one history; 30 s if zero

	OutDir   string // if set, each history is saved there before it is judged
	Progress func(histories, calls int)
}

// A Result is a verdict and the evidence for it.
type Result struct {
	Verdict properties.Verdict
	Reason  string

	Histories  int
	Calls      int
	Overlapped int // calls that began while another was under way
	Open       int // calls with an unknown outcome

	History  *History // the one that failed or could not be judged
	Path     string   // where it is saved
	Timeline string   // porcupine's picture of the failure, beside it
}

// Check records and judges histories until one fails. The error is for options
// that make no sense, or a folder that cannot be written.
func Check(ctx context.Context, factory Factory, o Options) (*Result, error) {
	o.Clients, o.CallTimeout = cmp.Or(o.Clients, 4), cmp.Or(o.CallTimeout, 10*time.Second)
	if o.Runs == 0 && o.Time == 0 {
		o.Runs = 200
	}
	if o.Clients < 2 || o.Clients > MaxClients || o.Runs < 0 {
		return nil, fmt.Errorf("there must be from 2 to %d clients, and some runs", MaxClients)
	}
	r, deadline := &Result{Verdict: properties.Pass}, time.Now().Add(o.Time)
	for n := 0; (o.Runs == 0 || n < o.Runs) && (o.Time == 0 || time.Now().Before(deadline)); n++ {
		h, err := record(ctx, factory, newWorkload(rand.New(rand.NewPCG(o.Seed, uint64(n))), o.Clients), o.CallTimeout)
		if ctx.Err() != nil {
			return r.doubt("interrupted after %d histories, all linearizable", n), nil //nolint:nilerr // it is a verdict
		}
		if err != nil {
			return r.doubt("%v", err), nil
		}
		path := ""
		if o.OutDir != "" {
			path = filepath.Join(o.OutDir, fmt.Sprintf("history-%d-%d.json", o.Seed, n))
			if err := h.save(path); err != nil {
				return nil, err
			}
		}
		if err := r.judge(h, path, o); err != nil || r.Verdict != properties.Pass {
			return r, err
		}
		if o.Progress != nil {
			o.Progress(r.Histories, r.Calls)
		}
	}
	switch {
	case r.Histories < o.Runs:
		r.doubt("time ran out after %d of %d histories", r.Histories, o.Runs)
	case r.Overlapped == 0:
		r.doubt("no two calls overlapped, so nothing concurrent was checked")
	}
	return r, nil
}

// Judge judges a saved history. A timeline goes into o.OutDir, if that is set.
func Judge(path string, o Options) (*Result, error) {
	h, err := load(path)
	if err != nil {
		return nil, err
	}
	r := &Result{Verdict: properties.Pass}
	return r, r.judge(h, path, o)
}

func (r *Result) doubt(format string, args ...any) *Result {
	r.Verdict, r.Reason = properties.Inconclusive, fmt.Sprintf(format, args...)
	return r
}
