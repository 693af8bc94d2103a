package gate

import (
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
)

// batch is how many partitions go to the model or a rule at once. The model copies what it is given.
const batch = 256

// harmOf returns the harm that a partition suffers as it stands, or "".
func (c *check) harmOf(cluster *model.Cluster, p *model.Partition) Harm {
	if p.Leader == model.NoLeader {
		return Offline
	}
	topic, _ := cluster.Topic(p.Topic)
	if len(p.ISR) < topic.MinISR && (c.UncappedMinISR || len(p.ISR) < len(p.Replicas)) {
		return Writes
	}
	return ""
}

// A sample counts partitions, and keeps the first few names.
type sample struct {
	count int
	names []string
}

const sampleSize = 20

func (s *sample) add(p *model.Partition) {
	if s.count++; len(s.names) < sampleSize {
		s.names = append(s.names, p.Name())
	}
}

func (s *sample) String() string {
	return plural(s.count, "partition") + " (" + some(s.names, s.count) + ")"
}

func plural(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

func (c *check) judgePresent() {
	c.Topics, c.Partitions = len(c.cluster.Topics), len(c.cluster.Partitions)
	c.judgeStateRules()
	var behind, single sample
	for i := range c.cluster.Partitions {
		p := &c.cluster.Partitions[i]
		if len(p.ISR) < len(p.Replicas)-len(p.Adding) {
			behind.add(p)
		}
		switch c.harmOf(&c.cluster, p) {
		case Offline:
			c.Offline++
			c.report(findingKey{harm: Offline, cause: noLiveCopy}, p, trigger{}, func() story { return story{scene: c.scene(p)} })
			continue
		case Writes:
			c.UnderMinISR++
			c.report(findingKey{harm: Writes, cause: c.causeOf(p, Writes, nil)}, p, trigger{}, func() story { return story{scene: c.scene(p)} })
		}
		if p.Leader != p.Replicas[0] {
			c.NotPreferred++
		}
		if len(p.ISR) == 1 {
			single.add(p)
		}
	}
	if c.UnderReplicated = behind.count; behind.count > 0 {
		c.note("under-replicated", "Under-replicated: "+behind.String(), "Bring their brokers back and let them catch up.")
	}
	if single.count > 0 {
		c.note("one-copy", "Down to one in-sync copy: "+single.String(), "Add replicas, or bring the others back into sync.")
	}
	c.weighBrokers()
	// A stale listing may show a dead broker in sync. The rules have said so; what follows starts from its fencing.
	c.bury(func(id model.BrokerID) bool { return !c.cluster.Live(id) })
}

func (c *check) note(name, text, fix string) { c.Notes = append(c.Notes, Note{name, text, fix}) }

// judgeStateRules holds each partition to the catalogue's rules of state.
func (c *check) judgeStateRules() {
	rules := slices.DeleteFunc(invariants.All(), func(r invariants.Rule) bool {
		// Old releases did empty the ISR, and such a partition is reported as offline anyway.
		return r.Kind != invariants.State || r.Scope != invariants.Always || r.Name == "last-isr-member-stays"
	})
	step := &invariants.Step{After: c.cluster}
	for rows := range slices.Chunk(c.cluster.Partitions, batch) {
		for _, rule := range rules {
			if step.After.Partitions = rows; rule.Check(step).Violation == nil {
				continue // most batches need no closer look
			}
			for i := range rows {
				p := &rows[i]
				step.After.Partitions = rows[i : i+1]
				if v := rule.Check(step).Violation; v != nil {
					key := findingKey{harm: Data, cause: cause(rule.Name), brokenRule: true}
					if !c.cluster.Live(p.Leader) {
						key.harm = Offline
					}
					c.report(key, p, trigger{}, func() story { return story{scene: c.scene(p), detail: v.String()} })
				}
			}
		}
	}
}

// weighBrokers counts what each broker holds, and asks the model what a preferred election would restore.
func (c *check) weighBrokers() {
	index := map[model.BrokerID]int{}
	for i, b := range c.cluster.Brokers {
		index[b.ID], c.Brokers = i, append(c.Brokers, Broker{ID: b.ID, Rack: b.Rack, Live: b.Status == model.Live})
	}
	election := &Election{}
	var elected model.Cluster
	for i := range c.cluster.Partitions {
		if i%batch == 0 {
			elected = c.cluster
			elected.Partitions = elected.Partitions[i:min(i+batch, len(elected.Partitions))]
			elected, _ = model.Apply(elected, model.Command{Verb: model.Elect, Election: model.Preferred})
		}
		p, next := &c.cluster.Partitions[i], elected.Partitions[i%batch].Leader
		for _, id := range p.Replicas {
			c.Brokers[index[id]].Replicas++
		}
		if p.Leader != model.NoLeader {
			c.Brokers[index[p.Leader]].Leads++
		}
		if next != model.NoLeader {
			c.Brokers[index[next]].WouldLead++
		}
		if next != p.Leader && next == p.Replicas[0] {
			election.Partitions = append(election.Partitions, ElectionEntry{p.Topic, p.Index})
		}
	}

	var lingering, idle model.IDs
	var now, then []int
	for _, b := range c.Brokers {
		switch {
		case !b.Live && b.Replicas > 0:
			lingering = append(lingering, b.ID)
		case b.Live && b.Replicas == 0:
			idle = append(idle, b.ID)
		}
		if b.Live {
			now, then = append(now, b.Leads), append(then, b.WouldLead)
		}
	}
	if len(lingering) > 0 {
		c.note("lingering-ids", "Not live, and still in replica lists: broker "+someIDs(lingering), "Kafka never removes an id. Start the broker, or reassign its partitions.")
	}
	if len(idle) > 0 {
		c.note("idle-brokers", "Live, and holding nothing: broker "+someIDs(idle), "Kafka moves nothing to a new broker. Reassign partitions to it.")
	}
	if len(now) == 0 {
		return
	}
	skew := fmt.Sprintf("Live brokers lead from %d to %d partitions", slices.Min(now), slices.Max(now))
	if n := len(election.Partitions); n > 0 {
		c.PreferredElection = election
		c.note("leader-skew", fmt.Sprintf("%s; a preferred election would move %s, leaving from %d to %d", skew, plural(n, "leader"), slices.Min(then), slices.Max(then)),
			"kafka-leader-election.sh --bootstrap-server HOST:PORT --election-type preferred --path-to-json-file FILE")
	} else if slices.Max(now)-slices.Min(now) > max(1, slices.Max(now)/5) {
		c.note("leader-skew", skew+", and a preferred election would change nothing", "Reassign partitions, so that other brokers come first in their replica lists.")
	}
}
