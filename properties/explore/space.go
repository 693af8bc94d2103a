package explore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties"
)

// The limits of a space.
const (
	maxBrokers        = 12
	maxPlacedBrokers  = 6 // with no scenario
	maxMovingReplicas = 5
	maxCommands       = 50_000 // in its alphabet
	topic             = "t"    // of the default space
)

// A space is a first state, and the commands that may follow in any order.
type space struct {
	prefix  *scenario.Scenario // leads to start
	failed  bool               // the prefix itself fails
	start   model.Cluster
	ids     model.IDs // every broker that may appear, in order
	profile gen.Profile
	creates []model.Command // in the default space, with its grows and first joins
	size    int             // the partitions that creates can make
}

func (s *search) spaces() (all []*space, err error) {
	if s.Start != nil {
		if s.Partitions != 0 || s.Verbs != nil && (s.profile.Has(model.Create) || s.profile.Has(model.Grow)) {
			return nil, errors.New("a search from a scenario keeps its topics: it takes no partition count, and neither create nor grow")
		}
		sp, err := s.spaceAfter(s.Start)
		return []*space{sp}, err
	}
	for _, mode := range []model.Switch{model.On, model.Off} {
		if s.ELR != "" && s.ELR != mode {
			continue
		}
		s.Brokers = cmp.Or(s.Brokers, 3)
		sp, err := s.spaceAfter(scenario.New(mode == model.On))
		if err != nil {
			return nil, err
		}
		if err := sp.addCreates(cmp.Or(s.Partitions, 1)); err != nil {
			return nil, err
		}
		all = append(all, sp)
	}
	return all, nil
}

// spaceAfter runs a scenario on the controller, and starts where it ends.
func (s *search) spaceAfter(start *scenario.Scenario) (*space, error) {
	prefix := *start
	prefix.Steps = slices.Clone(start.Steps)
	if elr := s.ELR == model.On; s.ELR != "" && elr != prefix.ELR {
		prefix.ELR = elr
		for i := range prefix.Steps {
			prefix.Steps[i].Expects = nil // they were written for the other mode
		}
	}
	if s.Brokers > maxBrokers {
		return nil, fmt.Errorf("%d brokers is past the limit of %d for an exhaustive search", s.Brokers, maxBrokers)
	}
	var joined, more model.IDs
	for _, cmd := range prefix.Commands() {
		if cmd.Verb == model.Join {
			joined = joined.With(cmd.Brokers...)
		}
	}
	if s.Brokers != 0 && s.Brokers < len(joined) {
		return nil, fmt.Errorf("%s joins %d brokers, which is more than the %d asked for", start.Name, len(joined), s.Brokers)
	}
	for id := model.BrokerID(1); len(joined)+len(more) < s.Brokers; id++ {
		more = more.With(id).Without(joined...)
	}
	if len(more) > 0 {
		prefix.Steps = append(prefix.Steps, scenario.Step{Command: model.Command{Verb: model.Join, Brokers: more}})
	}

	trace := properties.Replay(s.ctx, s.factory(), s.Judge, &prefix).Traces[0]
	sp := &space{prefix: &prefix, failed: trace.Failure != nil, profile: s.profile, ids: joined.With(more...)}
	if s.stopped = cmp.Or(s.stopped, trace.Stopped); len(trace.Frames) > 0 {
		sp.start = trace.Frames[len(trace.Frames)-1].Cluster
	}
	for _, p := range sp.start.Partitions {
		sp.ids = sp.ids.With(p.Replicas...).With(p.ELR...).With(p.LastKnownELR...).Without(model.NoLeader)
	}
	if sp.ids = sp.ids.Sorted(); len(sp.ids) > maxBrokers {
		return nil, fmt.Errorf("%s has %d brokers, past the limit of %d for an exhaustive search", start.Name, len(sp.ids), maxBrokers)
	}
	if s.profile.Has(model.Reassign) && widest(&sp.start) > maxMovingReplicas {
		return nil, fmt.Errorf("%s has a partition past the limit of %d replicas for a search with reassign", start.Name, maxMovingReplicas)
	}
	commands := 0
	for _, p := range sp.start.Partitions {
		if commands += 2*len(sp.ids) + 3; s.profile.Has(model.Reassign) {
			commands += lineups(len(sp.ids), max(3, len(p.Replicas)))
		}
	}
	if commands > maxCommands {
		return nil, fmt.Errorf("%s allows %d commands in a state, past the limit of %d; use fewer verbs or partitions", start.Name, commands, maxCommands)
	}
	return sp, nil
}

// lineups counts the ordered choices of up to size of n.
func lineups(n, size int) int {
	if n == 0 || size == 0 {
		return 0
	}
	return n * (1 + lineups(n-1, size-1))
}

func topicSettings(p gen.Profile) []model.Command {
	return slices.DeleteFunc([]model.Command{{}, {MinISR: 2}, {Unclean: model.On}, {MinISR: 2, Unclean: model.On}}, func(c model.Command) bool {
		return p.NoMinISR && c.MinISR > 0 || p.NoUnclean && c.Unclean != ""
	})
}

// addCreates allows every way to make a topic of up to size partitions and three replicas.
func (sp *space) addCreates(size int) error {
	if sp.size = size; len(sp.ids) > maxPlacedBrokers {
		return fmt.Errorf("%d brokers is past the limit of %d for a search of every placement; start from a scenario", len(sp.ids), maxPlacedBrokers)
	}
	for rf := 1; rf <= min(3, len(sp.ids)); rf++ {
		assignments, rows := [][]model.IDs{nil}, gen.Lineups(sp.ids, rf)
		for n := 1; n <= size; n++ {
			if len(sp.creates)+4*len(assignments)*len(rows) > maxCommands {
				return fmt.Errorf("%d partitions on %d brokers have more than the limit of %d placements; start from a scenario", size, len(sp.ids), maxCommands)
			}
			var longer [][]model.IDs
			for _, assignment := range assignments {
				for _, row := range rows {
					longer = append(longer, append(slices.Clip(assignment), row))
				}
			}
			assignments = longer
			for _, settings := range topicSettings(sp.profile) {
				manual := settings
				manual.Verb, manual.Topic = model.Create, topic
				automatic := manual
				automatic.Partitions, automatic.RF = n, rf
				for _, manual.Assignment = range assignments {
					sp.creates = append(sp.creates, manual)
				}
				sp.creates = append(sp.creates, automatic)
			}
		}
	}
	if sp.profile.Has(model.Join) {
		// Start from nothing, so that a broker can be a newcomer in a short scenario.
		sp.prefix, sp.start = scenario.New(sp.start.ELR), model.Cluster{ELR: sp.start.ELR}
		for n := 2; n <= len(sp.ids); n++ {
			sp.creates = append(sp.creates, model.Command{Verb: model.Join, Brokers: sp.ids[:n]})
		}
	}
	for n := 2; n <= size && sp.profile.Has(model.Grow); n++ {
		sp.creates = append(sp.creates, model.Command{Verb: model.Grow, Topic: topic, Partitions: n})
	}
	return nil
}

// alphabet lists the commands for a cluster that has the partitions and topics of like.
func (sp *space) alphabet(like model.Cluster) []model.Command {
	brokers := like.Brokers
	like.Brokers = nil
	for _, id := range sp.ids {
		b := model.Broker{ID: id}
		if i := slices.IndexFunc(brokers, func(b model.Broker) bool { return b.ID == id }); i >= 0 {
			b = brokers[i]
		}
		like.Brokers = append(like.Brokers, b)
	}
	for i := range sp.size {
		like.Topics, like.Partitions = []model.Topic{{Name: topic}}, append(like.Partitions, model.Partition{Topic: topic, Index: i})
	}
	return append(gen.Every(sp.profile, &like), sp.creates...)
}

// scenario returns the prefix and then path.
func (sp *space) scenario(path []model.Command) *scenario.Scenario {
	sc := *sp.prefix
	sc.Steps = slices.Concat(sc.Steps, scenario.New(sc.ELR, path...).Steps)
	return &sc
}

// followsPartitionZero reports whether p's minimum can differ from what it would
// be alone, because partition 0 caps it.
func (sp *space) followsPartitionZero(p *model.Partition) bool {
	first := sp.start.Partition(p.Topic, 0)
	settings, _ := sp.start.Topic(p.Topic)
	if !sp.start.ELR || first == nil || p.Index == 0 || settings.MinISR <= 1 && !sp.profile.Has(model.Config) {
		return false
	}
	return sp.profile.Has(model.Reassign) || first.Moving() || p.Moving() || len(first.Replicas) != len(p.Replicas)
}

// units splits the first state into clusters whose partitions meet only in the
// brokers and the settings: one for each partition, or for each topic whose
// partition 0 bears on the others.
func (sp *space) units() (units []model.Cluster) {
	for _, t := range sp.start.Topics {
		rows := sp.start.PartitionsOf(t.Name)
		size := 1
		if slices.ContainsFunc(rows, func(p model.Partition) bool { return sp.followsPartitionZero(&p) }) {
			size = len(rows)
		}
		for part := range slices.Chunk(rows, size) {
			unit := sp.start
			unit.Partitions = part
			units = append(units, unit)
		}
	}
	if len(units) == 0 {
		return []model.Cluster{sp.start}
	}
	return units
}
