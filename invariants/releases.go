package invariants

import "github.com/leadercheck/leadercheck/model"

// These are the ways in which releases differ without breaking a rule. The model has
// switches for them too, but the rules keep their own, so that a wrong one shows.

// registersQuietly reports whether a broker that starts a new process keeps its ISR seats.
func registersQuietly(r model.Release) bool { return r.Before("4.0") }

// notesLeaderOnEmptyISR reports whether the last known leader is noted when the ISR
// empties, and not when the leader is lost.
func notesLeaderOnEmptyISR(r model.Release) bool { return r.Before("4.1") }

// movesWaitForTarget reports whether a move waits for all the replicas that it ends on, and for no others.
func movesWaitForTarget(r model.Release) bool { return r.Before("4.3") }

// refusesCordoned reports whether not even the user may give a replica to a cordoned broker.
func refusesCordoned(r model.Release) bool { return !r.Before("4.4") }
