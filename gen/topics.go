package gen

import (
	"cmp"
	"slices"

	"github.com/leadercheck/leadercheck/model"
)

// This file resolves the ops that make or change a topic.

func (r *resolver) topicExists(name string) bool {
	_, exists := r.cluster.Topic(name)
	return exists
}

// existingTopic picks a topic. An op that may be invalid takes any name.
func (r *resolver) existingTopic() bool {
	names := slices.DeleteFunc(slices.Clone(topics), func(name string) bool {
		return !r.mayBeInvalid && !r.topicExists(name)
	})
	r.cmd.Topic = choose(names, r.b)
	return len(names) > 0
}

// newTopic picks the first free name. An op that may be invalid takes any.
func (r *resolver) newTopic() bool {
	if r.mayBeInvalid {
		r.cmd.Topic = choose(topics, r.b)
		return true
	}
	free := slices.DeleteFunc(slices.Clone(topics), r.topicExists)
	r.cmd.Topic = choose(free, 0)
	return len(free) > 0
}

// create has the user place the replicas half of the time.
func (r *resolver) create() bool {
	brokers := len(r.cluster.Brokers)
	if !r.newTopic() || brokers == 0 {
		return false
	}
	r.settings(choose([]int{0, 2, 0, 2, 3, 1, 2}, r.c), choose(r.Profile.uncleanAtCreation(), r.c))
	r.cmd.MinISR = cmp.Or(r.Profile.MinISR, r.cmd.MinISR)
	rf := cmp.Or(r.Profile.RF, choose([]int{2, 3, 1, 2, 3, 4, 2}, r.a/2))
	if r.a%2 == 1 {
		r.cmd.Assignment = r.assignment(rf)
		return true
	}
	r.cmd.Partitions = choose([]int{1, 2, 3, 1, 4, 2, 6, 1, 9, 5, maxPartitions}, r.b)
	r.cmd.RF = min(rf, brokers)
	if r.mayBeInvalid {
		r.cmd.Partitions -= r.c % 2        // perhaps none
		r.cmd.RF = r.a / 2 % (brokers + 2) // from none to one too many
		r.cmd.RF = cmp.Or(r.Profile.RF, r.cmd.RF)
	}
	return true
}

// assignment lists the replicas of up to three partitions. An op that may be
// invalid sometimes adds a list of another length.
func (r *resolver) assignment(rf int) (lists []model.IDs) {
	stride := 7 * (1 + r.c%3)
	for i := range choose([]int{1, 1, 2, 1, 3}, r.a/2) {
		lists = append(lists, r.replicaList(r.b+i*stride, rf))
	}
	if r.mayBeInvalid && r.c%4 == 2 {
		lists = append(lists, r.replicaList(r.b, rf%3+1))
	}
	return lists
}

// grow adds up to four partitions. An op that may be invalid adds none.
func (r *resolver) grow() bool {
	if !r.existingTopic() {
		return false
	}
	r.cmd.Partitions = len(r.cluster.PartitionsOf(r.cmd.Topic))
	if !r.mayBeInvalid {
		r.cmd.Partitions += 1 + r.a%4
	}
	return r.cmd.Partitions <= maxPartitions
}

func (r *resolver) config() bool {
	r.settings(choose([]int{1, 2, 0, 3, 0}, r.a), choose([]model.Switch{"", model.On, model.Off}, r.c))
	setsSomething := r.cmd.MinISR > 0 || r.cmd.Unclean != ""
	return r.existingTopic() && setsSomething
}

// settings sets those that the profile leaves free.
func (r *resolver) settings(minISR int, unclean model.Switch) {
	if !r.Profile.NoMinISR && r.Profile.MinISR == 0 {
		r.cmd.MinISR = minISR
	}
	if !r.Profile.NoUnclean {
		r.cmd.Unclean = unclean
	}
}

// uncleanAtCreation lists what a new topic may say of unclean elections. Saying
// off differs from saying nothing only where the default can change.
func (p Profile) uncleanAtCreation() []model.Switch {
	if p.Has(model.Defaults) {
		return []model.Switch{"", "", model.On, model.Off}
	}
	return []model.Switch{"", "", model.On}
}
