package kraft

import (
	"context"
	"errors"
	"time"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties/kafka/internal/admin"
)

// LongSession is so long that no ordinary stall ends one. Such sessions end
// because the controller's clock is put forward.
const LongSession = 100 * time.Second

// FencedBrokersKeepSessions reports whether a session goes on after a controlled
// shutdown, so that the broker is fenced once more when it lapses.
func (c *Controller) FencedBrokersKeepSessions() bool { return !c.release.Before("4.0") }

// ExpireSession lets the [LongSession] of a silent broker expire. The clock moves on in
// strides shorter than a session. After each, keepAlive must have every other live
// broker send a heartbeat. observe must refresh the log.
func (c *Controller) ExpireSession(ctx context.Context, id model.BrokerID, keepAlive, observe func(context.Context) error) error {
	fencings := c.Log.fencings[id]
	for stride := range 20 {
		if err := c.advanceClock(ctx, LongSession*6/10); err != nil {
			return err
		}
		if err := keepAlive(ctx); err != nil {
			return err
		}
		if stride == 0 {
			continue // one stride is too short to end a session
		}
		if err := flush(ctx, c.client); err != nil {
			return err
		}
		if err := observe(ctx); err != nil || c.Log.fencings[id] > fencings {
			return admin.Spoiled(err)
		}
	}
	return errors.New("a session did not lapse")
}
