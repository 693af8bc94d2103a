package properties_test

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties"
	"github.com/leadercheck/leadercheck/properties/mutants"
)

// A machine is what a user would write instead of the suite: a rapid state
// machine over the same controller and rules, with draws that depend on the state.
type machine struct {
	apply    model.Func
	rules    []invariants.Rule
	cluster  model.Cluster
	commands []model.Command
	steps    int

	executions, failedAt int
	counterexample       []model.Command
}

func (m *machine) do(t *rapid.T, cmd model.Command) {
	next, refusal := m.apply(m.cluster, cmd)
	if refusal == model.NotApplicable {
		t.Skip()
	}
	step := invariants.Step{Before: m.cluster, After: next, Command: cmd, Refusal: refusal, Earlier: m.commands}
	m.cluster, m.commands = next, append(m.commands, cmd)
	m.steps++
	for _, rule := range m.rules {
		if rule.Check != nil && rule.Check(&step).Violation != nil {
			if m.counterexample = m.commands; m.failedAt == 0 {
				m.failedAt = m.executions
			}
			t.Fatal(rule.Name)
		}
	}
}

func (m *machine) run(t *rapid.T) {
	m.executions++
	m.cluster, m.commands = model.Cluster{ELR: rapid.Bool().Draw(t, "elr")}, nil
	racks := rapid.IntRange(1, 3).Draw(t, "racks")
	join := func(t *rapid.T, id model.BrokerID) {
		m.do(t, model.Command{Verb: model.Join, Brokers: model.IDs{id}, Rack: []string{"", "a", "b"}[int(id)%racks]})
	}
	for id := range model.BrokerID(rapid.IntRange(1, 6).Draw(t, "brokers")) {
		join(t, id+1)
	}
	actions := map[string]func(*rapid.T){
		"join": func(t *rapid.T) { join(t, model.BrokerID(rapid.IntRange(1, 9).Draw(t, "id"))) },
	}
	for _, verb := range model.Verbs()[1:] {
		actions[string(verb)] = func(t *rapid.T) { m.do(t, m.draw(t, verb)) }
	}
	t.Repeat(actions)
}

func (m *machine) draw(t *rapid.T, verb model.Verb) model.Command {
	var ids model.IDs
	for _, b := range m.cluster.Brokers {
		ids = append(ids, b.ID)
	}
	if len(ids) == 0 || verb != model.Create && len(m.cluster.Partitions) == 0 && slices.Index(model.Verbs(), verb) > 6 {
		t.Skip()
	}
	row := func(n int) model.IDs { return rapid.Permutation(ids).Draw(t, "row")[:n] }
	size := func() int { return rapid.IntRange(1, min(4, len(ids))).Draw(t, "size") }
	cmd := model.Command{Verb: verb}
	partition := func() {
		p := rapid.SampledFrom(m.cluster.Partitions).Draw(t, "partition")
		cmd.Topic, cmd.Partition = p.Topic, p.Index
	}
	switch verb {
	case model.Create, model.Config:
		cmd.Topic = rapid.SampledFrom([]string{"t", "u", "v"}).Draw(t, "topic")
		cmd.MinISR, cmd.Unclean = rapid.IntRange(0, 3).Draw(t, "min"), rapid.SampledFrom([]model.Switch{"", model.On, model.Off}).Draw(t, "unclean")
		if verb == model.Create && rapid.Bool().Draw(t, "manual") {
			cmd.Assignment = []model.IDs{row(size())}
		} else if verb == model.Create {
			cmd.Partitions, cmd.RF = rapid.IntRange(1, 6).Draw(t, "partitions"), size()
		}
	case model.Grow:
		partition()
		cmd.Partitions = len(m.cluster.PartitionsOf(cmd.Topic)) + rapid.IntRange(1, 3).Draw(t, "more")
	case model.Delete, model.Cancel:
		partition()
	case model.Reassign:
		partition()
		cmd.Brokers = row(size())
	case model.Elect:
		if cmd.Election = rapid.SampledFrom([]model.Election{model.Preferred, model.Unclean}).Draw(t, "kind"); rapid.Bool().Draw(t, "named") {
			partition()
		}
	default:
		if cmd.Broker = row(1)[0]; verb == model.Lag || verb == model.Sync && rapid.Bool().Draw(t, "named") {
			partition()
		}
	}
	return cmd
}

// lines counts commands as a scenario file would, with neighbouring joins on one line.
func lines(commands []model.Command) int {
	return len(slices.CompactFunc(slices.Clone(commands), func(a, b model.Command) bool {
		return a.Verb == model.Join && b.Verb == model.Join && a.Rack == b.Rack
	}))
}

// quiet lets rapid.Check fail without failing the benchmark.
type quiet struct{ testing.TB }

func (quiet) Logf(string, ...any)   {}
func (quiet) Log(...any)            {}
func (quiet) Errorf(string, ...any) {}
func (quiet) Error(...any)          {}
func (quiet) Fail()                 {}
func (quiet) FailNow()              {}

func runMachine(b *testing.B, apply model.Func, o properties.Options) *machine {
	rules, err := o.Rules()
	require.NoError(b, err)
	for name, value := range map[string]any{"checks": o.Runs, "seed": o.Seed, "nofailfile": true} {
		defer func(old string) { require.NoError(b, flag.Set("rapid."+name, old)) }(flag.Lookup("rapid." + name).Value.String())
		require.NoError(b, flag.Set("rapid."+name, fmt.Sprint(value)))
	}
	m := &machine{apply: apply, rules: rules}
	rapid.Check(quiet{b}, m.run)
	return m
}

// BenchmarkShrinking compares the work from first failure to final
// counterexample, over three seeds of every mutant that both sides catch. It
// leaves out the mutants that the machine cannot be fair on: the one that panics,
// and those whose rule the model breaks too.
func BenchmarkShrinking(b *testing.B) {
	for b.Loop() {
		var cases, missed, longer, suiteRuns, plainRuns, suiteLines, plainLines float64
		for _, m := range mutants.All() {
			rule, ok := invariants.Named(m.Rule)
			for seed := uint64(1); seed <= 3 && ok && rule.Scope == invariants.Always; seed++ {
				o := m.Options(properties.Options{Runs: 10_000, Seed: seed})
				plain := runMachine(b, m.Apply, o)
				r := properties.Check(b.Context(), properties.Pure(m.Apply), o)
				requireVerdict(b, properties.Fail, r)
				if plain.failedAt == 0 {
					missed++
					continue
				}
				cases++
				ours, theirs := len(r.Culprit().Frames), lines(plain.counterexample)
				if ours > theirs {
					longer++
					b.Logf("%s, seed %d: %d commands against %d\n%s", m.Name, seed, ours, theirs, r.Culprit().Scenario)
				}
				suiteRuns, plainRuns = suiteRuns+float64(r.Culprit().Failure.Executions), plainRuns+float64(plain.executions-plain.failedAt)
				suiteLines, plainLines = suiteLines+float64(ours), plainLines+float64(theirs)
			}
		}
		for unit, value := range map[string]float64{
			"cases": cases, "missed-by-plain": missed, "longer-than-plain": longer, "x-fewer-executions": plainRuns / suiteRuns,
			"suite-executions": suiteRuns / cases, "plain-executions": plainRuns / cases,
			"suite-commands": suiteLines / cases, "plain-commands": plainLines / cases,
		} {
			b.ReportMetric(value, unit)
		}
	}
}

// BenchmarkSteps measures passing runs of the model under the default rules, on one core.
func BenchmarkSteps(b *testing.B) {
	o := properties.Options{Runs: 3000, Seed: 1}
	for name, run := range map[string]func(*testing.B) int{
		"suite": func(b *testing.B) int { return properties.Check(b.Context(), reference, o).Steps },
		"plain": func(b *testing.B) int { return runMachine(b, model.Apply, o).steps },
	} {
		b.Run(name, func(b *testing.B) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			steps := 0
			for b.Loop() {
				steps += run(b)
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(steps)/b.Elapsed().Seconds(), "steps/s")
			b.ReportMetric(float64(after.Mallocs-before.Mallocs)/float64(steps), "allocs/step")
		})
	}
}
