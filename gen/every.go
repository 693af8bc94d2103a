package gen

import "github.com/leadercheck/leadercheck/model"

// Every lists each command of the profile that concerns c's brokers, topics and
// partitions, whatever their state: the alphabet of an exhaustive search. It has
// no create or grow. Min ISR is set to 1 and 2, and a move's target has up to
// three replicas, or as many as the partition.
func Every(p Profile, c *model.Cluster) (all []model.Command) {
	add := func(wanted bool, cmd model.Command) {
		if wanted && p.Has(cmd.Verb) {
			all = append(all, cmd)
		}
	}
	var ids model.IDs
	for _, b := range c.Brokers {
		ids = append(ids, b.ID)
		for _, verb := range []model.Verb{model.Kill, model.Stop, model.Isolate, model.Restart, model.Heal, model.Sync, model.Unregister} {
			add(true, model.Command{Verb: verb, Broker: b.ID})
		}
		add(true, model.Command{Verb: model.Join, Brokers: model.IDs{b.ID}, Rack: b.Rack})
	}
	add(true, model.Command{Verb: model.Elect, Election: model.Preferred})
	add(!p.NoUnclean, model.Command{Verb: model.Elect, Election: model.Unclean})
	for _, q := range c.Partitions {
		for _, id := range ids {
			add(true, model.Command{Verb: model.Sync, Topic: q.Topic, Partition: q.Index, Broker: id})
			add(true, model.Command{Verb: model.Lag, Topic: q.Topic, Partition: q.Index, Broker: id})
		}
		add(true, model.Command{Verb: model.Elect, Topic: q.Topic, Partition: q.Index, Election: model.Preferred})
		add(!p.NoUnclean, model.Command{Verb: model.Elect, Topic: q.Topic, Partition: q.Index, Election: model.Unclean})
		add(true, model.Command{Verb: model.Cancel, Topic: q.Topic, Partition: q.Index})
		for size := 1; size <= max(3, len(q.Replicas)) && p.Has(model.Reassign); size++ {
			for _, target := range Lineups(ids, size) {
				add(true, model.Command{Verb: model.Reassign, Topic: q.Topic, Partition: q.Index, Brokers: target})
			}
		}
	}
	for _, topic := range c.Topics {
		add(!p.NoMinISR, model.Command{Verb: model.Config, Topic: topic.Name, MinISR: 1})
		add(!p.NoMinISR, model.Command{Verb: model.Config, Topic: topic.Name, MinISR: 2})
		add(!p.NoUnclean, model.Command{Verb: model.Config, Topic: topic.Name, Unclean: model.On})
		add(!p.NoUnclean, model.Command{Verb: model.Config, Topic: topic.Name, Unclean: model.Off})
		add(true, model.Command{Verb: model.Delete, Topic: topic.Name})
	}
	return all
}

// Lineups returns every ordered choice of size ids.
func Lineups(ids model.IDs, size int) (all []model.IDs) {
	if size == 0 {
		return []model.IDs{nil}
	}
	for _, id := range ids {
		for _, rest := range Lineups(ids.Without(id), size-1) {
			all = append(all, model.IDs{id}.With(rest...))
		}
	}
	return all
}
