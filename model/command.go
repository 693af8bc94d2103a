package model

// A Command is one event or request. The operands of its verb say which fields
// count, and package scenario gives it a line of text.
type Command struct {
	Verb    Verb
	Broker  BrokerID // kill, stop, restart, isolate, heal, unregister, sync, lag, fail-disk, lose, wipe, cordon, uncordon
	Brokers IDs      // join: the newcomers; reassign: the target replicas
	Rack    string   // join

	Topic     string // empty in a sync or an elect of all partitions
	Partition int    // sync, lag, elect, reassign, cancel, fail-disk, produce, given
	Election  Election

	Partitions int   // create, grow: the count that the topic is to have
	RF         int   // create; on grow, the replica count to copy if not partition 0's
	Assignment []IDs // create: the user places, and Partitions and RF are unused
	Placed     []IDs // create, grow: pins what the controller chose

	MinISR  int    // create, config, defaults, given; 0 leaves it alone
	Unclean Switch // create, config, defaults, given

	State  *Partition // given: the values
	Fields Fields     // given: which of them to set

	Acks    Acks `json:",omitempty"` // produce
	Records int  `json:",omitempty"` // lose: how many

	ELR Switch `json:",omitempty"` // feature
}

// Covers reports whether cmd names p, or names no topic and so means all.
func (cmd *Command) Covers(p *Partition) bool {
	return cmd.Topic == "" || cmd.Partition == p.Index && cmd.Topic == p.Topic
}

// NamesPartition reports whether cmd is about one partition, not a topic, a broker or all.
func (cmd *Command) NamesPartition() bool {
	return cmd.Topic != "" && cmd.Verb.Takes(PartitionOperand, PartitionOrAllOperand)
}

// Places reports whether cmd has the controller place replicas.
func (cmd *Command) Places() bool {
	return cmd.Verb == Grow || cmd.Verb == Create && cmd.Assignment == nil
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

// Acks says who must hold a record before its producer is answered.
type Acks string

// The settings of a producer's acks.
const (
	AcksAll Acks = "all" // the whole ISR, which must not be under min ISR
	AcksOne Acks = "1"   // the leader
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
	NotEnoughReplicas           Refusal = "NOT_ENOUGH_REPLICAS"
	LeaderNotAvailable          Refusal = "LEADER_NOT_AVAILABLE"
	UnknownServerError          Refusal = "UNKNOWN_SERVER_ERROR"
)
