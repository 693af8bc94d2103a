package model

// The commands about records are only answered here. Package records holds the logs.

func (c *Cluster) produce(cmd *Command) Refusal {
	p := c.Partition(cmd.Topic, cmd.Partition)
	switch {
	case cmd.Acks != AcksAll && cmd.Acks != AcksOne:
		return NotApplicable
	case p == nil:
		return UnknownTopicOrPartition
	case !c.Live(p.Leader) || !p.Replicas.Has(p.Leader): // release 4.0 may elect such a one
		return LeaderNotAvailable
	case cmd.Acks == AcksAll && c.UnderMinISR(p):
		return NotEnoughReplicas
	}
	return Accepted
}

// UnderMinISR reports whether p's leader has too small an ISR to commit records.
// Unlike the controller, a leader caps min ISR at its own partition's replica count.
func (c *Cluster) UnderMinISR(p *Partition) bool {
	topic, _ := c.Topic(p.Topic)
	return len(p.ISR) < max(1, min(topic.MinISR, len(p.Replicas)))
}

func (c *Cluster) lose(cmd *Command) Refusal {
	if c.Status(cmd.Broker) != Killed || cmd.Records < 1 {
		return NotApplicable
	}
	return Accepted
}

// wipe takes the mark of a clean shutdown along with the logs.
func (c *Cluster) wipe(id BrokerID) Refusal {
	if !c.down(id) {
		return NotApplicable
	}
	c.editBroker(id).Status = Killed
	return Accepted
}
