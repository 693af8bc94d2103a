package kafka

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
)

// The types of metadata record that bear on leadership.
const (
	unregisterBrokerRecord = 1
	topicRecord            = 2
	partitionRecord        = 3
	partitionChangeRecord  = 5
	removeTopicRecord      = 9
	brokerChangeRecord     = 17
	clearELRRecord         = 28
)

// A metadataLog follows a controller's log. It holds what the records say, and
// decides nothing.
type metadataLog struct {
	wire   *wire
	offset int64
	epoch  int32 // the quorum's

	topics   map[uuid]*loggedTopic
	fenced   map[model.BrokerID]bool
	fencings map[model.BrokerID]int

	// Kafka indexes ELRs by broker, and forgets to update the index when a change
	// of min ISR clears them. stale has the topics for which that has happened.
	stale map[model.BrokerID][]uuid
}

type loggedTopic struct {
	id         uuid
	name       string
	partitions map[int]*loggedPartition
}

type loggedPartition struct {
	model.Partition
	version int32 // Kafka's partition epoch
}

func newMetadataLog(w *wire) *metadataLog {
	return &metadataLog{
		wire: w, topics: map[uuid]*loggedTopic{},
		fenced: map[model.BrokerID]bool{}, fencings: map[model.BrokerID]int{}, stale: map[model.BrokerID][]uuid{},
	}
}

func (l *metadataLog) topic(name string) *loggedTopic {
	for _, t := range l.topics {
		if t.name == name {
			return t
		}
	}
	return nil
}

func (l *metadataLog) partitions() (all []model.Partition) {
	for _, t := range l.topics {
		for _, p := range t.partitions {
			all = append(all, p.Partition)
		}
	}
	slices.SortFunc(all, model.Compare)
	return all
}

// refresh reads all that is committed. A request is answered only once its
// records are, so they are all seen.
func (l *metadataLog) refresh(ctx context.Context) error {
	for {
		from := kmsg.NewFetchRequestTopicPartition()
		from.FetchOffset, from.CurrentLeaderEpoch, from.LastFetchedEpoch, from.PartitionMaxBytes = l.offset, l.epoch, l.epoch, 8<<20
		if l.offset == 0 {
			from.LastFetchedEpoch = 0
		}
		req := kmsg.NewPtrFetchRequest()
		req.ReplicaID, req.MaxBytes = -1, 8<<20
		req.Topics = []kmsg.FetchRequestTopic{{TopicID: uuid{15: 1}, Partitions: []kmsg.FetchRequestTopicPartition{from}}}
		resp, err := req.RequestWith(ctx, l.wire)
		if err != nil {
			return err
		}
		if len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 {
			return fmt.Errorf("fetching the metadata log: error code %d", resp.ErrorCode)
		}
		got := &resp.Topics[0].Partitions[0]
		if got.ErrorCode == kerr.FencedLeaderEpoch.Code && l.offset == 0 && got.CurrentLeader.LeaderEpoch > l.epoch {
			l.epoch = got.CurrentLeader.LeaderEpoch
			continue
		}
		if err := kerr.ErrorForCode(got.ErrorCode); err != nil {
			return fmt.Errorf("fetching the metadata log: %w", err)
		}
		before := l.offset
		if err := l.readBatches(got.RecordBatches, got.HighWatermark); err != nil || l.offset >= got.HighWatermark {
			return err
		}
		if l.offset == before {
			return fmt.Errorf("the metadata log gives nothing at offset %d", l.offset)
		}
	}
}

func (l *metadataLog) readBatches(data []byte, committed int64) error {
	const header, isControl = 12, 0x20
	for len(data) >= header && l.offset < committed {
		size := header + int(binary.BigEndian.Uint32(data[8:]))
		if size > len(data) {
			break
		}
		var batch kmsg.RecordBatch
		if err := batch.ReadFrom(data[:size]); err != nil {
			return err
		}
		for rest := batch.Records; len(rest) > 0 && batch.Attributes&isControl == 0; {
			var record kmsg.Record
			if err := record.ReadFrom(rest); err != nil {
				return err
			}
			if err := l.replay(record.Value); err != nil {
				return fmt.Errorf("metadata record at offset %d: %w", batch.FirstOffset+int64(record.OffsetDelta), err)
			}
			rest = rest[kbin.VarintLen(record.Length)+int(record.Length):]
		}
		data, l.offset = data[size:], batch.FirstOffset+int64(batch.LastOffsetDelta)+1
	}
	return nil
}

func (l *metadataLog) replay(value []byte) error {
	r := &kbin.Reader{Src: value}
	_, kind, version := r.Uvarint(), r.Uvarint(), r.Uvarint()
	switch kind {
	case topicRecord:
		name, id := r.CompactString(), r.Uuid()
		l.topics[id] = &loggedTopic{id, name, map[int]*loggedPartition{}}
	case removeTopicRecord:
		delete(l.topics, r.Uuid())
	case partitionRecord, partitionChangeRecord:
		index, t := int(r.Int32()), l.topics[r.Uuid()]
		switch {
		case t == nil || version > 2 || kind == partitionChangeRecord && t.partitions[index] == nil:
			return fmt.Errorf("type %d version %d is unknown, or names no known partition", kind, version)
		case kind == partitionRecord:
			t.partitions[index] = readPartition(r, t.name, index, version)
		default:
			t.partitions[index].change(r)
		}
	case clearELRRecord:
		l.clearELRs(r.CompactString())
	case brokerChangeRecord:
		id, _ := model.BrokerID(r.Int32()), r.Int64()
		eachTag(r, func(tag uint32, r *kbin.Reader) {
			if tag == 0 {
				if l.fenced[id] = r.Int8() == 1; l.fenced[id] {
					l.fencings[id]++
				}
			}
		})
	case unregisterBrokerRecord:
		delete(l.fenced, model.BrokerID(r.Int32()))
	}
	return r.Complete()
}

func readPartition(r *kbin.Reader, topic string, index int, version uint32) *loggedPartition {
	p := &loggedPartition{Partition: model.Partition{Topic: topic, Index: index}}
	p.Replicas, p.ISR, p.Removing, p.Adding = readIDs(r), readIDs(r), readIDs(r), readIDs(r)
	p.Leader, p.Epoch, p.version = model.BrokerID(r.Int32()), r.Int32(), r.Int32()
	if version >= 1 {
		r.Span(16 * int(max(0, r.CompactArrayLen()))) // log directories
	}
	eachTag(r, func(tag uint32, r *kbin.Reader) {
		if list := map[uint32]*model.IDs{1: &p.ELR, 2: &p.LastKnownELR}[tag]; list != nil {
			*list = readIDs(r)
		}
	})
	return p
}

// change reads a change record, which has a tag only for what changes.
func (p *loggedPartition) change(r *kbin.Reader) {
	p.version++
	lists := [...]*model.IDs{0: &p.ISR, 2: &p.Replicas, 3: &p.Removing, 4: &p.Adding, 6: &p.ELR, 7: &p.LastKnownELR}
	eachTag(r, func(tag uint32, r *kbin.Reader) {
		switch {
		case tag == 1:
			p.Leader = model.BrokerID(r.Int32())
			p.Epoch++
		case int(tag) < len(lists) && lists[tag] != nil:
			*lists[tag] = readIDs(r)
		}
	})
}

func (l *metadataLog) clearELRs(name string) {
	for _, t := range l.topics {
		for _, p := range t.partitions {
			if name != "" && name != t.name || len(p.ELR)+len(p.LastKnownELR) == 0 {
				continue
			}
			for _, id := range p.ELR {
				l.stale[id] = append(l.stale[id], t.id)
			}
			p.ELR, p.LastKnownELR = nil, nil
			p.version++
		}
	}
}

func eachTag(r *kbin.Reader, visit func(tag uint32, value *kbin.Reader)) {
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		tag := r.Uvarint()
		visit(tag, &kbin.Reader{Src: r.Span(int(r.Uvarint()))})
	}
}

func readIDs(r *kbin.Reader) (ids model.IDs) {
	for n := r.CompactArrayLen(); n > 0; n-- {
		ids = append(ids, model.BrokerID(r.Int32()))
	}
	return ids
}
