package gate

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/describe"
	"github.com/leadercheck/leadercheck/model/scenario"
)

// ReadRacks reads a file with an "ID RACK" on each line; # starts a comment.
func ReadRacks(name string, r io.Reader) (map[model.BrokerID]string, error) {
	text, err := scenario.ReadText(name, r, 1<<20)
	if err != nil {
		return nil, err
	}
	racks, n := map[model.BrokerID]string{}, 0
	for line := range strings.Lines(text) {
		n++
		line, _, _ = strings.Cut(line, "#")
		words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' })
		if len(words) == 0 {
			continue
		}
		id, err := strconv.ParseUint(words[0], 10, 31)
		if err != nil || len(words) != 2 {
			return nil, &scenario.Error{File: name, Line: n, Cause: fmt.Sprintf("%.60q is not a broker id and then a rack", strings.TrimSpace(line))}
		}
		if old, ok := racks[model.BrokerID(id)]; ok && old != words[1] {
			return nil, &scenario.Error{File: name, Line: n, Cause: fmt.Sprintf("broker %d is already in rack %s", id, old)}
		}
		racks[model.BrokerID(id)] = words[1]
	}
	if len(racks) == 0 {
		return nil, &scenario.Error{File: name, Line: 1, Cause: "the file names no rack"}
	}
	return racks, nil
}

func (c *check) assume(format string, args ...any) {
	c.Assumptions = append(c.Assumptions, fmt.Sprintf(format, args...))
}

// load makes a cluster of a listing, and writes down each thing that it has to assume.
func (c *check) load(l *describe.Listing) error {
	c.cluster.Partitions = slices.Clone(l.Partitions)
	if err := c.loadBrokers(l); err != nil {
		return err
	}
	c.loadRacks(l)
	c.loadSettings(l)
	c.loadELR(l)
	c.bury(c.Dead.Has)
	if l.Observers > 0 {
		c.assume("%d observer replicas are left out: they are outside the ISR by design, and are taken never to lead.", l.Observers)
	}
	if l.Partial != "" {
		c.assume("The listing is partial (%s). Only its rows are checked. (--partial)", l.Partial)
	}
	return nil
}

func (c *check) loadBrokers(l *describe.Listing) error {
	live := map[model.BrokerID]bool{}
	for i := range l.Partitions {
		p := &l.Partitions[i]
		for _, id := range p.Replicas {
			// An offline partition's ISR may name a dead broker, so it proves nothing.
			live[id] = live[id] || l.Brokers == nil && p.Leader != model.NoLeader && p.ISR.Has(id)
		}
		if p.Leader != model.NoLeader {
			live[p.Leader] = live[p.Leader] || l.Brokers == nil
		}
	}
	holdsReplicas := func(id model.BrokerID) bool { _, seen := live[id]; return seen }
	if len(c.Racks) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(c.Racks)), holdsReplicas) {
		return errors.New("the racks name no broker that has a replica in the listing")
	}
	for _, b := range l.Brokers {
		live[b.ID] = true
	}
	var silent, unseen model.IDs
	for _, id := range slices.Concat(slices.Collect(maps.Keys(c.Racks)), c.Plan.newBrokers()) {
		if _, seen := live[id]; !seen && l.Brokers == nil {
			live[id], unseen = true, append(unseen, id)
		}
	}
	for _, id := range c.Live {
		live[id] = true
	}
	for _, id := range c.Dead {
		if _, seen := live[id]; !seen || c.Live.Has(id) {
			return fmt.Errorf("broker %d is given as dead, but is not in the listing or is also given as live", id)
		}
		live[id] = false
	}
	if len(live) > maxBrokers {
		return fmt.Errorf("%d brokers is past the limit of %d", len(live), maxBrokers)
	}
	for _, id := range slices.Sorted(maps.Keys(live)) {
		b := model.Broker{ID: id, Status: model.Live}
		if !live[id] {
			if b.Status = model.Killed; !c.Dead.Has(id) && !l.Offline.Has(id) {
				silent = append(silent, id)
			}
		}
		c.cluster.Brokers = append(c.cluster.Brokers, b)
	}

	if l.Brokers == nil {
		c.assume("A broker is live if it leads, or is in the ISR of a partition that has a leader. (--dead)")
		if len(silent) > 0 {
			c.assume("Dead, as the listing shows no sign of life: broker %s. (--live)", someIDs(silent))
		}
		if len(unseen) > 0 {
			c.assume("Live and empty, as only the racks or the plan name them: broker %s. (--dead)", someIDs(unseen.Sorted()))
		}
		c.NotJudged = append(c.NotJudged, "leader-is-live and isr-is-live, as the listing does not say which brokers are live (--dead)",
			"brokers that hold nothing, beyond those given, as a listing does not name them (--live)")
	}
	if len(c.Dead) > 0 {
		c.assume("Broker %s is dead, as given: any seat that it has in the listing is lost. (--dead)", someIDs(c.Dead))
	}
	return nil
}

func (c *check) loadRacks(l *describe.Listing) {
	racks := map[model.BrokerID]string{}
	for _, b := range l.Brokers {
		racks[b.ID] = b.Rack
	}
	maps.Copy(racks, c.Racks)
	var rackless model.IDs
	for i := range c.cluster.Brokers {
		b := &c.cluster.Brokers[i]
		if b.Rack = racks[b.ID]; b.Rack == "" && b.Status == model.Live {
			rackless = append(rackless, b.ID)
		}
	}
	switch c.events = newEvents(&c.cluster, len(c.Racks) > 0); {
	case len(c.events.racks) == 0:
		c.assume("Brokers fail one by one, as no two racks are known. (--racks)")
		c.NotJudged = append(c.NotJudged, "the loss of a rack, as no two racks are known (--racks)")
	case len(rackless) > 0:
		c.assume("In no rack, and so lost only alone: broker %s. (--racks)", someIDs(rackless))
	}
}

func (c *check) loadSettings(l *describe.Listing) {
	var noMin, noUnclean, overMin, empty []string
	c.cluster.Topics = slices.Clone(l.Topics)
	for i := range c.cluster.Topics {
		t := &c.cluster.Topics[i]
		if len(c.cluster.PartitionsOf(t.Name)) == 0 {
			empty = append(empty, t.Name)
			continue
		}
		c.minKnown = c.minKnown || !c.ignored[t.Name] && (t.MinISR > 0 || c.MinISR > 0 || l.AllConfigs)
		if t.MinISR == 0 {
			t.MinISR, noMin = c.MinISR, append(noMin, t.Name)
		}
		if !l.StatesUnclean[t.Name] {
			t.Unclean, noUnclean = c.Unclean == model.On, append(noUnclean, t.Name)
		}
		if slices.ContainsFunc(c.cluster.PartitionsOf(t.Name), func(p model.Partition) bool { return t.MinISR > len(p.Replicas) }) {
			overMin = append(overMin, t.Name)
		}
	}
	if len(empty) > 0 {
		c.NotJudged = append(c.NotJudged, "topic "+some(empty, len(empty))+", for which the listing has no partitions")
	}
	if len(noMin) > 0 {
		c.assume("min ISR is %d where the listing does not show it: %s. (--min-isr)", max(1, c.MinISR), some(noMin, len(noMin)))
		if c.MinISR == 0 && !l.AllConfigs {
			c.NotJudged = append(c.NotJudged, fmt.Sprintf("blocked writes on %s, whose min ISR is unknown (--min-isr)", some(noMin, len(noMin))))
		}
	}
	if len(noUnclean) > 0 {
		c.assume("Unclean elections are %s where the listing does not show the setting: %s. (--unclean)", cmp.Or(c.Unclean, model.Off), some(noUnclean, len(noUnclean)))
	}
	if len(overMin) > 0 && !c.UncappedMinISR {
		c.assume("min ISR is capped at the replica count, as from Kafka 3.7; older brokers refuse all acks=all writes to %s. (--uncapped-min-isr)", some(overMin, len(overMin)))
	}
}

func (c *check) loadELR(l *describe.Listing) {
	mode := cmp.Or(c.ELR, l.ELR, c.Plan.elr())
	switch {
	case c.ELR == model.Off && slices.ContainsFunc(l.Partitions, func(p model.Partition) bool { return len(p.ELR) > 0 }):
		for i := range c.cluster.Partitions {
			c.cluster.Partitions[i].ELR, c.cluster.Partitions[i].LastKnownELR = nil, nil
		}
		c.assume("Eligible Leader Replicas are off, as given, so the ELRs in the listing are disregarded. (--elr)")
	case mode == "" && l.ShowsELR:
		mode = model.On
		c.assume("Eligible Leader Replicas are on, as the listing has a column for them. (--elr)")
	case mode == "":
		c.assume("Eligible Leader Replicas are off, as the listing shows none. (--elr)")
	}
	c.cluster.ELR = mode == model.On
}

// bury has the model fence the dead brokers that online partitions still list in their ISRs.
func (c *check) bury(dead func(model.BrokerID) bool) {
	for i := range c.cluster.Partitions {
		p := &c.cluster.Partitions[i]
		if p.Leader == model.NoLeader || !slices.ContainsFunc(p.ISR, dead) {
			continue
		}
		scene := c.scene(p)
		for j, b := range scene.Brokers {
			if p.ISR.Has(b.ID) && dead(b.ID) {
				scene.Brokers[j].Status = model.Live
			}
		}
		for _, id := range lastLeader(p, p.ISR.Filter(dead)) {
			scene, _ = model.Apply(scene, model.Command{Verb: model.Kill, Broker: id})
		}
		*p = *scene.Partition(p.Topic, p.Index)
	}
}

// some names the first few of total things.
func some(names []string, total int) string {
	const few = 4
	if total <= few {
		return strings.Join(names[:total], ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few-1], ", "), total-few+1)
}

func someIDs(ids model.IDs) string {
	if len(ids) <= 12 {
		return strings.ReplaceAll(ids.String(), ",", ", ")
	}
	return some(strings.Split(ids[:4].String(), ","), len(ids))
}
