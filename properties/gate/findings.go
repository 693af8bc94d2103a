package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

const maxTriggers = 100

// A Finding is one harm with one cause, however many partitions share it.
type Finding struct {
	Harm     Harm   `json:"harm,omitempty"` // empty for a plan that cannot be carried out
	Cause    string `json:"cause"`
	Failures int    `json:"failures"` // how many it takes; 0 if it is so now, or after a step of the plan
	ByPlan   bool   `json:"by_plan"`
	Fails    bool   `json:"fails"`            // it fails the gate
	Waiver   string `json:"waiver,omitempty"` // or why not

	Summary      string    `json:"summary"`
	Partitions   int       `json:"partitions"`
	Examples     []string  `json:"examples"` // the first few partitions
	Triggers     []Trigger `json:"triggers"` // the worst 100
	TriggerCount int       `json:"trigger_count"`
	Fix          string    `json:"fix"`

	Scenario string `json:"scenario"`         // the shortest, for the first example
	Replay   string `json:"replay,omitempty"` // a command that runs it, set by whoever saves it

	key      findingKey
	sample   sample
	seen     map[partitionKey]bool
	last     partitionKey
	triggers map[trigger]int
	story    story
}

// A Trigger is a loss or a step of the plan, and how many partitions it harms.
type Trigger struct {
	Name       string `json:"name"`
	Partitions int    `json:"partitions"`
}

type findingKey struct {
	harm                              Harm
	cause                             cause
	failures                          int
	rack, byPlan, ignored, brokenRule bool
}

type partitionKey struct {
	topic string
	index int
}

// A trigger is a set of events, after a step of the plan if step is not 0.
type trigger struct {
	step, count int32
	events      [maxFailures]event
}

type planStep struct {
	line    int
	command model.Command
}

// A story is how one partition comes to harm.
type story struct {
	partition partitionKey
	scene     model.Cluster
	commands  []model.Command
	detail    string
}

// report files a harm to p. tell is called only for a finding's first partition.
func (c *check) report(key findingKey, p *model.Partition, t trigger, tell func() story) {
	key.ignored = c.ignored[p.Topic] && key.cause != planFails
	f, id := c.findings[key], partitionKey{p.Topic, p.Index}
	if f == nil {
		f = &Finding{key: key, seen: map[partitionKey]bool{}, triggers: map[trigger]int{}, story: tell()}
		f.story.partition, c.findings[key] = id, f
	}
	// Only a plan comes back to a partition later.
	if f.triggers[t]++; f.last != id && !f.seen[id] {
		f.sample.add(p)
	}
	if f.last = id; key.byPlan {
		f.seen[id] = true
	}
}

func (f *Finding) finish(c *check) {
	k := f.key
	f.Harm, f.Cause, f.Failures, f.ByPlan = k.harm, string(k.cause), k.failures, k.byPlan
	f.Partitions, f.Examples, f.Triggers = f.sample.count, f.sample.names, []Trigger{}
	switch {
	case k.ignored:
		f.Waiver = "its topics are ignored"
	case c.Plan != nil && !k.byPlan:
		f.Waiver = "it is there without the plan"
	case slices.Contains(c.Tolerate, k.harm) || k.harm == "" && len(c.Tolerate) == len(harms):
		f.Waiver = "the gate does not fail on it"
	}
	f.Fails = f.Waiver == ""

	delete(f.triggers, trigger{})
	worst := slices.SortedFunc(maps.Keys(f.triggers), func(a, b trigger) int {
		return cmp.Or(f.triggers[b]-f.triggers[a], int(a.step-b.step), slices.Compare(a.events[:], b.events[:]))
	})
	f.TriggerCount = len(worst)
	for _, t := range worst[:min(len(worst), maxTriggers)] {
		f.Triggers = append(f.Triggers, Trigger{c.describe(t), f.triggers[t]})
	}

	explanation, ok := explanations[k.cause]
	if !ok {
		explanation = brokenRule
		explanation[0] += ", " + f.Cause
	}
	f.Summary, f.Fix = fmt.Sprintf("%s: %s", f.headline(), explanation[0]), explanation[1]
	if f.story.detail != "" {
		f.Summary += " (" + f.story.detail + ")"
	}
	f.Scenario = f.story.scenario(f.Summary, k.brokenRule).String()
}

func (c *check) describe(t trigger) string {
	var names []string
	for _, ev := range t.events[:t.count] {
		names = append(names, c.events.name(ev))
	}
	lost := strings.Join(names, " + ")
	if t.step == 0 {
		return lost
	}
	step := c.steps[t.step-1]
	at := fmt.Sprintf("line %d `%s`", step.line, scenario.FormatCommand(step.command))
	if lost == "" {
		return at
	}
	return lost + " after " + at
}

func (f *Finding) headline() string {
	if f.key.cause == deadTarget {
		return plural(f.Partitions, "move") + " cannot finish"
	}
	if f.Harm == "" {
		return "The plan stops at " + f.Triggers[0].Name
	}
	state := map[Harm]string{Offline: "offline", Data: "at risk of losing data", Writes: "refusing acks=all writes"}[f.Harm]
	lost := plural(f.Failures, "broker")
	if f.key.rack && f.Failures == 1 {
		lost = "1 rack"
	} else if f.key.rack {
		lost = fmt.Sprintf("%d racks or brokers", f.Failures)
	}
	when := "now"
	switch {
	case f.ByPlan && f.Failures > 0:
		when = "on the loss of " + lost + " during the plan"
	case f.ByPlan:
		when = "during the plan"
	case f.Failures > 0:
		when = "on the loss of " + lost
	}
	return fmt.Sprintf("%s %s %s", plural(f.Partitions, "partition"), state, when)
}

// compareFindings puts what fails the gate first, then what takes fewer failures,
// then the worse harm, then the larger.
func compareFindings(a, b *Finding) int {
	rank := func(yes bool) int {
		if yes {
			return 0
		}
		return 1
	}
	return cmp.Or(rank(a.Fails)-rank(b.Fails), a.Failures-b.Failures, slices.Index(harms, a.Harm)-slices.Index(harms, b.Harm),
		rank(!a.key.brokenRule)-rank(!b.key.brokenRule), rank(!a.key.rack)-rank(!b.key.rack), b.Partitions-a.Partitions,
		strings.Compare(a.Summary+a.Waiver, b.Summary+b.Waiver))
}
