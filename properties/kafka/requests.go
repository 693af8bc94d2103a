package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
)

// This file sends what an operator would: the same requests go straight to a
// controller, or through a broker.

const requestTimeoutMillis = 600_000

// administer sends cmd. A refusal comes back as a *kerr.Error.
func administer(ctx context.Context, to kmsg.Requestor, cmd model.Command) error {
	switch cmd.Verb {
	case model.Create:
		return createTopic(ctx, to, cmd)
	case model.Grow:
		return growTopic(ctx, to, cmd)
	case model.Config:
		return configureTopic(ctx, to, cmd)
	case model.Delete:
		return deleteTopic(ctx, to, cmd.Topic)
	case model.Elect:
		return electLeaders(ctx, to, cmd)
	case model.Reassign, model.Cancel:
		return reassign(ctx, to, cmd)
	case model.Unregister:
		resp, err := (&kmsg.UnregisterBrokerRequest{BrokerID: int32(cmd.Broker)}).RequestWith(ctx, to)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(resp.ErrorCode)
	}
	return unsupported(string(cmd.Verb) + " is no request to Kafka")
}

// asRefusal tells Kafka's answers from trouble in reaching it.
func asRefusal(err error) (model.Refusal, error) {
	var code *kerr.Error
	switch {
	case errors.Is(err, kerr.UnknownTopicID):
		return model.UnknownTopicOrPartition, nil
	case !errors.As(err, &code), errors.Is(err, kerr.NotController), errors.Is(err, kerr.RequestTimedOut):
		return model.Accepted, spoiled(err)
	}
	return model.Refusal(code.Message), nil
}

// sole returns the error of the only result in a response.
func sole[T any](results []T, code func(T) int16) error {
	if len(results) != 1 {
		return fmt.Errorf("the response has %d results, for one request", len(results))
	}
	return kerr.ErrorForCode(code(results[0]))
}

func convert[To, From ~int32](ids []From) (out []To) {
	for _, id := range ids {
		out = append(out, To(id))
	}
	return out
}

// settings lists the topic settings in cmd as pairs of name and value.
func settings(cmd model.Command) (pairs [][2]string) {
	if cmd.MinISR > 0 {
		pairs = append(pairs, [2]string{"min.insync.replicas", strconv.Itoa(cmd.MinISR)})
	}
	if cmd.Unclean != "" {
		pairs = append(pairs, [2]string{"unclean.leader.election.enable", strconv.FormatBool(cmd.Unclean == model.On)})
	}
	return pairs
}

// unpinHopeless drops the pin of a create that cannot be placed at all. A pin
// goes as a manual assignment, which Kafka would refuse under another name.
func unpinHopeless(cmd model.Command, registered, live int) model.Command {
	if len(cmd.Placed) > 0 && (len(cmd.Placed[0]) > registered || live == 0) {
		cmd.Placed = nil
	}
	return cmd
}

func createTopic(ctx context.Context, to kmsg.Requestor, cmd model.Command) error {
	topic := kmsg.CreateTopicsRequestTopic{Topic: cmd.Topic, NumPartitions: int32(cmd.Partitions), ReplicationFactor: int16(cmd.RF)}
	rows := cmd.Assignment
	if rows == nil {
		rows = cmd.Placed
	}
	for i, row := range rows {
		topic.NumPartitions, topic.ReplicationFactor = -1, -1
		topic.ReplicaAssignment = append(topic.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: convert[int32](row)})
	}
	for _, s := range settings(cmd) {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: s[0], Value: &s[1]})
	}
	resp, err := (&kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{topic}, TimeoutMillis: requestTimeoutMillis}).RequestWith(ctx, to)
	if err != nil {
		return err
	}
	return sole(resp.Topics, func(t kmsg.CreateTopicsResponseTopic) int16 { return t.ErrorCode })
}

func growTopic(ctx context.Context, to kmsg.Requestor, cmd model.Command) error {
	topic := kmsg.CreatePartitionsRequestTopic{Topic: cmd.Topic, Count: int32(cmd.Partitions)}
	for _, row := range cmd.Placed {
		topic.Assignment = append(topic.Assignment, kmsg.CreatePartitionsRequestTopicAssignment{Replicas: convert[int32](row)})
	}
	resp, err := (&kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{topic}, TimeoutMillis: requestTimeoutMillis}).RequestWith(ctx, to)
	if err != nil {
		return err
	}
	return sole(resp.Topics, func(t kmsg.CreatePartitionsResponseTopic) int16 { return t.ErrorCode })
}

func configureTopic(ctx context.Context, to kmsg.Requestor, cmd model.Command) error {
	topic := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: cmd.Topic}
	for _, s := range settings(cmd) {
		topic.Configs = append(topic.Configs, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: s[0], Op: kmsg.IncrementalAlterConfigOpSet, Value: &s[1]})
	}
	resp, err := (&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{topic}}).RequestWith(ctx, to)
	if err != nil {
		return err
	}
	return sole(resp.Resources, func(r kmsg.IncrementalAlterConfigsResponseResource) int16 { return r.ErrorCode })
}

func deleteTopic(ctx context.Context, to kmsg.Requestor, name string) error {
	req := kmsg.DeleteTopicsRequest{Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}, TimeoutMillis: requestTimeoutMillis}
	resp, err := req.RequestWith(ctx, to)
	if err != nil {
		return err
	}
	return sole(resp.Topics, func(t kmsg.DeleteTopicsResponseTopic) int16 { return t.ErrorCode })
}

func electLeaders(ctx context.Context, to kmsg.Requestor, cmd model.Command) error {
	req := kmsg.ElectLeadersRequest{TimeoutMillis: requestTimeoutMillis}
	if cmd.Election == model.Unclean {
		req.ElectionType = 1
	}
	if cmd.Topic != "" {
		req.Topics = []kmsg.ElectLeadersRequestTopic{{Topic: cmd.Topic, Partitions: []int32{int32(cmd.Partition)}}}
	}
	resp, err := req.RequestWith(ctx, to)
	switch {
	case err != nil:
		return err
	case resp.ErrorCode != 0 || cmd.Topic == "" || len(resp.Topics) == 0:
		return kerr.ErrorForCode(resp.ErrorCode)
	}
	return sole(resp.Topics[0].Partitions, func(p kmsg.ElectLeadersResponseTopicPartition) int16 { return p.ErrorCode })
}

// reassign also cancels, which is a reassignment to no replicas.
func reassign(ctx context.Context, to kmsg.Requestor, cmd model.Command) error {
	req := kmsg.NewPtrAlterPartitionAssignmentsRequest()
	req.TimeoutMillis = requestTimeoutMillis
	req.Topics = []kmsg.AlterPartitionAssignmentsRequestTopic{{Topic: cmd.Topic, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{
		{Partition: int32(cmd.Partition), Replicas: convert[int32](cmd.Brokers)},
	}}}
	resp, err := req.RequestWith(ctx, to)
	switch {
	case err != nil:
		return err
	case resp.ErrorCode != 0 || len(resp.Topics) == 0:
		return kerr.ErrorForCode(resp.ErrorCode)
	}
	return sole(resp.Topics[0].Partitions, func(p kmsg.AlterPartitionAssignmentsResponseTopicPartition) int16 { return p.ErrorCode })
}

// poke sends a write that changes nothing: an election in a topic that cannot
// exist. It wakes the timers of the controller's queue, is answered only when
// all before it is committed, and fails unless the controller is active.
func poke(ctx context.Context, to kmsg.Requestor) error {
	err := electLeaders(ctx, to, model.Command{Election: model.Preferred, Topic: "?"})
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil
	}
	return err
}
