package model

import (
	"hash/crc32"
	"math/rand/v2"
	"slices"
)

// place chooses replicas for count partitions, numbered from first. Like
// Kafka's placer it is random and blind to load; unlike Kafka's, it balances
// leaders over racks too.
//
// The live brokers stand in a ring and take turns to lead. Followers are the
// next in the ring, one further on each time round, so that a dead leader's
// partitions do not all fall to one broker. Dead brokers come last.
func (c *Cluster) place(brokers []Broker, topic string, first, count, rf int) []IDs {
	random := rand.New(rand.NewPCG(c.Seed, uint64(crc32.ChecksumIEEE([]byte(topic)))+uint64(first)))
	var ring, dead []Broker
	for _, i := range random.Perm(len(brokers)) {
		if b := brokers[i]; b.Status == Live {
			ring = append(ring, b)
		} else {
			dead = append(dead, b)
		}
	}
	ring = stripe(ring)

	rows := make([]IDs, count)
	for i := range rows {
		turn := rotate(ring, i)
		queue := slices.Concat(turn[:1], rotate(turn[1:], i/len(ring)), rotate(dead, i))
		rows[i] = make(IDs, rf)
		for j, b := range stripe(queue)[:rf] {
			rows[i][j] = b.ID
		}
	}
	return rows
}

// stripe puts the first broker of each rack before the second of any, and so on.
func stripe(brokers []Broker) []Broker {
	if !slices.ContainsFunc(brokers, func(b Broker) bool { return b.Rack != brokers[0].Rack }) {
		return brokers
	}
	var layers [][]Broker
	depth := map[string]int{}
	for _, b := range brokers {
		if depth[b.Rack] == len(layers) {
			layers = append(layers, nil)
		}
		layers[depth[b.Rack]] = append(layers[depth[b.Rack]], b)
		depth[b.Rack]++
	}
	return slices.Concat(layers...)
}

func rotate(brokers []Broker, by int) []Broker {
	by %= max(1, len(brokers))
	return slices.Concat(brokers[by:], brokers[:by])
}
