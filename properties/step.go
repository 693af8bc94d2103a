package properties

import (
	"errors"
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
)

const optionalFields = model.Epoch | model.ELR | model.LastKnownELR | model.Adding | model.Removing

// do sends one command, judges what came of it, and reports whether the run can go on.
//
// The suite keeps one cluster, e.seen. Its brokers and settings follow from the
// commands, and its partitions are the target's. So the next command is resolved
// against, and the model starts from, what the target really did.
func (e *execution) do(cmd model.Command) bool {
	frame := Frame{Command: cmd}
	want, due := model.Apply(e.seen, cmd)
	switch {
	case due == model.NotApplicable:
		frame.Refusal, frame.due = due, due
	case cmd.Verb == model.Join && len(cmd.Brokers) > 1:
		for i := 0; i < len(cmd.Brokers) && !e.over(); i++ {
			one := cmd
			one.Brokers = cmd.Brokers[i : i+1]
			want, due = model.Apply(e.seen, one)
			e.send(one, want, due, &frame)
		}
		frame.Command = cmd
	default:
		if !e.send(cmd, want, due, &frame) && !e.over() {
			return true
		}
	}
	frame.Cluster = e.seen
	e.Frames = append(e.Frames, frame)
	return !e.over()
}

// send reports whether the target answered. want and due are the model's answer.
func (e *execution) send(cmd model.Command, want model.Cluster, due model.Refusal, frame *Frame) bool {
	out, err := e.apply(cmd)
	if err == nil {
		out.Partitions, err = e.adopt(out.Partitions)
	}
	frame.due = due
	if err != nil {
		e.stumble(cmd, err)
		return false
	}
	s := &e.step
	*s = invariants.Step{Before: e.seen, Command: cmd, Refusal: out.Refusal, Earlier: e.commands}
	s.After = e.seen
	s.After.Partitions = out.Partitions

	pinned := pin(s)
	if cmd.Places() {
		want, due = model.Apply(e.seen, pinned)
	}
	ranAhead := out.CaughtUp && catchUp(s, &want)
	e.Omits |= out.Omits & optionalFields
	e.complete(&s.After, &want, due)

	*frame = Frame{Command: pinned, Refusal: out.Refusal, due: frame.due, asked: cmd}
	e.ranAhead = e.ranAhead || ranAhead
	e.judge(&want, due, ranAhead, out.Excuse)
	e.seen, e.commands = s.After, append(e.commands, cmd)
	return true
}

// adopt returns a sorted copy of what a target reported, since the target may
// go on to overwrite it. Rows that have not changed are shared with the last copy.
func (e *execution) adopt(reported []model.Partition) ([]model.Partition, error) {
	same := func(p, q *model.Partition) bool {
		return p.Index == q.Index && p.Topic == q.Topic && p.Diff(q) == 0 && slices.Equal(p.ISR, q.ISR)
	}
	old, first := e.seen.Partitions, 0
	for first < min(len(old), len(reported)) && same(&old[first], &reported[first]) {
		first++
	}
	if first == len(old) && first == len(reported) && e.Omits == 0 {
		return old, nil
	}
	rows := slices.Clone(reported)
	for i := range rows {
		p := &rows[i]
		if i < first || i < len(old) && same(&old[i], p) {
			*p = old[i]
			continue
		}
		lists := [...]*model.IDs{&p.Replicas, &p.ISR, &p.ELR, &p.LastKnownELR, &p.Adding, &p.Removing}
		all := slices.Concat(p.Replicas, p.ISR, p.ELR, p.LastKnownELR, p.Adding, p.Removing)
		for _, list := range lists {
			n := len(*list)
			*list, all = all[:n:n], all[n:]
		}
	}
	slices.SortFunc(rows, model.Compare)
	for i := range rows {
		if rows[i].Index < 0 || i > 0 && model.Compare(rows[i-1], rows[i]) == 0 {
			return nil, fmt.Errorf("it reported partition %s twice, or with a negative number", rows[i].Name())
		}
	}
	return rows, nil
}

// complete adds to an observed cluster what a target does not report.
func (e *execution) complete(after, want *model.Cluster, due model.Refusal) {
	s := &e.step
	if s.Refusal == model.Accepted {
		after.Brokers, after.Topics = want.Brokers, want.Topics
		if _, known := after.Topic(s.Command.Topic); due != model.Accepted && s.Command.Verb == model.Create && !known {
			after.Topics = withTopic(*after, s.Command)
		}
	} else {
		want = &s.Before
	}
	if e.Omits == 0 {
		return
	}
	after.Partitions = slices.Clone(after.Partitions)
	for i := range after.Partitions {
		p := &after.Partitions[i]
		q := want.Partition(p.Topic, p.Index)
		if q == nil {
			q = &model.Partition{}
		}
		p.Take(q, e.Omits)
	}
}

// withTopic returns c's topics and the one that cmd made, though the model would not have.
func withTopic(c model.Cluster, cmd model.Command) []model.Topic {
	c, _ = model.Apply(c, model.Command{
		Verb: model.Given, Topic: cmd.Topic, MinISR: cmd.MinISR, Unclean: cmd.Unclean,
		State: &model.Partition{}, Fields: model.Replicas,
	})
	return c.Topics
}

// judge holds e.step to the rules. Where replicas ran ahead by themselves, the
// step is really several, and only its end can be judged.
func (e *execution) judge(want *model.Cluster, due model.Refusal, ranAhead bool, excuse string) {
	s := &e.step
	e.tally.step(s, e.suite.situations)
	faulted := s.Refusal == model.UnknownServerError && excuse != ""
	for i := range e.suite.rules {
		rule := &e.suite.rules[i]
		var result invariants.Result
		switch {
		case rule.Name == matchesModel:
			result = compare(s, want, due)
		case rule.Name == targetResponds:
			result = invariants.Held()
		case rule.Needs&e.Omits != 0,
			ranAhead && rule.Kind != invariants.State && rule.Name != neverFaults,
			e.trustPins && rule.Kind == invariants.Placement && s.Command.Placed != nil:
			continue
		default:
			result = rule.Check(s)
		}
		if result.Violation != nil && excuse != "" && rule.Name != neverFaults {
			e.tally.note(&e.tally.excused, excuse)
			e.ended = faulted
			return
		}
		if result.Judged || result.Violation != nil {
			e.tally.rules[i]++
		}
		if result.Violation != nil {
			e.Failure = &Failure{Rule: rule.Name, Statement: rule.Statement, Violation: *result.Violation, Before: s.Before}
			return
		}
	}
	if faulted {
		e.tally.note(&e.tally.excused, excuse)
		e.ended = true
	}
}

// stumble deals with a command that got no answer.
func (e *execution) stumble(cmd model.Command, err error) {
	switch {
	case errors.Is(err, ErrUnsupported) && !e.strict:
		e.tally.note(&e.tally.declined, string(cmd.Verb))
	case errors.Is(err, ErrUnsupported), errors.Is(err, ErrSpoiled), e.ctx.Err() != nil:
		e.err = err
	default:
		rule := Catalogue()[len(Catalogue())-1]
		e.Failure = &Failure{
			Rule: rule.Name, Statement: rule.Statement, Before: e.seen,
			Violation: invariants.Violation{Seen: "a crash: " + err.Error(), Due: "an answer"},
		}
	}
}
