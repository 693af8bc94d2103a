package properties

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties/internal/guard"
	"github.com/leadercheck/leadercheck/properties/internal/judge"
)

const (
	// attempts is how often a spoiled run is tried in all.
	attempts = 5

	theTarget = "the target"
)

// A script drives one run by calling e.do.
type script struct {
	elr       bool
	drive     func(e *execution)
	strict    bool // a declined command ends the run
	trustPins bool // placement rules pass over pinned commands
	records   bool // reads matter from the first step
}

// An execution is one run on one new cluster.
type execution struct {
	script
	heldTo  model.Release
	run     *judge.Run
	frames  []Frame
	failure *Failure
	err     error // why the run has no verdict

	ctx      context.Context
	watchdog *guard.Watchdog
	target   Target
	sent     model.Command // the last command given to the target
	pending  bool          // it is not yet judged
}

func (e *execution) wentWrong() bool { return e.failure != nil || e.err != nil }

func (e *execution) over() bool { return e.wentWrong() || e.run.Faulted }

// execute makes a run, and makes it again if it is spoiled.
func (s *suite) execute(ctx context.Context, sc script) *execution {
	for attempt := 1; ; attempt++ {
		e := s.executeOnce(ctx, sc)
		e.run.Counts.Spoiled = attempt - 1
		if !errors.Is(e.err, ErrSpoiled) || attempt == attempts || ctx.Err() != nil {
			return e
		}
	}
}

// executeOnce runs the script, and gives up on it if the user's code hangs or ctx ends.
func (s *suite) executeOnce(ctx context.Context, sc script) *execution {
	sc.elr = sc.elr && s.Release.HasELR() // a run that draws either mode gets the one that there is
	e := &execution{script: sc, heldTo: s.Release}
	err := guard.Watch(ctx, s.StepTimeout, func(ctx context.Context, watchdog *guard.Watchdog) {
		e.ctx = ctx
		e.watchdog = watchdog
		e.run = s.book.NewRun(model.Cluster{ELR: sc.elr, Release: s.Release}, judge.Conditions{
			TrustPins: sc.trustPins, Records: sc.records, Watchdog: watchdog,
			EndsAtFormerReplica: s.Profile.Has(model.Produce) || s.book.Has(invariants.CommittedRecordsSurvive),
		})
		e.driveNewTarget(s.factory)
	})
	if err != nil {
		e.err = err
		if e.pending {
			e.frames = append(e.frames, Frame{Command: e.sent, Cluster: e.run.Seen})
		}
	}
	return e
}

func (e *execution) driveNewTarget(factory Factory) {
	var target Target
	started := true
	defer func() {
		if closer, ok := target.(io.Closer); ok && started {
			_ = e.watchdog.Call(theTarget, closer.Close) // the verdict stands whether or not it closes well
		}
	}()
	err := e.watchdog.Call(theTarget, func() (err error) {
		target, err = factory(context.WithValue(e.ctx, releaseKey{}, e.heldTo), e.elr)
		started = err == nil
		return err
	})
	if err != nil {
		e.err = fmt.Errorf("the target did not start: %w", err)
		return
	}
	e.target = target
	e.drive(e)
}
