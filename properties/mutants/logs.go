package mutants

import (
	"context"
	"maps"
	"slices"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/records"
	"github.com/leadercheck/leadercheck/properties"
)

// Factory returns m as a target. Unlike properties.Pure(m.Apply), it also has a
// fault that is [Mutant.InBrokers].
func (m Mutant) Factory() properties.Factory {
	if !m.InBrokers() {
		return properties.Pure(m.Apply)
	}
	return func(ctx context.Context, elr bool) (properties.Target, error) {
		empty := model.Cluster{ELR: elr, Release: properties.ReleaseOf(ctx)}
		return &faultyBrokers{mutant: &m, cluster: empty, divergent: map[replica][]int{}}, nil
	}
}

// InBrokers reports whether m's fault is in how brokers keep or serve records.
// Its Apply is then a sound controller.
func (m Mutant) InBrokers() bool { return m.mishandle != nil || m.misread != nil }

// faultyBrokers is a cluster whose logs or reads a mutant spoils.
type faultyBrokers struct {
	mutant  *Mutant
	cluster model.Cluster
	logs    records.Logs

	logsBefore records.Logs      // of the step in hand
	harmed     model.IDs         // the brokers that lost records and have not yet returned
	divergent  map[replica][]int // the start of a log that should have been truncated
}

type replica struct {
	topic  string
	index  int
	broker model.BrokerID
}

func (b *faultyBrokers) Apply(_ context.Context, cmd model.Command) (properties.Outcome, error) {
	s := step{before: b.cluster, cmd: cmd}
	s.after, s.refusal = b.mutant.Apply(b.cluster, cmd)
	b.cluster = s.after
	b.logsBefore = b.logs
	b.logs = b.logs.After(&s.before, cmd, s.refusal, &s.after)
	if s.is(model.Lose, model.Wipe) {
		b.harmed = b.harmed.With(cmd.Broker)
	}
	if b.mutant.mishandle != nil {
		b.mutant.mishandle(b, &s)
	}
	b.harmed = b.harmed.Filter(func(id model.BrokerID) bool { return !b.cluster.Live(id) })

	out := properties.Outcome{Refusal: s.refusal, Partitions: b.cluster.Partitions, Reads: map[string][]int{}}
	for i := range out.Partitions {
		p := &out.Partitions[i]
		out.Reads[p.Name()] = b.read(p)
	}
	return out, nil
}

func (b *faultyBrokers) read(p *model.Partition) []int {
	if b.mutant.misread != nil {
		return b.mutant.misread(b, p)
	}
	return b.logs.Read(p)
}

// dropLastRecords cuts one record from each of a broker's logs. Where it leads, its ISR follows.
func (b *faultyBrokers) dropLastRecords(id model.BrokerID) {
	lose := model.Command{Verb: model.Lose, Broker: id, Records: 1}
	b.logs = b.logs.After(&b.cluster, lose, model.Accepted, &b.cluster)
}

func (b *faultyBrokers) truncateNewLeaders(s *step, where func(was, now *model.Partition) bool) {
	for i := range s.after.Partitions {
		now := &s.after.Partitions[i]
		if was := s.before.Partition(now.Topic, now.Index); was != nil && where(was, now) {
			b.dropLastRecords(now.Leader)
		}
	}
}

// keepDivergentLogs notes what each follower held when it caught up, if its leader had something else.
func (b *faultyBrokers) keepDivergentLogs(s *step) {
	maps.DeleteFunc(b.divergent, func(r replica, _ []int) bool {
		p := s.after.Partition(r.topic, r.index)
		return p == nil || !p.Replicas.Has(r.broker) || b.harmed.Has(r.broker)
	})
	if !s.is(model.Sync) {
		return
	}
	for i := range s.after.Partitions {
		p := &s.after.Partitions[i]
		held := b.logsBefore.On(p, s.cmd.Broker).Records
		due := b.logs.On(p, s.cmd.Broker).Records
		if len(held) > len(due) || !slices.Equal(held, due[:len(held)]) {
			b.divergent[replica{p.Topic, p.Index, s.cmd.Broker}] = held
		}
	}
}

func (b *faultyBrokers) readDivergentLog(p *model.Partition) []int {
	read := slices.Clone(b.logs.Read(p))
	copy(read, b.divergent[replica{p.Topic, p.Index, p.Leader}])
	return read
}
