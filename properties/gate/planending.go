package gate

import (
	"context"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties/internal/whatif"
)

// settledStep stands for a step in the trigger of what shows once a plan has settled.
const settledStep = -1

// An ending judges where a plan leaves the cluster, beside where it would be without the plan.
type ending struct {
	subject  subject // the start, until the plan has run
	options  Options
	present  []*Finding // of the start
	baseline baseline   // of the start once it has settled, if Options.Lasting is set
}

// lastingFailures returns how many losses are tried at the end of a plan.
func lastingFailures(o Options) int {
	switch {
	case !o.Lasting:
		return o.Failures
	case o.StandingOnly:
		return 0
	}
	return max(1, o.Failures)
}

func newEnding(ctx context.Context, start subject, o Options, ignored map[string]bool) (*ending, error) {
	present, err := survey(ctx, &start, o, ignored)
	if err != nil {
		return nil, err
	}
	e := &ending{subject: start, options: o, present: present.Findings}
	if !o.Lasting {
		return e, nil
	}
	e.baseline.partitions = start.cluster.Partitions
	return e, start.eachSettled(ctx, func(_ *subject, _ *model.Partition, profile *whatif.RiskProfile) {
		e.baseline.profiles = append(e.baseline.profiles, profile)
	})
}

// judge reports the cluster as the plan's last step left it, and the lasting harms that the plan brought.
func (e *ending) judge(ctx context.Context, end model.Cluster, findings *findingSet, result *Result) error {
	e.subject.cluster = end
	after, err := survey(ctx, &e.subject, e.options, findings.ignored)
	if err != nil {
		return err
	}
	after.Cleared = onlyIn(e.present, after.Findings)
	after.Added = onlyIn(after.Findings, e.present)
	result.After = after
	if !e.options.Lasting {
		return nil
	}
	return e.subject.eachSettled(ctx, func(settled *subject, p *model.Partition, profile *whatif.RiskProfile) {
		if profile.Now != whatif.Unharmed || len(profile.Risks) > 0 {
			e.judgeSettled(settled, p, profile, findings)
		}
	})
}

// judgeSettled reports the harm and the risks of a settled partition that it would not have without the plan.
func (e *ending) judgeSettled(settled *subject, p *model.Partition, profile *whatif.RiskProfile, findings *findingSet) {
	base := e.baseline.of(p)
	if base.Now == whatif.Offline {
		return // any other harm or risk leaves it better off
	}
	c := &settled.cluster
	show := func() witness { return witness{scene: whatif.Scene(c, p)} }
	reported := profile.Now == whatif.Offline && findings.blamesAStep(p)
	if profile.Now != whatif.Unharmed && profile.Now != base.Now && !reported {
		key := findingKey{harm: Harm(profile.Now), cause: standingCause(c, p), byPlan: true}
		findings.add(key, p, trigger{step: settledStep}, show)
	}
	findings.addRisks(settled, p, newRisks(profile, base), settledStep, show)
}

// standingCause explains a harm that p still has with every registered broker back.
func standingCause(c *model.Cluster, p *model.Partition) cause {
	switch {
	case len(lastingReplicas(c, p)) < len(p.Replicas)-len(p.Removing):
		return unregisteredReplica
	case whatif.IsOffline(c, p):
		return noEligibleLeader
	}
	return noSpareCopy
}

// eachSettled visits each partition in order, as it is once the cluster has
// settled. It settles a topic at a time, to spare a copy of the whole cluster.
func (s *subject) eachSettled(ctx context.Context, visit func(settled *subject, p *model.Partition, profile *whatif.RiskProfile)) error {
	settled := *s
	settled.cluster.Brokers = allLive(s.cluster.Brokers)
	for i, topic := range s.cluster.Topics {
		part := s.cluster
		part.Topics = s.cluster.Topics[i : i+1]
		part.Partitions = s.cluster.PartitionsOf(topic.Name)
		settled.cluster.Topics = part.Topics
		settled.cluster.Partitions = settleRows(&part)
		for j := range settled.cluster.Partitions {
			p := &settled.cluster.Partitions[j]
			profile, err := settled.profile(ctx, p)
			if err != nil {
				return err
			}
			visit(&settled, p, profile)
		}
	}
	return ctx.Err()
}

// describeEnding says, as a clause, what was checked of where the plan leaves the cluster.
func describeEnding(o Options, result *Result) string {
	switch failures := lastingFailures(o); {
	case !o.Lasting || result.After == nil:
		return ""
	case failures == 0:
		return ", and where it leaves the cluster, with no failures"
	default:
		return ", and where it leaves the cluster, with up to " + plural(failures, "failure")
	}
}
