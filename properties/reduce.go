package properties

import (
	"context"
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

const (
	maxExecutions = 5000 // for one reduction

	// A random placer gets this many tries to repeat a fault.
	reduceTries = 12
	replayTries = 100
)

// Reduce shrinks a scenario in which a target breaks a rule, holding that rule
// fixed; expect lines are ignored. The result is small, but not proven shortest.
// If the scenario breaks no rule, the verdict is inconclusive.
func Reduce(ctx context.Context, factory Factory, o Options, sc *scenario.Scenario) *Report {
	s, err := newSuite(factory, o)
	if err != nil {
		return invalid(err)
	}
	e := s.execute(ctx, script{elr: sc.ELR, strict: true, drive: runAll(sc.Commands())})
	return s.reportOne(ctx, e).doubt("the scenario breaks no rule, so there is nothing to reduce")
}

// confirmCrash leaves a crash as a failure only if it recurs and target-responds is in force.
func (s *suite) confirmCrash(e *execution, again func() *execution) {
	if e.Failure == nil || e.Failure.Rule != targetResponds {
		return
	}
	why := "the rule target-responds is off"
	if _, on := s.rule(targetResponds); on {
		if f := again().Failure; f != nil && f.Rule == targetResponds {
			return
		}
		why = "it did not recur"
	}
	e.Failure, e.err = nil, fmt.Errorf("saw %s\nThat is no failure, as %s", e.Failure.Violation.Seen, why)
}

// A reducer looks for a smaller scenario that breaks the same rule first.
type reducer struct {
	*suite
	ctx       context.Context
	rule      string
	trustPins bool

	best       *execution
	commands   []model.Command // those of best
	tried      map[string]bool
	tries      int
	executions int
}

func (s *suite) reduce(ctx context.Context, found *execution) *Trace {
	r := &reducer{suite: s, ctx: ctx, rule: found.Failure.Rule, trustPins: true, tries: 1}
	r.adopt(found)
	if s.confirmCrash(found, func() *execution { return r.run(r.commands) }); found.Failure == nil {
		return found.trace()
	}
	r.probePlacer()

	// Dropping a kill can make an honest pin look unbalanced, so pins are trusted
	// at first. A replay does judge them: if that gets in the way, start again.
	r.shrink()
	if r.trustPins = false; slices.ContainsFunc(r.commands, pinned) && !r.fails(r.commands) && ctx.Err() == nil {
		r.adopt(found)
		r.shrink()
	}

	t := r.best.trace()
	t.Failure.ReducedFrom, t.Failure.Executions = len(found.Frames), r.executions
	if r.tries > 1 {
		t.Failure.Tries = replayTries
	}
	return t
}

func pinned(cmd model.Command) bool { return cmd.Placed != nil }

// probePlacer finds out whether a failing placement comes out the same each time.
func (r *reducer) probePlacer() {
	placed := func(e *execution) string { return scenarioOf(e.elr, e.Frames).String() }
	for i := 0; i < 3 && r.tries == 1 && leavesPlacement(r.commands); i++ {
		if placed(r.run(r.commands)) != placed(r.best) {
			r.tries = reduceTries
		}
	}
}

func (r *reducer) adopt(e *execution) {
	r.best, r.commands = e, e.trace().Scenario.Commands()
}

func (r *reducer) run(commands []model.Command) *execution {
	r.executions++
	return r.execute(r.ctx, script{elr: r.best.elr, strict: true, trustPins: r.trustPins, drive: runAll(commands)})
}

// fails reports whether commands break the rule, and if so makes them the best.
func (r *reducer) fails(commands []model.Command) bool {
	for try := 0; try < r.tries && (try == 0 || leavesPlacement(commands)); try++ {
		if e := r.run(commands); e.Failure != nil && e.Failure.Rule == r.rule && !r.sharedWithModel(r.ctx, e) {
			r.adopt(e)
			return true
		}
	}
	return false
}

// shrink applies the edits, cheap and coarse ones first, until none helps.
func (r *reducer) shrink() {
	r.tried = map[string]bool{}
	for level := 0; level < len(edits); {
		progress := false
		for _, edit := range edits[level] {
			for r.improve(edit) {
				progress = true
			}
		}
		if level++; progress && level > 1 {
			level = 0
		}
	}
}

func (r *reducer) improve(edit edit) bool {
	now := sizeOf(r.commands)
	for candidate := range edit(r.commands, r.best) {
		if r.ctx.Err() != nil || r.executions >= maxExecutions {
			return false
		}
		candidate = r.tidy(candidate)
		size := sizeOf(candidate)
		if len(candidate) == 0 || !size.less(now) || r.tried[size.text] || slices.ContainsFunc(candidate, r.foreign) {
			continue
		}
		r.tried[size.text] = true
		if r.fails(candidate) {
			return true
		}
	}
	return false
}

// foreign reports whether an edit made up a command that the target was promised not to get.
func (r *reducer) foreign(cmd model.Command) bool {
	return cmd.Verb != model.Given && !r.Profile.Has(cmd.Verb)
}

// tidy drops from a candidate what an edit has made pointless. It asks the model,
// which costs the target nothing; but the model's word on a partition counts
// only while the target is held to it.
func (r *reducer) tidy(commands []model.Command) (kept []model.Command) {
	_, faithful := r.suite.rule(matchesModel)
	aboutMissing := r.best.Frames[len(r.best.Frames)-1].due == model.UnknownTopicOrPartition
	c := model.Cluster{ELR: r.best.elr}
	for _, cmd := range commands {
		next, refusal := model.Apply(c, cmd)
		if refusal == model.NotApplicable && (faithful || cmd.Topic == "") || refusal == model.UnknownTopicOrPartition && faithful && !aboutMissing {
			continue
		}
		c, kept = next, append(kept, cmd)
	}
	return kept
}

// A size orders scenarios: by commands, then by how much there is to read.
type size struct {
	commands int
	text     string
}

func sizeOf(commands []model.Command) size {
	return size{len(commands), scenario.New(true, commands...).String()}
}

func (s size) less(t size) bool {
	if s.commands != t.commands {
		return s.commands < t.commands
	}
	return len(s.text) < len(t.text) || len(s.text) == len(t.text) && s.text < t.text
}
