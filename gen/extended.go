package gen

import (
	"cmp"

	"github.com/leadercheck/leadercheck/model"
)

// A profile with feature or cordon leans to runs in which they matter, since on
// a healthy cluster with brokers to spare neither changes anything.

// upgradeShares is in the mix of one run in three: ELR is turned on and off, and
// defaults change, while brokers fail and return.
var upgradeShares = map[model.Verb]int{
	model.Feature: 25, model.Defaults: 8, model.Failover: 6, model.Kill: 40, model.Stop: 20, model.Restart: 35,
}

// cordonShares is in the mix of one run in six: replicas are placed and moved
// while few brokers, or none, may take them.
var cordonShares = map[model.Verb]int{
	model.Cordon: 35, model.Uncordon: 10, model.Create: 20, model.Grow: 20, model.Delete: 8, model.Reassign: 20,
}

// InRelease reports whether a release has the verb. No profile draws one that the
// cluster's release lacks, since the model would call it NOT_APPLICABLE.
func InRelease(verb model.Verb, release model.Release) bool {
	switch verb {
	case model.Feature:
		return release.HasELR()
	case model.Cordon, model.Uncordon:
		return release.HasCordons()
	}
	return true
}

// defaults names the min ISR that is already the default one time in four, since
// even that voids the ELRs. Under a bound on min ISR it names no other.
func (r *resolver) defaults() bool {
	minISR := choose([]int{2, 1, 0, 3, 2, 0}, r.a)
	if r.b%4 == 3 {
		minISR = cmp.Or(r.cluster.DefaultMinISR, minISR)
	}
	r.settings(minISR, choose([]model.Switch{"", model.On, model.Off, "", model.On}, r.c))
	if r.Profile.MinISR > 0 && minISR > 0 {
		r.cmd.MinISR = r.Profile.MinISR
	}
	return r.cmd.MinISR > 0 || r.cmd.Unclean != ""
}

// feature turns ELR the other way. An op that may be invalid asks for what is already so.
func (r *resolver) feature() bool {
	wantsELR := !r.cluster.ELR
	if r.mayBeInvalid {
		wantsELR = r.cluster.ELR
	}
	r.cmd.ELR = model.Off
	if wantsELR {
		r.cmd.ELR = model.On
	}
	return true
}

// cordon picks a live broker that the command would change. An op that may be
// invalid takes any live broker.
func (r *resolver) cordon() bool {
	wantsCordon := r.cmd.Verb == model.Cordon
	ids := r.brokers(model.Live).Filter(func(id model.BrokerID) bool {
		return r.mayBeInvalid || r.cluster.Cordoned(id) != wantsCordon
	})
	r.cmd.Broker = choose(ids, r.a)
	return len(ids) > 0
}
