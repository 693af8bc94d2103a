package properties

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties/internal/judge"
)

// Record runs a scenario on a target, judging nothing, and returns a copy whose
// expect lines say what the target did: each refusal, and each partition that
// changed. Placements are pinned and comments are kept.
func Record(ctx context.Context, factory Factory, o Options, sc *scenario.Scenario) (*scenario.Scenario, error) {
	s, sc, err := newSuiteFor(factory, o, sc)
	if err != nil {
		return nil, err
	}
	s.book = s.book.Keep(func(judge.Rule) bool { return false })
	e := s.execute(ctx, script{elr: sc.ELR, strict: true, records: asksForRecords(sc), drive: runAll(sc.Commands())})
	switch {
	case e.err != nil:
		return nil, e.err
	case e.failure != nil:
		return nil, errors.New(e.failure.Violation.Seen)
	case len(e.frames) < len(sc.Steps):
		return nil, fmt.Errorf("the controller faulted at line %d, before the end", sc.Steps[len(e.frames)-1].Line)
	}
	recorded := *sc
	recorded.Steps = slices.Clone(sc.Steps)
	before := &Frame{}
	for i := range e.frames {
		frame := &e.frames[i]
		step := &recorded.Steps[i]
		step.Command = frame.Command
		step.Refusal = frame.Refusal
		step.Expects = expectChanges(before, frame)
		before = frame
	}
	return &recorded, nil
}

// expectChanges returns an expect line for each row whose reported values or read changed.
func expectChanges(before, frame *Frame) (expects []scenario.Expect) {
	for _, p := range frame.Cluster.Partitions {
		reported := model.AllFields &^ frame.omissions.Of(&p)
		was := before.Cluster.Partition(p.Topic, p.Index)
		read, hasRead := frame.Reads[p.Name()]
		hasRead = hasRead && p.Leader != model.NoLeader
		oldRead, hadRead := before.Reads[p.Name()]
		readChanged := hasRead && (!hadRead || !slices.Equal(read, oldRead))
		if was == nil || was.Diff(&p)&reported != 0 || readChanged {
			expects = append(expects, scenario.Expect{Want: p, Fields: reported, Read: read, HasRead: hasRead})
		}
	}
	return expects
}
