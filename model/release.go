package model

import "cmp"

// A Release is a line of Kafka releases, such as "4.1". Empty is [DefaultRelease].
type Release string

// DefaultRelease is the release that the model follows unless it is told another.
const DefaultRelease Release = "4.3"

// Releases lists the releases that the model knows, oldest first.
func Releases() []Release { return []Release{"3.9", "4.0", "4.1", "4.2", "4.3", "4.4"} }

// Before reports whether r is older than other.
func (r Release) Before(other Release) bool { return cmp.Or(r, DefaultRelease) < other }

// The switches below are all that the model knows of how releases differ.

// HasELR reports whether Eligible Leader Replicas can be on.
func (r Release) HasELR() bool { return !r.Before("4.0") }

// HasCordons reports whether a broker can be cordoned.
func (r Release) HasCordons() bool { return !r.Before("4.3") }

// A broker that registers keeps its ISR seats, and touches no partition.
func (r Release) registersQuietly() bool { return r.Before("4.0") }

// The last known leader is noted when the ISR empties, not when the leader is
// lost, and is elected whether or not it can lead.
func (r Release) trustsLastKnownLeader() bool { return r.Before("4.1") }

// Every move waits for the replicas that it ends on, and for no others: not even
// one that a second move has left both adding and removing.
func (r Release) movesWaitForTarget() bool { return r.Before("4.3") }

// Not even the user may give a replica to a cordoned broker.
func (r Release) refusesCordoned() bool { return !r.Before("4.4") }
