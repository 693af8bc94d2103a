package gen

import (
	"slices"

	"github.com/leadercheck/leadercheck/model"
)

// The bounds of a drawn cluster.
const (
	maxBroker     = 9
	maxPartitions = 12 // in a topic

	// An op whose C is this or more strays: it asks for something that may be refused.
	strayFrom = 232
)

var topics = []string{"t", "u", "v"}

// resolve makes op a command for c. It reports false if there is nothing for
// the op to do, such as a restart while every broker is up.
func (p Plan) resolve(c *model.Cluster, op Op) (cmd model.Command, ok bool) {
	if !p.Profile.Has(op.Verb) {
		return cmd, false
	}
	r := resolver{Plan: &p, c: c, a: int(op.A), b: int(op.B), n: int(op.C), strays: op.C >= strayFrom}
	r.cmd.Verb = op.Verb
	switch op.Verb {
	case model.Join:
		ok = r.join()
	case model.Kill, model.Stop, model.Isolate:
		ok = r.broker(model.Live)
	case model.Restart, model.Unregister:
		ok = r.broker(model.Killed, model.Stopped)
	case model.Heal:
		ok = r.broker(model.Isolated)
	case model.Sync, model.Lag:
		ok = r.follower()
	case model.Create:
		ok = r.create()
	case model.Grow:
		ok = r.grow()
	case model.Config:
		ok = r.config()
	case model.Delete:
		ok = r.topic(true)
	case model.Elect:
		ok = r.elect()
	case model.Reassign:
		ok = r.reassign()
	case model.Cancel:
		ok = r.partition((*model.Partition).Moving) != nil
	}
	return r.cmd, ok
}

type resolver struct {
	*Plan
	c       *model.Cluster
	a, b, n int
	strays  bool
	cmd     model.Command
}

// rack is fixed by the id, so that a broker rejoins where it was. With a single
// named rack, every third broker has none.
func (p Plan) rack(id model.BrokerID) string {
	if p.Racks == 0 || p.Racks == 1 && id%3 == 0 {
		return ""
	}
	return string(rune('a' + int(id+maxBroker*2-1)%p.Racks))
}

func (r *resolver) join() bool {
	var free model.IDs
	for id := model.BrokerID(1); id <= maxBroker && len(free) < 2; id++ {
		if r.c.Status(id) == model.Unregistered {
			free = append(free, id)
		}
	}
	id := choose(free, r.a)
	r.cmd.Brokers, r.cmd.Rack = model.IDs{id}, r.rack(id)
	return len(free) > 0
}

func (r *resolver) brokers(statuses ...model.Status) (ids model.IDs) {
	for _, b := range r.c.Brokers {
		if len(statuses) == 0 || slices.Contains(statuses, b.Status) {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

// broker picks one with a given status; half of the time, a replica or the
// leader of the first partition, so that events pile up there.
func (r *resolver) broker(statuses ...model.Status) bool {
	ids := r.brokers(statuses...)
	if p := choose(r.c.Partitions, 0); r.b%4 == 1 && ids.Has(p.Leader) {
		ids = model.IDs{p.Leader}
	} else if near := ids.Filter(p.Replicas.Has); r.b%2 == 1 && len(near) > 0 {
		ids = near
	}
	r.cmd.Broker = choose(ids, r.a)
	return len(ids) > 0
}

// partition picks one that fits or, for a stray op, any, or one that is not there.
func (r *resolver) partition(fits func(*model.Partition) bool) *model.Partition {
	var found []*model.Partition
	for i := range r.c.Partitions {
		if p := &r.c.Partitions[i]; r.strays || fits(p) {
			found = append(found, p)
		}
	}
	if r.strays {
		found = append(found, &model.Partition{Topic: choose(topics, r.b), Index: maxPartitions})
	}
	p := choose(found, r.a/2*(r.a%2)) // the first, half of the time
	if p != nil {
		r.cmd.Topic, r.cmd.Partition = p.Topic, p.Index
	}
	return p
}

// follower resolves sync and lag.
func (r *resolver) follower() bool {
	sync := r.cmd.Verb == model.Sync
	if sync && !r.strays && r.n%2 == 0 {
		return r.broker(model.Live)
	}
	followers := func(p *model.Partition) model.IDs {
		return p.Replicas.Filter(func(id model.BrokerID) bool {
			return p.Leader != model.NoLeader && id != p.Leader && p.ISR.Has(id) != sync &&
				(r.c.Live(id) || r.strays && r.c.Status(id) != model.Unregistered)
		})
	}
	p := r.partition(func(p *model.Partition) bool { return len(followers(p)) > 0 })
	if p == nil {
		return false
	}
	r.cmd.Broker = choose(followers(p), r.b)
	return len(followers(p)) > 0
}

func (r *resolver) elect() bool {
	r.cmd.Election = model.Preferred
	if r.b%3 == 1 && !r.Profile.NoUnclean {
		r.cmd.Election = model.Unclean
	}
	if r.n%2 == 0 {
		return len(r.c.Partitions) > 0
	}
	return r.partition(func(p *model.Partition) bool {
		return r.cmd.Election == model.Preferred && slices.Index(p.Replicas, p.Leader) > 0 || p.Leader == model.NoLeader
	}) != nil
}

func (r *resolver) reassign() bool {
	if r.partition(func(*model.Partition) bool { return true }) == nil {
		return false
	}
	r.cmd.Brokers = r.row(r.b, choose([]int{2, 1, 3, 2, 1, 3, 4}, r.n))
	return len(r.cmd.Brokers) > 0
}

// row is the nth way to line up size brokers. A stray op may spoil it.
func (r *resolver) row(nth, size int) (row model.IDs) {
	for ids := r.brokers(); len(row) < size && len(ids) > 0; {
		id := choose(ids, nth)
		row, nth, ids = append(row, id), nth/len(ids), ids.Without(id)
	}
	switch {
	case r.strays && r.n%4 == 0:
		return append(row, maxBroker+1)
	case r.strays && r.n%4 == 1 && len(row) > 0:
		return append(row, row[0])
	}
	return row
}

// topic picks a name that exists, or one that does not; a stray op takes any.
func (r *resolver) topic(exists bool) bool {
	names := slices.DeleteFunc(slices.Clone(topics), func(name string) bool {
		_, there := r.c.Topic(name)
		return there != exists && !r.strays
	})
	if r.cmd.Topic = choose(names, r.b); !exists && !r.strays {
		r.cmd.Topic = choose(names, 0)
	}
	return len(names) > 0
}

func (r *resolver) create() bool {
	if !r.topic(false) || len(r.c.Brokers) == 0 {
		return false
	}
	r.settings(choose([]int{0, 2, 0, 2, 3, 1, 2}, r.n), choose([]model.Switch{"", "", model.On}, r.n))
	rf := choose([]int{2, 3, 1, 2, 3, 4, 2}, r.a/2)
	if r.a%2 == 1 {
		for i := range choose([]int{1, 1, 2, 1, 3}, r.a/2) {
			r.cmd.Assignment = append(r.cmd.Assignment, r.row(r.b+7*i*(1+r.n%3), rf))
		}
		if r.strays && r.n%4 == 2 {
			r.cmd.Assignment = append(r.cmd.Assignment, r.row(r.b, rf%3+1))
		}
		return true
	}
	r.cmd.Partitions, r.cmd.RF = choose([]int{1, 2, 3, 1, 4, 2, 6, 1, 9, 5, maxPartitions}, r.b), min(rf, len(r.c.Brokers))
	if r.strays {
		r.cmd.Partitions, r.cmd.RF = r.cmd.Partitions-r.n%2, r.a/2%(len(r.c.Brokers)+2)
	}
	return true
}

func (r *resolver) grow() bool {
	if !r.topic(true) {
		return false
	}
	r.cmd.Partitions = len(r.c.PartitionsOf(r.cmd.Topic)) + 1 + r.a%4
	if r.strays {
		r.cmd.Partitions -= 1 + r.a%4
	}
	return r.cmd.Partitions <= maxPartitions
}

func (r *resolver) config() bool {
	r.settings(choose([]int{1, 2, 0, 3, 0}, r.a), choose([]model.Switch{"", model.On, model.Off}, r.n))
	return r.topic(true) && (r.cmd.MinISR > 0 || r.cmd.Unclean != "")
}

func (r *resolver) settings(minISR int, unclean model.Switch) {
	if !r.Profile.NoMinISR {
		r.cmd.MinISR = minISR
	}
	if !r.Profile.NoUnclean {
		r.cmd.Unclean = unclean
	}
}
