package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/describe"
)

// A reading is a listing in the making. Each of its steps writes down what it could not read.
type reading struct {
	describe.Listing
	view   *View // shares its partitions with the listing
	broker *Broker
	redact func(error) error
}

// Describe reads a cluster as kafka-topics --describe would list it, with its brokers
// and its quorum. An error that the listing quotes goes through redact first.
func Describe(ctx context.Context, broker *Broker, redact func(error) error) (*describe.Listing, error) {
	v, err := readMetadata(ctx, broker)
	if err != nil {
		return nil, err
	}
	if len(v.Partitions) == 0 {
		return nil, errors.New("the cluster shows no partitions to this user, so there is nothing to check")
	}
	r := &reading{view: v, broker: broker, redact: redact}
	r.Partitions = v.Partitions
	r.Brokers = v.Brokers
	for i := range r.Partitions {
		p := &r.Partitions[i]
		p.Epoch = 0 // a listing has none
		if len(p.Replicas) == 0 {
			return nil, fmt.Errorf("the cluster lists no replicas for %s", p.Name())
		}
		if i == 0 || r.Partitions[i-1].Topic != p.Topic {
			r.Topics = append(r.Topics, model.Topic{Name: p.Topic})
		}
	}
	r.Release, r.ReleaseBasis = releaseOf(broker.versions)
	r.readELRs(ctx)
	r.readFencedBrokers(ctx)
	r.readSettings(ctx)
	r.noteHiddenTopics(ctx)
	// These need a controller. They come last, as a request that waits holds up its connection.
	r.readQuorum(ctx)
	r.readMoves(ctx)
	return &r.Listing, ctx.Err()
}

func (r *reading) unread(what string, request kmsg.Key, err error) {
	r.Unread = append(r.Unread, fmt.Sprintf("%s, as %s failed (%v)", what, request.Name(), r.redact(err)))
}

func (r *reading) readELRs(ctx context.Context) {
	r.ELR = model.On
	if !r.broker.elrIsOn() {
		r.ELR = model.Off
		// A partition with no ISR may still wait for an ELR from when the feature was on.
		noISR := func(p model.Partition) bool { return len(p.ISR) == 0 }
		if !r.broker.serves(kmsg.DescribeTopicPartitions) || !slices.ContainsFunc(r.Partitions, noISR) {
			return
		}
	}
	r.ShowsELR = true
	if err := r.view.addELRs(ctx, r.broker); err != nil {
		r.Withheld.ELRs = true
		r.unread("who is in each partition's ELR now", kmsg.DescribeTopicPartitions, err)
	}
}

// readFencedBrokers finds the brokers that are registered and down, which Metadata leaves out.
func (r *reading) readFencedBrokers(ctx context.Context) {
	const firstVersionWithFenced = 2
	req := kmsg.NewPtrDescribeClusterRequest()
	req.IncludeFencedBrokers = true
	resp, err := req.RequestWith(ctx, r.broker)
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err == nil && resp.Version < firstVersionWithFenced {
		err = errors.New("it lists them only from Kafka 4.0")
	}
	if err != nil {
		if r.someReplicaIsDown() {
			r.unread("the racks of brokers that are down", kmsg.DescribeCluster, err)
		}
		return
	}
	for _, b := range resp.Brokers {
		id := model.BrokerID(b.NodeID)
		if b.IsFenced && !r.view.Live(id) {
			r.Fenced = append(r.Fenced, model.Broker{ID: id, Status: model.Killed, Rack: text(b.Rack)})
		}
	}
	slices.SortFunc(r.Fenced, func(a, b model.Broker) int { return int(a.ID) - int(b.ID) })
}

func (r *reading) someReplicaIsDown() bool {
	isDown := func(id model.BrokerID) bool { return !r.view.Live(id) }
	return slices.ContainsFunc(r.Partitions, func(p model.Partition) bool { return slices.ContainsFunc(p.Replicas, isDown) })
}

// noteHiddenTopics warns unless the cluster has no authorizer. Kafka leaves a
// topic out of Metadata, with no sign, if the user may not describe it.
func (r *reading) noteHiddenTopics(ctx context.Context) {
	req := kmsg.NewPtrDescribeACLsRequest()
	// Only the error code matters, so the filter is narrow.
	req.ResourceType = kmsg.ACLResourceTypeCluster
	req.ResourcePatternType = kmsg.ACLResourcePatternTypeLiteral
	req.Operation = kmsg.ACLOperationDescribe
	req.PermissionType = kmsg.ACLPermissionTypeDeny
	resp, err := req.RequestWith(ctx, r.broker)
	if err != nil || resp.ErrorCode != kerr.SecurityDisabled.Code {
		r.Unread = append(r.Unread, "any topic that ACLs hide from this user, as Kafka lists only those that it may describe")
	}
}

func (r *reading) readMoves(ctx context.Context) {
	if r.QuorumLost {
		r.Withheld.Reassignments = true
		r.Unread = append(r.Unread, "open reassignments, as only an active controller lists them")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	// The client finds the controller, which under ZooKeeper is one of the brokers.
	if err := r.view.addMoves(ctx, r.broker.client); err != nil {
		r.Withheld.Reassignments = true
		r.unread("open reassignments", kmsg.ListPartitionReassignments, err)
	}
}
