// Package kafka makes real Apache Kafka a target, and reads live clusters.
//
// A [Bed] starts and owns every process that it sends a command to. They listen
// on free loopback ports and end with it, however the suite itself ends. It needs
// a Unix system and a JDK of version 17 or later.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/leadercheck/leadercheck/properties"
)

// DefaultRelease is the release that the model describes.
const DefaultRelease = "4.3.1"

// Config says which Kafka to run.
type Config struct {
	// Release is a version from 4.0.0 on. Empty means whatever is in Home, or
	// else DefaultRelease.
	Release string

	// Home is an unpacked distribution. If it is empty, Maven resolves the
	// release's jars into the user's cache folder, once.
	Home string

	Log io.Writer // for a line of progress before a download; may be nil
}

// A Bed is a test bed: one release of Kafka, and the processes run from it.
type Bed struct {
	install
	yard *yard

	mu   sync.Mutex
	host *host
	idle []*controller
}

// Open finds Java and Kafka, and starts the JVM that will hold the controllers.
// Close the Bed to end its processes and delete their data.
func Open(ctx context.Context, c Config) (*Bed, error) {
	found, err := locate(ctx, c)
	if err != nil {
		return nil, err
	}
	y, err := newYard()
	if err != nil {
		return nil, err
	}
	b := &Bed{install: found, yard: y}
	if _, err := b.liveHost(ctx); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Release returns the version of Kafka in use.
func (b *Bed) Release() string { return b.release }

// Close ends every process of the Bed and deletes their data.
func (b *Bed) Close() { b.yard.close() }

// Controller is a [properties.Factory] for a real KRaft controller whose brokers
// are played from Go. It does every command, and is safe to run in parallel.
func (b *Bed) Controller(ctx context.Context, elr bool) (properties.Target, error) {
	c, err := b.lease(ctx, elr)
	if err != nil {
		return nil, err
	}
	return &played{controller: c, bed: b}, nil
}

// lease takes an idle controller, or starts one.
func (b *Bed) lease(ctx context.Context, elr bool) (*controller, error) {
	b.mu.Lock()
	for i, c := range b.idle {
		if c.elr == elr && c.host.alive() {
			b.idle = append(b.idle[:i], b.idle[i+1:]...)
			b.mu.Unlock()
			return c, nil
		}
	}
	b.mu.Unlock()
	return b.startController(ctx, elr, playedSession)
}

func (b *Bed) giveBack(c *controller) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle = append(b.idle, c)
}

// spoiled marks a fault of the test bed, so that the run is tried again.
func spoiled(err error) error {
	if err == nil || errors.Is(err, properties.ErrSpoiled) || errors.Is(err, properties.ErrUnsupported) {
		return err
	}
	return fmt.Errorf("%w: %w", properties.ErrSpoiled, err)
}

func unsupported(why string) error { return fmt.Errorf("%w: %s", properties.ErrUnsupported, why) }
