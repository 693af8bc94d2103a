// Package whatif says what the loss of brokers and racks does to a partition.
// It knows no findings and no wording. Every election in it is the model's.
//
// Only the loss of a partition's own replicas, or of the controller quorum, can
// change it, and what happens depends on their places in its list, not on their
// ids. A large cluster has few distinct shapes of partition, so each shape goes
// through the model once.
package whatif

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties/internal/identity"
)

// Options say which losses an [Analyzer] tries, and how it judges them.
type Options struct {
	Failures       int // risks are sequences of up to this many losses
	Racks          *Racks
	Quorum         Quorum
	UncappedMinISR bool // brokers to 3.6 do not cap min ISR at the replica count
}

// An Analyzer answers for one goroutine, and remembers its answers by shape,
// so all the clusters that it is asked about must be of one release.
//
// Its methods take a cluster and a partition. The cluster gives the brokers, the
// topic's settings and partition 0. The partition need not be the cluster's own
// row: it may be a candidate placement or state. Neither is changed, and what
// is returned must not be changed either.
type Analyzer struct {
	options   Options
	profiles  map[string]*RiskProfile // by shape
	harms     map[string][]Harm       // by shape and lost places
	sequences int                     // tried so far
}

// New returns an analyzer.
func New(o Options) *Analyzer {
	return &Analyzer{options: o, profiles: map[string]*RiskProfile{}, harms: map[string][]Harm{}}
}

// Options returns the options that the analyzer was given.
func (a *Analyzer) Options() Options { return a.options }

// Profile returns the harm that p has now, and what every sequence of losses
// would do to it. The error is [ErrTooManySequences], or that of ctx.
func (a *Analyzer) Profile(ctx context.Context, c *model.Cluster, p *model.Partition) (*RiskProfile, error) {
	var room [64]byte
	key, shared := identity.Shape(room[:0], c, p, a.options.Racks.rackOf)
	key = a.appendVoters(key, c, p)
	if profile := a.profiles[string(key)]; profile != nil && shared {
		return profile, nil
	}
	profile, err := a.search(c, p)
	if err != nil {
		return nil, err
	}
	if shared {
		a.profiles[string(key)] = profile
	}
	return profile, ctx.Err()
}

// HarmsAfter returns the harms that p has once the given brokers are lost
// together, including one that it has already and keeps. They may
// include voters that are no brokers.
func (a *Analyzer) HarmsAfter(c *model.Cluster, p *model.Partition, lost model.IDs) []Harm {
	harms := a.harmsAfterFencing(c, p, placesOf(p.Replicas, lost))
	if lost.Has(p.Leader) && a.options.Quorum.Lost(c, lost...) {
		return withoutFailover(harms)
	}
	return harms
}

func (a *Analyzer) harmsAfterFencing(c *model.Cluster, p *model.Partition, places placeSet) []Harm {
	var room [64]byte
	key, shared := identity.Shape(room[:0], c, p, a.options.Racks.rackOf)
	key = binary.LittleEndian.AppendUint64(key, uint64(places))
	if harms, known := a.harms[string(key)]; known && shared {
		return harms
	}
	_, harms := a.kill(Scene(c, p), p, places)
	harms = slices.Clip(harms)
	if shared {
		a.harms[string(key)] = harms
	}
	return harms
}
