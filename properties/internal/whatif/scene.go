package whatif

import (
	"cmp"
	"slices"

	"github.com/leadercheck/leadercheck/model"
)

// Scene cuts a cluster down to one partition: its topic, its brokers and those
// in also, and partition 0 where that caps its min ISR. The settings in force
// become the topic's own, so a scene has no defaults.
func Scene(c *model.Cluster, p *model.Partition, also ...model.BrokerID) model.Cluster {
	topic, _ := c.Topic(p.Topic)
	scene := model.Cluster{ELR: c.ELR, Release: c.Release, Topics: []model.Topic{topic}, Partitions: []model.Partition{*p}}
	ids := p.Replicas.With(also...)

	// A partition can stand in for its partition 0 while both keep the same replica count.
	capping := c.CappedBy(p)
	if capping != nil && (len(capping.Replicas) != len(p.Replicas) || capping.Moving() || p.Moving() || len(also) > 0) {
		scene.Partitions = []model.Partition{*capping, *p}
		ids = ids.With(capping.Replicas...)
	}
	for _, id := range ids.With(p.ELR...).Sorted() {
		i, registered := slices.BinarySearchFunc(c.Brokers, id, func(b model.Broker, id model.BrokerID) int { return cmp.Compare(b.ID, id) })
		if registered {
			scene.Brokers = append(scene.Brokers, c.Brokers[i])
		}
	}
	return scene
}
