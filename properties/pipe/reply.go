package pipe

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties"
)

type reply struct {
	Error      model.Refusal `json:"error"`
	Partitions key[[]row]    `json:"partitions"`
}

type row struct {
	Topic        *string         `json:"topic"`
	Partition    *int            `json:"partition"`
	Leader       *model.BrokerID `json:"leader"`
	Replicas     key[model.IDs]  `json:"replicas"`
	ISR          key[model.IDs]  `json:"isr"`
	Epoch        key[int32]      `json:"epoch"`
	ELR          key[model.IDs]  `json:"elr"`
	LastKnownELR key[model.IDs]  `json:"last_known_elr"`
	Adding       key[model.IDs]  `json:"adding"`
	Removing     key[model.IDs]  `json:"removing"`
}

// A key knows whether it was there. Null is an empty list, as Go writes one.
type key[T any] struct {
	value T
	there bool
}

func (k *key[T]) UnmarshalJSON(data []byte) error {
	k.there = true
	return json.Unmarshal(data, &k.value)
}

func (k *key[T]) unless(field model.Fields) model.Fields {
	if k.there {
		return 0
	}
	return field
}

func decode(line []byte) (out properties.Outcome, err error) {
	var r reply
	if err = json.Unmarshal(line, &r); err == nil && !r.Partitions.there {
		err = errors.New(`it has no "partitions"`)
	}
	out.Refusal = r.Error
	for _, p := range r.Partitions.value {
		if p.Topic == nil || p.Partition == nil || p.Leader == nil || !p.Replicas.there || !p.ISR.there {
			err = errors.New(`a partition lacks "topic", "partition", "leader", "replicas" or "isr"`)
			break
		}
		out.Partitions = append(out.Partitions, model.Partition{
			Topic: *p.Topic, Index: *p.Partition, Leader: *p.Leader, Epoch: p.Epoch.value, Replicas: p.Replicas.value, ISR: p.ISR.value,
			ELR: p.ELR.value, LastKnownELR: p.LastKnownELR.value, Adding: p.Adding.value, Removing: p.Removing.value,
		})
		out.Omits |= p.Epoch.unless(model.Epoch) | p.ELR.unless(model.ELR) | p.LastKnownELR.unless(model.LastKnownELR) |
			p.Adding.unless(model.Adding) | p.Removing.unless(model.Removing)
	}
	if err != nil {
		return out, fmt.Errorf("the child's reply is garbled (%w): %.200q", err, bytes.TrimSpace(line))
	}
	return out, nil
}
