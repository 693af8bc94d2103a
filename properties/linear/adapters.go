package linear

import (
	"context"
	"io"
	"sync"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties"
)

// Sequential lets the rest of the suite test a concurrent target, with one client.
func Sequential(factory Factory) properties.Factory {
	return func(ctx context.Context, elr bool) (properties.Target, error) {
		target, err := factory(ctx, elr)
		return sequential{target}, err
	}
}

type sequential struct{ Target }

func (s sequential) Apply(ctx context.Context, cmd model.Command) (properties.Outcome, error) {
	refusal, err := s.Do(ctx, cmd)
	if err != nil {
		return properties.Outcome{}, err
	}
	out, err := s.Read(ctx)
	out.Refusal = refusal
	return out, err
}

func (s sequential) Close() error { return closeTarget(s.Target) }

// Locked puts a sequential target behind a mutex. That cannot race, so it is
// only a control: it shows what the checker makes of the target's answers.
func Locked(factory properties.Factory) Factory {
	return func(ctx context.Context, elr bool) (Target, error) {
		target, err := factory(ctx, elr)
		return &locked{target: target}, err
	}
}

type locked struct {
	mu     sync.Mutex
	target properties.Target
	last   properties.Outcome
}

func (l *locked) Do(ctx context.Context, cmd model.Command) (model.Refusal, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	pause() // so that callers queue up
	out, err := l.target.Apply(ctx, cmd)
	if err == nil {
		l.last = out
	}
	return out.Refusal, err
}

func (l *locked) Read(context.Context) (properties.Outcome, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last, nil
}

func (l *locked) Close() error { return closeTarget(l.target) }

func closeTarget(target any) error {
	if closer, ok := target.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
