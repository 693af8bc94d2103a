// Package operator uses the model as a simulated cluster, to test an operator's
// answer to "may I restart this broker?".
package operator

import (
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

type policy func(c *model.Cluster, id model.BrokerID) bool

// naive allows a restart if every broker is up, and every partition has a copy to spare.
func naive(c *model.Cluster, _ model.BrokerID) bool {
	return !slices.ContainsFunc(c.Brokers, func(b model.Broker) bool { return b.Status != model.Live }) &&
		!slices.ContainsFunc(c.Partitions, func(p model.Partition) bool { return len(p.Replicas) <= minISR(c, p) })
}

// careful counts the copies that are in sync.
func careful(c *model.Cluster, id model.BrokerID) bool {
	return !slices.ContainsFunc(c.Partitions, func(p model.Partition) bool { return p.ISR.Has(id) && len(p.ISR) <= minISR(c, p) })
}

func minISR(c *model.Cluster, p model.Partition) int {
	topic, _ := c.Topic(p.Topic)
	return max(1, topic.MinISR)
}

func writable(c *model.Cluster, p model.Partition) bool {
	return p.Leader != model.NoLeader && len(p.ISR) >= minISR(c, p)
}

// flaw returns the shortest scenario found in which the policy allows a stop that
// blocks writes, and how many stops it allowed in all.
func flaw(mayRestart policy) (shortest []model.Command, allowed int) {
	plans := gen.Plans(gen.Profile{ELR: model.On, NoRacks: true, NoUnclean: true})
	for seed := range 500 {
		c, history := model.Cluster{ELR: true}, []model.Command{}
		for cmd := range plans.Example(seed).Commands(func() *model.Cluster { return &c }) {
			c, _ = model.Apply(c, cmd)
			history = append(history, cmd)
			for _, b := range c.Brokers {
				if !c.Live(b.ID) || !mayRestart(&c, b.ID) {
					continue
				}
				allowed++
				stop := model.Command{Verb: model.Stop, Broker: b.ID}
				after, _ := model.Apply(c, stop)
				for i, p := range c.Partitions {
					if writable(&c, p) && !writable(&after, after.Partitions[i]) && (shortest == nil || len(history)+1 < len(shortest)) {
						shortest = append(slices.Clone(history), stop)
					}
				}
			}
		}
	}
	return shortest, allowed
}

func Example() {
	found, _ := flaw(naive)
	fmt.Print(scenario.New(true, found...))

	found, allowed := flaw(careful)
	fmt.Println("careful: flawed", found != nil, "- allowed some restarts", allowed > 0)
	// Output:
	// cluster elr=on
	// join 1
	// join 2
	// create t partitions=12 rf=2 min-isr=1
	// lag 2 t-0
	// stop 1
	// careful: flawed false - allowed some restarts true
}
