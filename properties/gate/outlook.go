package gate

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
)

// Only the loss of a partition's own replicas can change it, and what happens
// depends on their places in its list, not on their ids. A large cluster has
// few distinct shapes of partition, so each shape goes through the model once.

// A scene is a cluster cut down to one partition: its brokers, its topic, and
// partition 0 where that caps its minimum.
func (c *check) scene(p *model.Partition, also ...model.BrokerID) model.Cluster {
	topic, _ := c.cluster.Topic(p.Topic)
	scene := model.Cluster{ELR: c.cluster.ELR, Topics: []model.Topic{topic}, Partitions: []model.Partition{*p}}
	ids := p.Replicas.With(also...)
	if first := c.cluster.Partition(p.Topic, 0); first != nil && p.Index != 0 && c.cluster.ELR && topic.MinISR > 1 &&
		(len(first.Replicas) != len(p.Replicas) || first.Moving() || p.Moving() || len(also) > 0) {
		scene.Partitions, ids = []model.Partition{*first, *p}, ids.With(first.Replicas...)
	}
	for _, id := range ids.With(p.ELR...).Sorted() {
		if i, ok := slices.BinarySearchFunc(c.cluster.Brokers, id, func(b model.Broker, id model.BrokerID) int { return int(b.ID) - int(id) }); ok {
			scene.Brokers = append(scene.Brokers, c.cluster.Brokers[i])
		}
	}
	return scene
}

// An event is the loss of a broker, which is its id, or of a rack, which is below 0.
type event int32

// events knows which rack each broker is in. A cluster's only rack is none to
// lose, unless the user has named it.
type events struct {
	racks  []string
	rackOf map[model.BrokerID]event
}

func newEvents(c *model.Cluster, told bool) *events {
	e := &events{rackOf: map[model.BrokerID]event{}}
	for _, b := range c.Brokers {
		e.add(b)
	}
	if len(e.racks) < 2 && !told {
		return &events{}
	}
	return e
}

func (e *events) add(b model.Broker) {
	if b.Rack == "" || e.rackOf == nil {
		return
	}
	if !slices.Contains(e.racks, b.Rack) {
		e.racks = append(e.racks, b.Rack)
	}
	e.rackOf[b.ID] = event(-1 - slices.Index(e.racks, b.Rack))
}

func (e *events) name(ev event) string {
	if ev < 0 {
		return "rack " + e.racks[-1-ev]
	}
	return fmt.Sprint("broker ", ev)
}

// A blow is an event as one partition meets it.
type blow struct {
	place int // of the broker in the replica list, or of the rack's first replica
	rack  bool
	kills uint64 // a set of places
}

func (e *events) of(p *model.Partition, b blow) event {
	if b.rack {
		return e.rackOf[p.Replicas[b.place]]
	}
	return event(p.Replicas[b.place])
}

// An outlook is what failures would do to partitions of one shape.
type outlook struct {
	risks   []risk
	singles []single
}

// A risk is a sequence of blows that does a harm, and of which no part does it alone.
type risk struct {
	harm  Harm
	cause cause
	blows []blow
	set   [2]uint64 // the places of its brokers and of its racks
}

func (r *risk) hasRack() bool { return r.set[1] != 0 }

// A single is what one blow does.
type single struct {
	blow
	harms     []Harm
	successor int // the place of the leader after it, or -1
}

// shape appends all that the outlook of p depends on.
func (c *check) shape(key []byte, p *model.Partition, topic *model.Topic, firstReplicas int) []byte {
	flag := func(set bool, bit byte) byte {
		if set {
			return bit
		}
		return 0
	}
	for _, n := range [...]int{topic.MinISR, min(firstReplicas, topic.MinISR), len(p.ELR), len(p.Adding), len(p.Removing), len(p.LastKnownELR)} {
		key = binary.AppendUvarint(key, uint64(n))
	}
	key = append(key, flag(topic.Unclean, 1)|flag(p.Leader == model.NoLeader, 2))
	for i, id := range p.Replicas {
		key = append(key, flag(id == p.Leader, 1)|flag(p.ISR.Has(id), 2)|flag(p.ELR.Has(id), 4)|flag(p.LastKnownELR.Has(id), 8)|
			flag(p.Adding.Has(id), 16)|flag(p.Removing.Has(id), 32)|flag(c.cluster.Live(id), 64), c.events.firstInRack(p, i))
	}
	return key
}

// firstInRack returns the first place whose broker shares a rack with that at place i.
func (e *events) firstInRack(p *model.Partition, i int) byte {
	if rack := e.rackOf[p.Replicas[i]]; rack < 0 {
		return byte(slices.IndexFunc(p.Replicas, func(id model.BrokerID) bool { return e.rackOf[id] == rack }))
	}
	return 0xff
}

// outlookOf returns the outlook of p as the cluster stands.
func (c *check) outlookOf(p *model.Partition) (*outlook, error) {
	topic, _ := c.cluster.Topic(p.Topic)
	first := p
	if p.Index != 0 && topic.MinISR > 1 && c.cluster.ELR {
		if q := c.cluster.Partition(p.Topic, 0); q != nil {
			first = q
		}
	}
	var room [64]byte
	key := c.shape(room[:0], p, &topic, len(first.Replicas))
	// A partition 0 in mid-move can shrink under the same failures, so it is no mere number.
	shared := first == p || !first.Moving()
	if o := c.outlooks[string(key)]; o != nil && shared {
		return o, nil
	}
	o, err := c.foresee(p)
	if shared && err == nil {
		c.outlooks[string(key)] = o
	}
	return o, err
}

func (c *check) blowsTo(p *model.Partition) (blows []blow) {
	racks := map[int]uint64{}
	for i, id := range p.Replicas {
		if c.cluster.Live(id) && !p.Replicas[:i].Has(id) {
			blows = append(blows, blow{place: i, kills: 1 << i})
			racks[int(c.events.firstInRack(p, i))] |= 1 << i
		}
	}
	for i := range p.Replicas {
		if racks[i] != 0 {
			blows = append(blows, blow{place: i, rack: true, kills: racks[i]})
		}
	}
	return blows
}

// A future is a scene after some blows.
type future struct {
	scene model.Cluster
	risk
	killed uint64
}

// foresee takes p through every sequence of blows, shortest first.
func (c *check) foresee(p *model.Partition) (*outlook, error) {
	o, blows, already := &outlook{}, c.blowsTo(p), c.harmOf(&c.cluster, p)
	level := []future{{scene: c.scene(p)}}
	for depth := 1; depth <= max(1, c.Failures) && already != Offline; depth++ {
		if c.sequences += len(level) * len(blows); c.sequences > maxSequences || len(level)*len(blows) > maxSequences/100 {
			return nil, fmt.Errorf("%d failures of %s and its like make more sequences than the limit; ask for fewer", c.Failures, p.Name())
		}
		var next []future
		for _, from := range level {
			for _, b := range blows {
				if b.kills&^from.killed == 0 {
					continue
				}
				to, done := c.strike(p, from, b, already)
				if depth == 1 {
					o.singles = append(o.singles, single{b, done, slices.Index(p.Replicas, to.scene.Partition(p.Topic, p.Index).Leader)})
				}
				for _, to.harm = range done {
					if depth <= c.Failures && !slices.ContainsFunc(o.risks, to.includes) {
						to.cause = c.causeOf(p, to.harm, &to.risk)
						o.risks = append(o.risks, to.risk)
					}
				}
				if !slices.Contains(done, Offline) {
					next = append(next, to)
				}
			}
		}
		level = next
	}
	return o, c.ctx.Err()
}

func (r *risk) includes(other risk) bool {
	return r.harm == other.harm && other.set[0]&^r.set[0] == 0 && other.set[1]&^r.set[1] == 0
}

// strike returns the future after one more blow, and the harms that p then suffers anew.
func (c *check) strike(p *model.Partition, from future, b blow, already Harm) (to future, done []Harm) {
	to = from
	to.blows, to.killed = append(slices.Clip(from.blows), b), from.killed|b.kills
	if b.rack {
		to.set[1] |= 1 << b.place
	} else {
		to.set[0] |= 1 << b.place
	}
	for _, cmd := range kills(p, &from.scene, b) {
		step := invariants.Step{Before: to.scene, Command: cmd}
		to.scene, _ = model.Apply(to.scene, cmd)
		if step.After = to.scene; losesData(step, p) {
			done = []Harm{Data}
		}
	}
	if harm := c.harmOf(&to.scene, to.scene.Partition(p.Topic, p.Index)); harm != "" && harm != already {
		done = append(done, harm)
	}
	return to, done
}

// kills returns the commands of a blow. A rack goes all at once, so its leader is
// killed last: no broker that is going with it is elected on the way.
func kills(p *model.Partition, scene *model.Cluster, b blow) (commands []model.Command) {
	var ids model.IDs
	for set := b.kills; set != 0; set &= set - 1 {
		ids = append(ids, p.Replicas[bits.TrailingZeros64(set)])
	}
	for _, id := range lastLeader(scene.Partition(p.Topic, p.Index), ids.Filter(scene.Live)) {
		commands = append(commands, model.Command{Verb: model.Kill, Broker: id})
	}
	return commands
}

func lastLeader(p *model.Partition, ids model.IDs) model.IDs {
	if ids.Has(p.Leader) {
		return ids.Without(p.Leader).With(p.Leader)
	}
	return ids
}

var lossyElections = slices.DeleteFunc(invariants.Situations(), func(s invariants.Situation) bool {
	return s.Name != "unclean-election" && s.Name != "last-known-leader-election"
})

// losesData reports whether the step gave p a leader that may lack committed records.
func losesData(step invariants.Step, p *model.Partition) bool {
	was, now := step.Before.Partition(p.Topic, p.Index), step.After.Partition(p.Topic, p.Index)
	if was == nil || now == nil || now.Leader == was.Leader || now.Leader == model.NoLeader {
		return false
	}
	step.Before.Partitions, step.After.Partitions = []model.Partition{*was}, []model.Partition{*now}
	return slices.ContainsFunc(lossyElections, func(s invariants.Situation) bool { return s.Reached(&step) })
}
