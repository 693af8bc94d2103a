package gate

import (
	"fmt"
	"io"
	"slices"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/describe"
	"github.com/leadercheck/leadercheck/model/scenario"
)

// maxPlanRows bounds a plan's cluster-wide steps times the cluster's partitions.
const maxPlanRows = 500_000_000

// A Plan is maintenance to be checked.
type Plan struct {
	script *scenario.Scenario
	moves  bool // it is a reassignment, whose new replicas go on to catch up
}

// ReadPlan reads a scenario, or reassignment JSON as [describe.ParsePlan] does.
func ReadPlan(name string, r io.Reader) (*Plan, error) {
	text, err := scenario.ReadText(name, r, 64<<20)
	if err != nil {
		return nil, err
	}
	script, scenarioErr := scenario.Parse(name, text)
	if scenarioErr == nil {
		return &Plan{script: script}, nil
	}
	if script, err = describe.ParsePlan(name, text); script == nil && err == nil {
		err = scenarioErr
	}
	if err != nil {
		return nil, err
	}
	return &Plan{script, true}, nil
}

func (p *Plan) fail(line int, format string, args ...any) error {
	return &scenario.Error{File: p.script.Name, Line: line, Cause: fmt.Sprintf(format, args...)}
}

// newBrokers lists the ids that the plan moves replicas to and does not join itself.
func (p *Plan) newBrokers() (ids model.IDs) {
	if p == nil {
		return nil
	}
	var joined model.IDs
	for _, step := range p.script.Steps {
		switch step.Command.Verb {
		case model.Join:
			joined = joined.With(step.Command.Brokers...)
		case model.Reassign:
			ids = ids.With(step.Command.Brokers.Without(joined...)...)
		}
	}
	return ids
}

func (p *Plan) elr() model.Switch {
	switch {
	case p == nil || p.script.ClusterLine == 0:
		return ""
	case p.script.ELR:
		return model.On
	}
	return model.Off
}

// A planRun is a plan under way.
type planRun struct {
	*check
	start     model.Cluster // its partitions index standings
	standings []standing
}

func (c *check) runPlan(standings []standing) error {
	r := &planRun{check: c, start: c.cluster, standings: standings}
	c.cluster.Partitions = slices.Clone(c.cluster.Partitions)
	steps := c.Plan.script.Steps
	wide := slices.DeleteFunc(slices.Clone(steps), func(s scenario.Step) bool { return aboutOnePartition(&s.Command) })
	if len(wide)*len(c.cluster.Partitions) > maxPlanRows {
		return c.Plan.fail(0, "%d steps on %d partitions is past the limit of %d for their product", len(wide), len(c.cluster.Partitions), maxPlanRows)
	}
	for i := range steps {
		if c.Progress != nil {
			c.Progress(i+1, len(steps))
		}
		if ok, err := r.take(steps[i]); !ok {
			return err
		}
	}
	return r.finishMoves()
}

// finishMoves has the replicas of a reassignment catch up, and reports the moves that stay open.
func (r *planRun) finishMoves() error {
	var open sample
	for _, step := range r.Plan.script.Steps {
		p := r.cluster.Partition(step.Command.Topic, step.Command.Partition)
		if step.Command.Verb != model.Reassign || p == nil {
			continue
		}
		for _, id := range p.Adding.With(step.Command.Brokers...).Without(p.ISR...).Filter(r.cluster.Live) {
			step.Command = model.Command{Verb: model.Sync, Broker: id, Topic: p.Topic, Partition: p.Index}
			if !r.Plan.moves || p.Leader == model.NoLeader || !p.Moving() {
				break
			}
			if ok, err := r.take(step); !ok {
				return err
			}
		}
		if dead := p.Adding.Without(p.Adding.Filter(r.cluster.Live)...); r.Plan.moves && len(dead) > 0 {
			r.report(findingKey{cause: deadTarget, byPlan: true}, p, trigger{}, func() story {
				return story{scene: r.scene(p), detail: p.Name() + " waits for broker " + someIDs(dead)}
			})
		} else if p.Moving() {
			open.add(p)
		}
	}
	if open.count > 0 {
		r.note("unfinished-moves", "Still moving when the plan ends: "+open.String(), "A move waits for its replicas to catch up, and for a leader to copy from.")
	}
	return nil
}

// aboutOnePartition leaves out given, which also sets its topic's settings.
func aboutOnePartition(cmd *model.Command) bool {
	return cmd.NamesPartition() && cmd.Verb != model.Given
}

// take carries out one step and reports what it breaks. It returns false if the plan cannot go on.
func (r *planRun) take(step scenario.Step) (bool, error) {
	cmd := step.Command
	r.steps = append(r.steps, planStep{step.Line, cmd})

	// A step about one partition needs no copy of all the others.
	s := invariants.Step{Before: r.cluster, Command: cmd}
	named := r.cluster.Partition(cmd.Topic, cmd.Partition)
	if named != nil && aboutOnePartition(&cmd) {
		s.Before = r.scene(named, cmd.Brokers.With(named.Replicas[0])...)
	}
	s.After, s.Refusal = model.Apply(s.Before, cmd)
	before := r.cluster
	if named != nil && aboutOnePartition(&cmd) {
		*named, before = *s.After.Partition(cmd.Topic, cmd.Partition), s.Before
	} else {
		r.cluster = s.After
	}
	for _, id := range cmd.Brokers {
		r.events.add(model.Broker{ID: id, Rack: cmd.Rack})
	}
	if ok, err := r.goesAsWritten(&step, &s); !ok {
		return false, err
	}

	for i := range s.After.Partitions {
		if p := &s.After.Partitions[i]; !aboutOnePartition(&cmd) || cmd.Covers(p) {
			if err := r.judge(&s, &before, p); err != nil {
				return false, err
			}
		}
	}
	return r.ctx.Err() == nil, r.ctx.Err()
}

// goesAsWritten holds a step to its expect lines. An election that is not needed is no fault.
func (r *planRun) goesAsWritten(step *scenario.Step, s *invariants.Step) (bool, error) {
	cmd, fault := step.Command, ""
	switch {
	case s.Refusal == step.Refusal, s.Refusal == model.ElectionNotNeeded && step.Refusal == model.Accepted:
	case s.Refusal == model.NotApplicable || s.Refusal == model.UnknownTopicOrPartition:
		return false, r.Plan.fail(step.Line, "`%s` does not fit the cluster at this point (%s): check the names, and which brokers are up", scenario.FormatCommand(cmd), s.Refusal)
	case s.Refusal == model.Accepted:
		fault = "it is accepted, not refused with " + string(step.Refusal)
	default:
		fault = "Kafka would refuse it with " + string(s.Refusal)
	}
	for _, e := range step.Expects {
		if p := r.cluster.Partition(e.Want.Topic, e.Want.Index); fault == "" && p == nil {
			fault = fmt.Sprintf("line %d expects %s, which is not there", e.Line, e.Want.Name())
		} else if fault == "" {
			// A listing has no epochs.
			if diff := p.Diff(&e.Want) & e.Fields &^ model.Epoch; diff != 0 {
				fault = fmt.Sprintf("line %d expects %s %s, and it has %s", e.Line, p.Name(), scenario.FormatFields(&e.Want, diff), scenario.FormatFields(p, diff))
			}
		}
	}
	if fault == "" {
		return true, nil
	}
	p := r.cluster.Partition(cmd.Topic, cmd.Partition)
	if p == nil && len(r.cluster.Partitions) > 0 {
		p = &r.cluster.Partitions[0]
	} else if p == nil {
		p = &r.start.Partitions[0]
	}
	r.report(findingKey{cause: planFails, byPlan: true}, p, trigger{step: int32(len(r.steps))}, func() story {
		told := story{scene: r.scene(p, cmd.Brokers...), detail: fault}
		if s.Refusal != model.Accepted && aboutOnePartition(&cmd) {
			told.commands = []model.Command{cmd}
		}
		return told
	})
	return false, nil
}

// judge reports what a step did to p, and what a surprise just after it would do, if that is new.
func (r *planRun) judge(s *invariants.Step, before *model.Cluster, p *model.Partition) error {
	cmd, was := &s.Command, s.Before.Partition(p.Topic, p.Index)
	concerned := cmd.Topic == p.Topic || p.Replicas.Has(cmd.Broker) && cmd.Topic == "" || cmd.Verb == model.Join && len(p.Replicas.Without(cmd.Brokers...)) < len(p.Replicas)
	if was != nil && was.Diff(p) == 0 && !concerned {
		return nil
	}
	base := standing{outlook: &outlook{}}
	if i, ok := slices.BinarySearchFunc(r.start.Partitions, *p, model.Compare); ok {
		base = r.standings[i]
	}
	told := func() story {
		if was == nil || cmd.Places() || cmd.Verb == model.Given {
			return story{scene: r.scene(p)}
		}
		then := check{cluster: *before}
		return story{scene: then.scene(was, p.Replicas.With(cmd.Brokers...).With(cmd.Broker)...), commands: []model.Command{*cmd}}
	}

	at := trigger{step: int32(len(r.steps))}
	if losesData(*s, p) {
		r.report(findingKey{harm: Data, cause: uncleanInPlan, byPlan: true}, p, at, told)
	}
	if topic, _ := r.cluster.Topic(p.Topic); p.Leader == model.NoLeader && topic.Unclean {
		// Kafka holds this election by itself, on a timer.
		timer := invariants.Step{Before: r.scene(p), Command: model.Command{Verb: model.Elect, Election: model.Unclean, Topic: p.Topic, Partition: p.Index}}
		if timer.After, _ = model.Apply(timer.Before, timer.Command); losesData(timer, p) {
			r.report(findingKey{harm: Data, cause: uncleanOn, byPlan: true}, p, at, func() story {
				s := told()
				s.commands = append(s.commands, timer.Command)
				return s
			})
		}
	}
	// A partition that was offline and now only refuses writes is better off.
	if harm := r.harmOf(&r.cluster, p); harm != "" && harm != base.harm && base.harm != Offline && (was == nil || harm != r.harmOf(&s.Before, was)) {
		r.report(findingKey{harm: harm, cause: r.causeInPlan(p, harm), byPlan: true}, p, at, told)
	}
	if r.Failures == 0 || base.harm == Offline {
		return nil
	}
	o, err := r.outlookOf(p)
	for i := 0; err == nil && i < len(o.risks); i++ {
		risk := &o.risks[i]
		if risk.harm != base.harm && !slices.ContainsFunc(base.outlook.risks, risk.noWorseThan) {
			r.reportRisk(findingKey{byPlan: true}, p, risk, len(r.steps), told)
		}
	}
	return err
}

// noWorseThan reports whether as few failures, of no rarer a kind, did the same harm before.
func (r *risk) noWorseThan(old risk) bool {
	return old.harm == r.harm && len(old.blows) <= len(r.blows) && (!old.hasRack() || r.hasRack())
}
