package gate

import (
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/describe"
	"github.com/leadercheck/leadercheck/properties/internal/whatif"
)

// changesWhoIsEligible reports whether a command can make Kafka forget, in every
// topic, which replicas an offline partition waits for.
func changesWhoIsEligible(cmd *model.Command) bool {
	return cmd.Verb == model.Feature || cmd.Verb == model.Defaults && cmd.MinISR > 0
}

// judgeOutage reports a step after which the return of every broker would no longer
// end p's outage. Before the step p was as given.
func (r *planRun) judgeOutage(s *invariants.Step, was, p *model.Partition) {
	if !changesWhoIsEligible(&s.Command) || p.Leader != model.NoLeader {
		return
	}
	if settlePartition(&s.Before, was).Leader == model.NoLeader || settlePartition(&s.After, p).Leader != model.NoLeader {
		return
	}
	why := defaultInOutage
	switch s.Command.ELR {
	case model.On:
		why = elrOnInOutage
	case model.Off:
		why = elrOffInOutage
	}
	r.findings.add(findingKey{harm: Offline, cause: why, byPlan: true}, p, r.lastStep(), func() witness {
		w := witness{scene: whatif.Scene(&s.Before, was)}.then(s.Command)
		_, comeback := settleScene(whatif.Scene(&s.After, p), p)
		return w.then(comeback...)
	})
}

// blamesAStep reports whether judgeOutage has filed p.
func (fs *findingSet) blamesAStep(p *model.Partition) bool {
	for key, f := range fs.byKey {
		if key.cause != defaultInOutage && key.cause != elrOnInOutage && key.cause != elrOffInOutage {
			continue
		}
		if _, filed := slices.BinarySearch(f.Topics[p.Topic], p.Index); filed {
			return true
		}
	}
	return false
}

// doubtUnseenELRs rules out a pass for such a step if an outage may depend on an ELR that the listing does not show.
func (r *planRun) doubtUnseenELRs(l *describe.Listing, start *model.Cluster) {
	step := r.plan.first(changesWhoIsEligible)
	if step == nil || !start.Release.HasELR() || l.ShowsELR && !l.Withheld.ELRs {
		return
	}
	mayWait := func(p model.Partition) bool { return len(p.ISR) == 0 && !hasELRs(p) && !r.findings.ignored[p.Topic] }
	if i := slices.IndexFunc(start.Partitions, mayWait); i >= 0 {
		r.result.doubtPlan(fmt.Sprintf("line %d of the plan can make the outage of %s last, if it waits for an ELR, which the listing does not show", step.Line, start.Partitions[i].Name()))
	}
}
