package properties

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
)

// attempts is how often a spoiled run is tried in all.
const attempts = 5

var errHung = errors.New("the target hung")

// A script drives one run by calling e.do.
type script struct {
	elr       bool
	drive     func(e *execution)
	strict    bool // a declined command ends the run
	trustPins bool // placement rules pass over pinned commands
}

// An execution is one run on one new cluster.
type execution struct {
	script
	Trace
	suite *suite
	ctx   context.Context

	target   Target
	seen     model.Cluster
	commands []model.Command
	step     invariants.Step
	tally    tally
	ranAhead bool  // replicas have synced unasked
	ended    bool  // nothing is wrong, but the cluster can do no more
	err      error // why the run has no verdict

	// The run holds mu except while it calls the target, so that the watchdog
	// can take the run over from a call that never returns.
	mu        sync.Mutex
	calling   time.Time
	pending   model.Command
	abandoned bool
	reported  bool // the watchdog has handed the run on, so it must not change
}

func (e *execution) over() bool { return e.Failure != nil || e.err != nil || e.ended }

// execute makes a run, and makes it again if it is spoiled.
func (s *suite) execute(ctx context.Context, sc script) *execution {
	for spoiled := 0; ; spoiled++ {
		e := &execution{script: sc, suite: s, seen: model.Cluster{ELR: sc.elr}, tally: s.newTally()}
		e.tally.spoiled = spoiled
		e.watch(ctx)
		if !errors.Is(e.err, ErrSpoiled) || spoiled+1 == attempts || ctx.Err() != nil {
			return e
		}
	}
}

// watch runs the script, and gives up on it if the target hangs or ctx ends.
func (e *execution) watch(parent context.Context) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	e.ctx = ctx
	done := make(chan struct{})
	go e.run(done)

	tick := time.NewTicker(max(time.Millisecond, min(e.suite.StepTimeout/8, 100*time.Millisecond)))
	defer tick.Stop()
	for {
		select {
		case <-done:
			return
		case <-tick.C:
		}
		if e.abandon(parent) {
			break
		}
	}
	// A target that heeds its context gets a moment to say its last words and clean up.
	cancel()
	select {
	case <-done:
	case <-time.After(min(e.suite.StepTimeout, 2*time.Second)):
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.reported = true
}

func (e *execution) abandon(parent context.Context) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.calling.IsZero():
		return false
	case parent.Err() != nil:
		e.err = parent.Err()
	case time.Since(e.calling) > e.suite.StepTimeout:
		e.err = fmt.Errorf("%w: no answer in %s", errHung, e.suite.StepTimeout)
	default:
		return false
	}
	if e.pending.Verb != "" {
		e.Frames = append(e.Frames, Frame{Command: e.pending, Cluster: e.seen})
	}
	e.abandoned = true
	return true
}

func (e *execution) run(done chan<- struct{}) {
	defer close(done)
	e.mu.Lock()
	defer e.mu.Unlock()
	var target Target
	defer func() {
		if closer, ok := target.(io.Closer); ok {
			e.pending = model.Command{}
			_ = e.call(closer.Close) // the verdict stands whether or not it closes well
		}
	}()

	if err := e.call(func() (err error) { target, err = e.suite.factory(e.ctx, e.elr); return err }); err != nil {
		target, e.err = nil, fmt.Errorf("the target did not start: %w", err)
		return
	}
	e.target = target
	e.drive(e)
}

func (e *execution) apply(cmd model.Command) (out Outcome, err error) {
	if err := e.ctx.Err(); err != nil {
		return out, err
	}
	e.pending = cmd
	err = e.call(func() (err error) { out, err = e.target.Apply(e.ctx, cmd); return err })
	return out, err
}

// call runs the target's code. It turns a panic into an error, and does not
// return into a run that was abandoned meanwhile.
func (e *execution) call(f func() error) (err error) {
	wasAbandoned, returned := e.abandoned, false
	e.calling = time.Now()
	e.mu.Unlock()
	defer func() {
		if p := recover(); p != nil {
			err, returned = fmt.Errorf("panic: %v (at %s)", p, panicSite()), true
		}
		e.mu.Lock()
		e.calling = time.Time{}
		switch {
		case e.abandoned && !wasAbandoned:
			if !e.reported && err != nil && errors.Is(e.err, errHung) && !errors.Is(err, context.Canceled) {
				e.err = fmt.Errorf("%w: %s", e.err, err.Error())
			}
			runtime.Goexit()
		case !returned && !e.abandoned:
			e.err = errors.New("the target ended its goroutine, as t.Fatal does; return an error instead")
		}
	}()
	err, returned = f(), true
	return err
}

// panicSite names the innermost function outside the runtime, from a deferred call.
func panicSite() string {
	pcs := make([]uintptr, 16)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)])
	for {
		frame, more := frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") || !more {
			return fmt.Sprintf("%s:%d", frame.File[strings.LastIndexByte(frame.File, '/')+1:], frame.Line)
		}
	}
}
