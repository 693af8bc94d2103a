package shrink

import (
	"cmp"
	"iter"
	"slices"

	"github.com/leadercheck/leadercheck/model"
)

// An edit proposes simpler versions of a failing scenario, likeliest first. It
// never changes its input.
type edit func(commands []model.Command, failed *Failure) iter.Seq[[]model.Command]

// edits are in levels; a level is tried only once those before it have stopped helping.
var edits = [][]edit{
	{pinsToAssignments, keepRelevant, dropRuns, dropPartitions, dropBrokers},
	{gatherJoins, foldIntoCreate, writeFirst, simplifyEach, dropPairs, rename},
	{replacePairs, mergeBrokers, growAsCreate, searchShorter},
}

func seq(proposals ...[]model.Command) iter.Seq[[]model.Command] { return slices.Values(proposals) }

// rewrite returns the commands that keep accepts, after it has edited its copy of each.
func rewrite(commands []model.Command, keep func(i int, cmd *model.Command) bool) (out []model.Command) {
	for i, cmd := range commands {
		if keep(i, &cmd) {
			out = append(out, cmd)
		}
	}
	return out
}

func without(commands []model.Command, from, to int) []model.Command {
	return slices.Concat(commands[:from], commands[to:])
}

func replace(commands []model.Command, i int, with ...model.Command) []model.Command {
	return slices.Concat(commands[:i], with, commands[i+1:])
}

// pinsToAssignments turns pinned creates into plain assignments, which later edits are free to bend.
func pinsToAssignments(commands []model.Command, _ *Failure) iter.Seq[[]model.Command] {
	return seq(rewrite(commands, func(_ int, cmd *model.Command) bool {
		if cmd.Verb == model.Create && cmd.Placed != nil {
			cmd.Assignment = cmd.Placed
			cmd.Placed = nil
			cmd.Partitions, cmd.RF = 0, 0
		}
		return true
	}))
}

// keepRelevant guesses that only the commands that changed the failing partition, its
// topic or a broker matter.
func keepRelevant(commands []model.Command, failed *Failure) iter.Seq[[]model.Command] {
	last := len(commands) - 1
	topic := commands[last].Topic
	culprit := failed.culprit()
	if culprit != nil {
		topic = culprit.Topic
	}
	relevant := func(i int, cmd *model.Command) bool {
		return i == last || failed.Steps[i].Refusal == model.Accepted && (cmd.Topic == "" || cmd.Topic == topic)
	}
	changedCulprit := func(i int, cmd *model.Command) bool {
		if i == 0 || i == last || !cmd.Verb.Takes(model.PartitionOperand, model.PartitionOrAllOperand) {
			return relevant(i, cmd)
		}
		if culprit == nil {
			return false
		}
		if cmd.Verb == model.Produce {
			return relevant(i, cmd) && cmd.Covers(culprit)
		}
		was := failed.Steps[i-1].Cluster.Partition(topic, culprit.Index)
		now := failed.Steps[i].Cluster.Partition(topic, culprit.Index)
		return was != nil && now != nil && (was.Diff(now) != 0 || len(was.FailedDisks) != len(now.FailedDisks))
	}
	return seq(rewrite(commands, changedCulprit), rewrite(commands, relevant))
}

// dropRuns deletes runs of commands, long ones first. The joins and the create
// at the start are nearly always needed, so it works from the end.
func dropRuns(commands []model.Command, _ *Failure) iter.Seq[[]model.Command] {
	return func(yield func([]model.Command) bool) {
		for n := max(1, len(commands)/3); n > 0; n /= 2 {
			for to := len(commands) - 1; to > 0; to -= n {
				from := max(0, to-n)
				keepSetUp := rewrite(commands, func(i int, cmd *model.Command) bool {
					return i < from || i >= to || n > 1 && (cmd.Verb == model.Join || cmd.Verb == model.Create)
				})
				if !yield(keepSetUp) {
					return
				}
			}
		}
	}
}

// dropPairs deletes two commands that may undo each other: about one broker, one topic, or ELR.
func dropPairs(commands []model.Command, _ *Failure) iter.Seq[[]model.Command] {
	return func(yield func([]model.Command) bool) {
		for j, b := range commands[:len(commands)-1] {
			for i, a := range commands[:j] {
				related := a.Broker == b.Broker && a.Broker != 0 || a.Topic == b.Topic && a.Topic != "" || b.Brokers.Has(a.Broker) ||
					a.Verb == model.Feature && b.Verb == model.Feature
				if related && !yield(without(without(commands, j, j+1), i, i+1)) {
					return
				}
			}
		}
	}
}

// dropPartitions keeps one partition of a topic, or all but one.
func dropPartitions(commands []model.Command, failed *Failure) iter.Seq[[]model.Command] {
	return func(yield func([]model.Command) bool) {
		for _, topic := range failed.after().Topics {
			all := failed.after().PartitionsOf(topic.Name)
			for i := range all {
				if all[i].Name() == failed.Partition && !yield(keepPartitions(commands, topic.Name, func(n int) bool { return n == i })) {
					return
				}
			}
			for i := len(all) - 1; i >= 0 && len(all) > 1; i-- {
				if !yield(keepPartitions(commands, topic.Name, func(n int) bool { return n != i })) {
					return
				}
			}
		}
		for _, cmd := range commands {
			if cmd.Verb == model.Create && !yield(keepPartitions(commands, cmd.Topic, func(n int) bool { return n == 0 })) {
				return
			}
		}
	}
}

// keepPartitions renumbers a topic without the others. A grow becomes the
// create if the create is left with nothing.
func keepPartitions(commands []model.Command, topic string, keep func(int) bool) []model.Command {
	kept := func(below int) (n int) {
		for i := range below {
			if keep(i) {
				n++
			}
		}
		return n
	}
	rows := func(all []model.IDs, end int) (out []model.IDs) {
		for i, row := range all {
			if keep(end - len(all) + i) {
				out = append(out, row)
			}
		}
		return out
	}
	var emptied *model.Command
	return rewrite(commands, func(_ int, cmd *model.Command) bool {
		switch {
		case cmd.Topic != topic:
			return true
		case cmd.NamesPartition():
			stays := keep(cmd.Partition)
			cmd.Partition = kept(cmd.Partition)
			return stays
		case !cmd.Verb.Takes(model.NewTopicOperand, model.GrowthOperand):
			return true
		}
		hadRows := cmd.Assignment != nil || cmd.Placed != nil
		cmd.Assignment = rows(cmd.Assignment, len(cmd.Assignment))
		cmd.Placed = rows(cmd.Placed, cmd.Partitions)
		cmd.Partitions = kept(cmd.Partitions)
		if hadRows && cmd.Assignment == nil && cmd.Placed == nil {
			if cmd.Verb == model.Create {
				emptied = cmd
			}
			return false
		}
		if emptied != nil && cmd.Placed != nil {
			*cmd = model.Command{Verb: model.Create, Topic: topic, Assignment: cmd.Placed, MinISR: emptied.MinISR, Unclean: emptied.Unclean}
			emptied = nil
		}
		return true
	})
}

// foldIntoCreate moves the effect of a config, defaults, grow, reassign or second create into a create.
func foldIntoCreate(commands []model.Command, _ *Failure) iter.Seq[[]model.Command] {
	return func(yield func([]model.Command) bool) {
		for j, later := range commands[:len(commands)-1] {
			for i, create := range commands[:j] {
				sameTopic := create.Topic == later.Topic || later.Verb == model.Defaults
				if create.Verb != model.Create || sameTopic == (later.Verb == model.Create) {
					continue
				}
				switch {
				case later.Verb == model.Create && create.Assignment != nil:
					for _, row := range later.Assignment {
						first := create.Assignment[0]
						create.Assignment = append(slices.Clip(create.Assignment), row.With(first...)[:min(len(first), len(row.With(first...)))])
					}
				case later.Verb.Takes(model.SettingsOperand):
					// Of two settings, the riskier one is likelier to be the cause.
					create.MinISR = max(later.MinISR, create.MinISR)
					if create.Unclean != model.On {
						create.Unclean = cmp.Or(later.Unclean, create.Unclean)
					}
				case later.Verb == model.Grow && create.Assignment != nil:
					create.Assignment = slices.Concat(create.Assignment, later.Placed)
				case later.Verb == model.Reassign && later.Partition < len(create.Assignment):
					row := create.Assignment[later.Partition]
					create.Assignment = slices.Clone(create.Assignment)
					create.Assignment[later.Partition] = later.Brokers.With(row...)
					if !yield(replace(without(commands, j, j+1), i, create)) {
						return
					}
					create.Assignment = slices.Clone(create.Assignment)
					create.Assignment[later.Partition] = later.Brokers
				default:
					continue
				}
				if !yield(replace(without(commands, j, j+1), i, create)) {
					return
				}
			}
		}
	}
}

// growAsCreate has a create place what a failing grow placed.
func growAsCreate(commands []model.Command, failed *Failure) iter.Seq[[]model.Command] {
	grow := commands[len(commands)-1]
	p := failed.culprit()
	if grow.Verb != model.Grow || p == nil {
		return seq()
	}
	added := grow.Partitions - len(failed.Before.PartitionsOf(grow.Topic))
	others := rewrite(commands, func(_ int, cmd *model.Command) bool { return cmd.Topic != grow.Topic })
	return seq(append(others, model.Command{Verb: model.Create, Topic: grow.Topic, Partitions: added, RF: len(p.Replicas)}))
}

// simplifyEach strips one detail from one command.
func simplifyEach(commands []model.Command, _ *Failure) iter.Seq[[]model.Command] {
	return func(yield func([]model.Command) bool) {
		for i, cmd := range commands {
			for _, strip := range []func(*model.Command){
				func(c *model.Command) { c.MinISR = 0 },
				func(c *model.Command) { c.Unclean = "" },
				func(c *model.Command) { c.Placed = nil },
				func(c *model.Command) { c.Partitions = min(c.Partitions, max(1, c.Partitions/2)) },
				func(c *model.Command) { c.Partitions = min(c.Partitions, max(1, c.Partitions-1)) },
				func(c *model.Command) { c.RF = min(c.RF, max(1, c.RF-1)) },
				func(c *model.Command) { c.Brokers = c.Brokers[:min(len(c.Brokers), max(1, len(c.Brokers)-1))] },
				func(c *model.Command) { c.Brokers = c.Brokers[max(0, min(1, len(c.Brokers)-1)):] },
				func(c *model.Command) { c.Records = min(c.Records, 1) },
				func(c *model.Command) { c.Records = min(c.Records, max(1, c.Records-1)) },
				func(c *model.Command) {
					if c.Acks == model.AcksOne {
						c.Acks = model.AcksAll
					}
				},
			} {
				simpler := cmd
				strip(&simpler)
				idle := simpler.Verb.Takes(model.SettingsOperand) && simpler.MinISR == 0 && simpler.Unclean == ""
				if !idle && (simpler.Placed == nil || simpler.Partitions == cmd.Partitions && simpler.RF == cmd.RF) && !yield(replace(commands, i, simpler)) {
					return
				}
			}
		}
	}
}

// replacePairs puts one command in the place of two that come to much the same.
func replacePairs(commands []model.Command, _ *Failure) iter.Seq[[]model.Command] {
	return func(yield func([]model.Command) bool) {
		for j, b := range commands {
			for i, a := range commands[:j] {
				var instead []model.Command
				switch fences := a.Verb == model.Kill || a.Verb == model.Stop || a.Verb == model.Isolate; {
				case fences && a.Broker == b.Broker && (b.Verb == model.Restart || b.Verb == model.Heal):
					for _, create := range commands[:j] {
						if create.Verb == model.Create {
							instead = append(instead, model.Command{Verb: model.Lag, Broker: a.Broker, Topic: create.Topic})
						}
					}
				case a.Verb == model.Unregister && b.Verb == model.Join && len(b.Brokers) == 1:
					instead = append(instead, model.Command{Verb: model.Restart, Broker: a.Broker})
				case a.Verb == model.Reassign && b.Verb == model.Reassign:
					instead = append(instead, b)
				}
				for _, cmd := range instead {
					if !yield(without(replace(commands, j, cmd), i, i+1)) || !yield(replace(without(commands, j, j+1), i, cmd)) {
						return
					}
				}
			}
		}
	}
}
