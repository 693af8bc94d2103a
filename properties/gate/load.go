package gate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/describe"
	"github.com/leadercheck/leadercheck/properties/internal/whatif"
)

// A loader makes a cluster of a listing, and writes down each thing that it has to assume.
type loader struct {
	options Options
	dead    model.IDs // given as dead or as stopped
	voters  model.IDs
	result  *Result
	cluster model.Cluster
	racks   *whatif.Racks
}

func load(l *describe.Listing, o Options, result *Result) (*subject, error) {
	l = withLiveBrokers(l, o.AllLive)
	ld := &loader{options: o, dead: o.Dead.With(o.Stopped...), voters: votersOf(l, o), result: result}
	ld.cluster.Partitions = slices.Clone(l.Partitions)
	if err := ld.loadRelease(l); err != nil {
		return nil, err
	}
	if err := ld.loadBrokers(l); err != nil {
		return nil, err
	}
	ld.loadRacks(l)
	quorum, err := ld.loadQuorum(l)
	if err != nil {
		return nil, err
	}
	ld.loadELR(l)
	ld.loadSettings(l)
	ld.loadDisks()
	ld.loadCaveats(l)
	lossyFencings := whatif.FenceDead(&ld.cluster, ld.dead.Has)
	return &subject{
		cluster:       ld.cluster,
		racks:         ld.racks,
		analyzer:      whatif.New(whatif.Options{Failures: o.Failures, Racks: ld.racks, Quorum: quorum, UncappedMinISR: o.UncappedMinISR}),
		failures:      o.Failures,
		quorumLost:    l.QuorumLost || quorum.Lost(&ld.cluster),
		lossyFencings: lossyFencings,
	}, nil
}

// loadCaveats passes on what the listing itself assumes or lacks.
func (ld *loader) loadCaveats(l *describe.Listing) {
	ld.result.Assumptions = append(ld.result.Assumptions, l.Assumed...)
	ld.result.skip(l.Unread...)
	if l.Observers > 0 {
		ld.result.assume("%d observer replicas are left out: they are outside the ISR by design, and are taken never to lead.", l.Observers)
		ld.result.skip("what observers would do: one that is promoted may keep a partition online or writable where a finding says otherwise")
	}
	if l.Partial != "" {
		ld.result.assume("The listing is partial (%s). Only its rows are checked. (--partial)", l.Partial)
	}
}

// minISRShownByELR returns the least min ISR that fits a topic's rows, or 0 if they
// show nothing. A partition that has a leader has an ELR only while it is under min ISR.
func minISRShownByELR(partitions []model.Partition) (least int) {
	for i := range partitions {
		if p := &partitions[i]; p.Leader != model.NoLeader && len(p.ELR) > 0 {
			least = max(least, len(p.ISR)+1)
		}
	}
	return least
}

func (ld *loader) loadSettings(l *describe.Listing) {
	var noMin, minByELR, noUnclean, overMin, empty []string
	ld.cluster.Topics = slices.Clone(l.Topics)
	for i := range ld.cluster.Topics {
		t := &ld.cluster.Topics[i]
		if len(ld.cluster.PartitionsOf(t.Name)) == 0 {
			empty = append(empty, t.Name)
			continue
		}
		if t.MinISR == 0 {
			t.MinISR = max(ld.options.MinISR, minISRShownByELR(ld.cluster.PartitionsOf(t.Name)))
			if t.MinISR > ld.options.MinISR {
				minByELR = append(minByELR, fmt.Sprintf("%d for %s", t.MinISR, t.Name))
			} else {
				noMin = append(noMin, t.Name)
			}
		}
		if l.UncleanAssumed[t.Name] && ld.options.Unclean != "" || !l.StatesUnclean[t.Name] {
			t.Unclean = ld.options.Unclean == model.On
			noUnclean = append(noUnclean, t.Name)
		}
		if slices.ContainsFunc(ld.cluster.PartitionsOf(t.Name), func(p model.Partition) bool { return t.MinISR > len(p.Replicas) }) {
			overMin = append(overMin, t.Name)
		}
	}
	if len(empty) > 0 {
		ld.result.skip("topic " + some(empty, len(empty)) + ", for which the listing has no partitions")
	}
	if len(minByELR) > 0 {
		ld.result.assume("min ISR is %s, the least that explains an ELR beside a leader. It may be higher. (--min-isr)", some(minByELR, len(minByELR)))
	}
	if len(noMin) > 0 {
		ld.result.assume("min ISR is %d where the listing does not show it: %s. (--min-isr)", max(1, ld.options.MinISR), some(noMin, len(noMin)))
		if ld.options.MinISR == 0 && !l.AllConfigs {
			ld.result.skip(fmt.Sprintf("blocked writes on %s, whose min ISR is unknown (--min-isr)", some(noMin, len(noMin))))
		}
	}
	if len(noUnclean) > 0 {
		ld.result.assume("Unclean elections are %s where the listing does not show the setting: %s. (--unclean)", cmp.Or(ld.options.Unclean, model.Off), some(noUnclean, len(noUnclean)))
	}
	if len(overMin) > 0 && !ld.options.UncappedMinISR {
		ld.result.assume("min ISR is capped at the replica count, as from Kafka 3.7; older brokers refuse all acks=all writes to %s. (--uncapped-min-isr)", some(overMin, len(overMin)))
	}
}

func (ld *loader) loadELR(l *describe.Listing) {
	if !ld.cluster.Release.HasELR() {
		return
	}
	plan := ld.options.Plan
	mode := cmp.Or(ld.options.ELR, l.ELR, plan.elr())
	firstSwitch := plan.first(func(cmd *model.Command) bool { return cmd.Verb == model.Feature })
	switch {
	case ld.options.ELR == model.Off && slices.ContainsFunc(l.Partitions, func(p model.Partition) bool { return len(p.ELR) > 0 }):
		ld.disregardELRs()
	case ld.options.ELR == "" && l.ELR == model.Off && l.ShowsELR:
		ld.result.assume("Eligible Leader Replicas are off, by the settings in the listing. Their column is printed either way. (--elr)")
	case mode == "" && l.ShowsELR && slices.ContainsFunc(l.Partitions, offlineInSync):
		ld.result.assume("Eligible Leader Replicas are off, as an offline partition keeps its ISR. Their column is printed either way. (--elr)")
	case mode == "" && firstSwitch != nil && firstSwitch.Command.ELR == model.On:
		ld.result.assume("Eligible Leader Replicas are off, as the plan turns them on. (--elr)")
	case mode == "" && firstSwitch != nil && !slices.ContainsFunc(l.Partitions, offlineInSync):
		mode = model.On
		ld.result.assume("Eligible Leader Replicas are on, as the plan turns them off. (--elr)")
	case mode == "" && l.ShowsELR:
		mode = model.On
		ld.result.assume("Eligible Leader Replicas are on, as the listing has a column for them, though that is printed with them off too. (--elr)")
	case mode == "":
		ld.result.assume("Eligible Leader Replicas are off, as the listing shows none. (--elr)")
	case ld.options.ELR == "" && l.ELR == "" && plan.script.Release != "":
		ld.result.assume("Eligible Leader Replicas are %s, by the plan's cluster line. (--elr)", mode)
	}
	ld.cluster.ELR = mode == model.On
	noteLeftovers(ld.cluster.ELR, l.Partitions, ld.result)
}

// disregardELRs empties the ELRs of a cluster that has the feature off. Only a
// partition with no ISR keeps its own, as Kafka still elects from that, once.
func (ld *loader) disregardELRs() {
	var kept sample
	for i := range ld.cluster.Partitions {
		p := &ld.cluster.Partitions[i]
		if len(p.ISR) == 0 && len(p.ELR) > 0 {
			kept.add(p)
			continue
		}
		p.ELR = nil
	}
	var except string
	if kept.count > 0 {
		except = ", but for " + kept.String() + " with no ISR, where they are left from when it was on"
	}
	ld.result.assume("Eligible Leader Replicas are off, as given, so the ELRs in the listing are disregarded%s. (--elr)", except)
}

// offlineInSync reports whether p has no leader and keeps its ISR, which Kafka empties with ELR on.
func offlineInSync(p model.Partition) bool { return p.Leader == model.NoLeader && len(p.ISR) > 0 }
