package sim

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
)

const clusterID = "leadercheck-simulatedA" // 16 bytes in base 64, as Kafka's are

func (c *Cluster) endpoints(withFenced bool) (endpoints []kmsg.DescribeClusterResponseBroker) {
	for _, b := range c.state.Brokers {
		endpoint := kmsg.DescribeClusterResponseBroker{NodeID: int32(b.ID), Host: host, Port: c.listeners[b.ID].port(), IsFenced: b.Status != model.Live}
		if b.Rack != "" {
			endpoint.Rack = &b.Rack
		}
		if withFenced || !endpoint.IsFenced {
			endpoints = append(endpoints, endpoint)
		}
	}
	return endpoints
}

// adminBroker is the one that clients are told is the controller. Under KRaft that is any live broker.
func (c *Cluster) adminBroker() int32 {
	for _, b := range c.state.Brokers {
		if b.Status == model.Live {
			return int32(b.ID)
		}
	}
	return int32(noBroker)
}

func (c *Cluster) describeCluster(req *kmsg.DescribeClusterRequest) kmsg.Response {
	const brokerEndpoints, controllerEndpoints = 1, 2
	resp := kmsg.NewPtrDescribeClusterResponse()
	switch req.EndpointType {
	case brokerEndpoints:
		resp.ClusterID = clusterID
		resp.ControllerID = c.adminBroker()
		resp.Brokers = c.endpoints(req.IncludeFencedBrokers)
	case controllerEndpoints:
		resp.ErrorCode = kerr.MismatchedEndpointType.Code
	default:
		resp.ErrorCode = kerr.UnsupportedEndpointType.Code
	}
	return resp
}

func (c *Cluster) unregisterBroker(req *kmsg.UnregisterBrokerRequest) kmsg.Response {
	id := model.BrokerID(req.BrokerID)
	result := failure(kerr.BrokerIDNotRegistered, "Broker ID %d is not currently registered", id)
	if c.state.Status(id) != model.Unregistered {
		result = outcomeOf(c.submit(model.Command{Verb: model.Unregister, Broker: id}, false))
	}
	return &kmsg.UnregisterBrokerResponse{ErrorCode: result.code, ErrorMessage: result.message}
}
