package explore

import (
	"encoding/binary"
	"slices"

	"github.com/leadercheck/leadercheck/model"
)

// A codec packs a cluster into a key, and back. A key never has epochs.
type codec struct {
	elr bool

	// lean also leaves out what cannot change the model's future: the order of
	// the ISR and, with ELR off, min ISR and whether a broker stopped cleanly.
	lean bool

	// keepStops keeps the last of those after all, for a walk that tests it.
	keepStops bool

	// If from is set, broker from[i] is written as to[i].
	from, to model.IDs
}

func (k *codec) rename(id model.BrokerID) model.BrokerID {
	if i := slices.Index(k.from, id); i >= 0 {
		return k.to[i]
	}
	return id
}

func putInt(key []byte, n int) []byte { return binary.AppendUvarint(key, uint64(n+1)) }

func putString(key []byte, s string) []byte { return append(putInt(key, len(s)), s...) }

func (k *codec) putIDs(key []byte, ids model.IDs, ordered bool) []byte {
	if len(ids) == 0 {
		return append(key, 1)
	}
	var room [maxBrokers]model.BrokerID
	renamed := room[:0]
	for _, id := range ids {
		renamed = append(renamed, k.rename(id))
	}
	if !ordered && len(renamed) > 1 {
		slices.Sort(renamed)
	}
	key = putInt(key, len(ids))
	for _, id := range renamed {
		key = putInt(key, int(id))
	}
	return key
}

// context appends the part of the key that all partitions share.
func (k *codec) context(key []byte, c *model.Cluster) []byte {
	var room [maxBrokers]model.Broker
	brokers := append(room[:0], c.Brokers...)
	if k.from != nil {
		for i := range brokers {
			brokers[i].ID = k.rename(brokers[i].ID)
		}
		slices.SortFunc(brokers, func(a, b model.Broker) int { return int(a.ID - b.ID) })
	}
	key = putInt(key, len(brokers))
	for _, b := range brokers {
		key = putString(append(putInt(key, int(b.ID)), byte(k.status(b.Status))), b.Rack)
	}
	key = putInt(key, len(c.Topics))
	for _, t := range c.Topics {
		settings := 2 * t.MinISR
		if k.lean && !k.elr {
			settings = 0
		}
		if t.Unclean {
			settings++
		}
		key = putInt(putString(key, t.Name), settings)
	}
	return key
}

func (k *codec) status(s model.Status) model.Status {
	if s == model.Stopped && k.lean && !k.elr && !k.keepStops {
		return model.Killed
	}
	return s
}

func (k *codec) encode(key []byte, c *model.Cluster) []byte {
	key = k.context(key, c)
	for i := range c.Partitions {
		p := &c.Partitions[i]
		key = putInt(putInt(putString(key, p.Topic), p.Index), int(k.rename(p.Leader)))
		key = k.putIDs(k.putIDs(key, p.Replicas, true), p.ISR, !k.lean)
		for _, set := range [...]model.IDs{p.ELR, p.LastKnownELR, p.Adding, p.Removing} {
			key = k.putIDs(key, set, false)
		}
	}
	return key
}

func (k *codec) decode(key []byte) model.Cluster {
	number := func() int {
		n, size := binary.Uvarint(key)
		key = key[size:]
		return int(n) - 1
	}
	text := func() (s string) {
		n := number()
		s, key = string(key[:n]), key[n:]
		return s
	}
	room := make(model.IDs, 0, len(key))
	ids := func() model.IDs {
		from := len(room)
		for range number() {
			room = append(room, model.BrokerID(number()))
		}
		return room[from:len(room):len(room)]
	}

	c := model.Cluster{ELR: k.elr, Brokers: make([]model.Broker, number())}
	for i := range c.Brokers {
		c.Brokers[i] = model.Broker{ID: model.BrokerID(number()), Status: model.Status(number() + 1), Rack: text()}
	}
	for range number() {
		name, settings := text(), number()
		c.Topics = append(c.Topics, model.Topic{Name: name, MinISR: settings / 2, Unclean: settings%2 == 1})
	}
	for len(key) > 0 {
		c.Partitions = append(c.Partitions, model.Partition{
			Topic: text(), Index: number(), Leader: model.BrokerID(number()),
			Replicas: ids(), ISR: ids(), ELR: ids(), LastKnownELR: ids(), Adding: ids(), Removing: ids(),
		})
	}
	return c
}
