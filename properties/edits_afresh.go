package properties

import (
	"cmp"
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model"
)

const (
	afreshStates   = 1500 // of the model, for each length
	afreshPerDepth = 50   // candidates sent to the target, for each length
)

// afresh gives up on the scenario's history. Deleting commands cannot find out
// that "kill, restart, sync" was only a long way to say "reassign". So this edit
// searches the model, which costs the target nothing, for shorter scenarios of
// one partition whose last step looks most like the failing one.
func afresh(commands []model.Command, failed *execution) iter.Seq[[]model.Command] {
	return func(yield func([]model.Command) bool) {
		last, before := commands[len(commands)-1], failed.Failure.Before
		p := failed.culprit()
		if p == nil || last.Verb == model.Create || last.Verb == model.Grow {
			return
		}
		wanted := likeness(&before, before.Partition(p.Topic, p.Index), &last)
		level := openings(&before, p.Topic, failed.suite.Profile)
		seen := map[string]bool{}
		for length := 3; length < len(commands) && length <= 6; length++ {
			var ends, next []road
			for _, from := range level {
				for _, cmd := range from.alphabet {
					to, refusal := model.Apply(from.cluster, cmd)
					if refusal == model.NotApplicable {
						continue
					}
					r := road{slices.Concat(from.commands, []model.Command{cmd}), to, from.alphabet, 0}
					if cmd.Verb == last.Verb && cmd.Election == last.Election && (cmd.Topic == "") == (last.Topic == "") {
						r.distance = bits.OnesCount32(wanted ^ likeness(&from.cluster, from.cluster.Partition("t", 0), &cmd))
						ends = append(ends, r)
					}
					if length+1 < len(commands) && len(next) < afreshStates && len(to.Partitions) > 0 {
						if key := fmt.Sprint(to); !seen[key] {
							seen[key], next = true, append(next, r)
						}
					}
				}
			}
			slices.SortStableFunc(ends, func(a, b road) int { return cmp.Compare(a.distance, b.distance) })
			for _, r := range ends[:min(len(ends), afreshPerDepth)] {
				if !yield(r.commands) {
					return
				}
			}
			level = next
		}
	}
}

// A road is a scenario, and where it leaves the model.
type road struct {
	commands []model.Command
	cluster  model.Cluster
	alphabet []model.Command
	distance int
}

// openings are the ways to start: two or three brokers, and a partition with the failing topic's settings.
func openings(like *model.Cluster, name string, profile gen.Profile) (roads []road) {
	topic, _ := like.Topic(name)
	for _, ids := range []model.IDs{{1, 2}, {1, 2, 3}} {
		for rf := range ids {
			r := road{cluster: model.Cluster{ELR: like.ELR}, commands: []model.Command{
				{Verb: model.Join, Brokers: ids},
				{Verb: model.Create, Topic: "t", Assignment: []model.IDs{ids[:rf+1]}, MinISR: topic.MinISR},
			}}
			if topic.Unclean {
				r.commands[1].Unclean = model.On
			}
			for _, cmd := range r.commands {
				r.cluster, _ = model.Apply(r.cluster, cmd)
			}
			r.alphabet = gen.Every(profile, &r.cluster)
			roads = append(roads, r)
		}
	}
	return roads
}

// likeness sums up a step of the model, for one partition, in a few bits.
func likeness(c *model.Cluster, p *model.Partition, cmd *model.Command) (traits uint32) {
	next, refusal := model.Apply(*c, *cmd)
	if p == nil || next.Partition(p.Topic, p.Index) == nil {
		return 0
	}
	q := next.Partition(p.Topic, p.Index)
	traits = uint32(p.Diff(q))
	for _, trait := range []bool{
		refusal != model.Accepted, p.Leader == model.NoLeader, q.Leader == model.NoLeader,
		p.Leader == p.Replicas.First(p.ISR.Has), q.Leader == q.Replicas.First(q.ISR.Has), q.ISR.First(q.ISR.Has) == q.Leader,
		p.Moving(), q.Moving(), len(p.ELR) > 0, len(q.ELR) > 0, len(q.ISR) > 1, len(q.Adding) > 0, len(q.Removing) > 0,
		p.Leader == cmd.Broker, p.ISR.Has(cmd.Broker), p.Replicas.Has(cmd.Broker), q.ISR.HasAll(q.Replicas),
		slices.ContainsFunc(q.Replicas.Without(q.ISR...), next.Live),
	} {
		if traits <<= 1; trait {
			traits++
		}
	}
	return traits
}
