package model

// A Command is one event or request. Its verb decides which fields count;
// package scenario gives it a line of text.
type Command struct {
	Verb    Verb
	Broker  BrokerID // kill, stop, restart, isolate, heal, unregister, sync, lag
	Brokers IDs      // join: the newcomers; reassign: the target replicas
	Rack    string   // join

	Topic     string // empty in a sync or an elect of all partitions
	Partition int    // sync, lag, elect, reassign, cancel, given
	Election  Election

	Partitions int   // create, grow: the count that the topic is to have
	RF         int   // create; on grow, the replica count to copy if not partition 0's
	Assignment []IDs // create: the user places, and Partitions and RF are unused
	Placed     []IDs // create, grow: pins what the controller chose

	MinISR  int    // create, config, given; 0 leaves it alone
	Unclean Switch // create, config, given

	State  *Partition // given: the values
	Fields Fields     // given: which of them to set
}

// Covers reports whether cmd names p, or names no topic and so means all.
func (cmd *Command) Covers(p *Partition) bool {
	return cmd.Topic == "" || cmd.Partition == p.Index && cmd.Topic == p.Topic
}

// NamesPartition reports whether cmd is about one partition, not a topic, a broker or all.
func (cmd *Command) NamesPartition() bool {
	return cmd.Topic != "" && cmd.Verb != Create && cmd.Verb != Grow && cmd.Verb != Config && cmd.Verb != Delete
}

// Places reports whether cmd has the controller place replicas.
func (cmd *Command) Places() bool {
	return cmd.Verb == Grow || cmd.Verb == Create && cmd.Assignment == nil
}

// A Verb is a kind of command, spelled as in scenario files.
type Verb string

// The verbs.
const (
	Join       Verb = "join"       // new brokers register and become live
	Kill       Verb = "kill"       // kill -9: fenced, and the next start is unclean
	Stop       Verb = "stop"       // controlled shutdown: the next start is clean
	Restart    Verb = "restart"    // live again, not yet caught up
	Isolate    Verb = "isolate"    // fenced with the process still running
	Heal       Verb = "heal"       // unfenced after Isolate
	Unregister Verb = "unregister" // forget a killed or stopped broker
	Sync       Verb = "sync"       // a replica catches up and joins the ISR
	Lag        Verb = "lag"        // a follower falls out of the ISR
	Create     Verb = "create"
	Grow       Verb = "grow"
	Config     Verb = "config"
	Delete     Verb = "delete"
	Elect      Verb = "elect"
	Reassign   Verb = "reassign"
	Cancel     Verb = "cancel"
	Given      Verb = "given" // sets a scene; no real controller can do it
)

// Verbs lists what a controller can be asked or told: every verb but [Given].
func Verbs() []Verb {
	return []Verb{Join, Kill, Stop, Restart, Isolate, Heal, Unregister, Sync, Lag,
		Create, Grow, Config, Delete, Elect, Reassign, Cancel}
}

// An Election says how far the controller may go to find a leader.
type Election string

// The elections that can be asked for.
const (
	Preferred Election = "preferred"
	Unclean   Election = "unclean"

	clean     Election = "clean"
	bySetting Election = "" // unclean where the topic allows it, else clean
)

// A Switch turns a setting on or off. The zero value leaves it alone.
type Switch string

// The positions of a Switch.
const (
	On  Switch = "on"
	Off Switch = "off"
)

// A Refusal is the name of the Kafka error that answers a command.
type Refusal string

// The answers. NotApplicable is for what could not be sent to Kafka at all,
// such as killing a dead broker. The model never gives UnknownServerError.
const (
	Accepted                    Refusal = ""
	NotApplicable               Refusal = "NOT_APPLICABLE"
	TopicAlreadyExists          Refusal = "TOPIC_ALREADY_EXISTS"
	InvalidTopic                Refusal = "INVALID_TOPIC_EXCEPTION"
	UnknownTopicOrPartition     Refusal = "UNKNOWN_TOPIC_OR_PARTITION"
	InvalidReplicationFactor    Refusal = "INVALID_REPLICATION_FACTOR"
	InvalidPartitions           Refusal = "INVALID_PARTITIONS"
	InvalidReplicaAssignment    Refusal = "INVALID_REPLICA_ASSIGNMENT"
	PolicyViolation             Refusal = "POLICY_VIOLATION"
	IneligibleReplica           Refusal = "INELIGIBLE_REPLICA"
	NoReassignmentInProgress    Refusal = "NO_REASSIGNMENT_IN_PROGRESS"
	ElectionNotNeeded           Refusal = "ELECTION_NOT_NEEDED"
	PreferredLeaderNotAvailable Refusal = "PREFERRED_LEADER_NOT_AVAILABLE"
	EligibleLeadersNotAvailable Refusal = "ELIGIBLE_LEADERS_NOT_AVAILABLE"
	UnknownServerError          Refusal = "UNKNOWN_SERVER_ERROR"
)
