// Package pipe tests a controller in another process, written in any language.
//
// The child reads one scenario command a line, where "cluster elr=on|off" starts
// a new, empty cluster, and answers each with one line of JSON. The end of its
// input tells it to exit. See docs/your-controller.md for the protocol.
package pipe

import (
	"context"
	"fmt"
	"sync"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties"
)

// A Program is a controller that is started through sh -c. It is started once,
// and again only after it has crashed or hung. It holds one cluster at a time.
type Program struct {
	Command string

	mu       sync.Mutex // held for the life of a cluster
	child    *child
	answered bool // it has, at some time, printed a line
}

// Cluster is a [properties.Factory].
func (p *Program) Cluster(ctx context.Context, elr bool) (properties.Target, error) {
	p.mu.Lock()
	c := &cluster{Program: p}
	_, c.broken = p.exchange(ctx, scenario.FormatCluster(elr))
	if c.broken != nil && (!p.answered || ctx.Err() != nil) {
		p.mu.Unlock()
		return nil, c.broken
	}
	return c, nil
}

// Close ends the child and whatever it started.
func (p *Program) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.child != nil {
		p.child.dismiss()
		p.child = nil
	}
}

func (p *Program) exchange(ctx context.Context, line string) (out properties.Outcome, err error) {
	if p.child == nil {
		if p.child, err = start(p.Command); err != nil {
			return out, err
		}
	}
	reply, err := p.child.ask(ctx, line)
	if p.answered = p.answered || len(reply) > 0; err == nil {
		out, err = decode(reply)
	}
	if err != nil {
		err, p.child = p.child.condemn(err), nil
	}
	return out, err
}

type cluster struct {
	*Program
	broken error // from the cluster line; it is blamed on the first command
}

func (c *cluster) Apply(ctx context.Context, cmd model.Command) (properties.Outcome, error) {
	switch {
	case c.broken != nil:
		return properties.Outcome{}, c.broken
	case cmd.Verb == model.Given:
		return properties.Outcome{}, fmt.Errorf("%w: given is for the model only", properties.ErrUnsupported)
	}
	return c.exchange(ctx, scenario.FormatCommand(cmd))
}

func (c *cluster) Close() error {
	c.mu.Unlock()
	return nil
}
