package judge

import (
	"errors"
	"fmt"
	"slices"

	"github.com/leadercheck/leadercheck/model"
)

// optionalFields are the values that a target need not report.
const optionalFields = model.Epoch | model.ELR | model.LastKnownELR | model.Adding | model.Removing

// An Answer has the fields of properties.Outcome, which converts to one.
type Answer struct {
	Refusal    model.Refusal
	Partitions []model.Partition
	Omits      model.Fields
	OmitsByRow []model.Fields
	CaughtUp   bool

	Excuse            string
	OnlyIfUnlikeModel bool
	HeldBack          []string

	Reads map[string][]int
}

// Omissions are the values that one answer left out.
type Omissions struct {
	byAny, byAll model.Fields
	byRow        map[string]model.Fields // by partition name; nil if all rows are alike
}

// Of returns what the answer left out of p's row.
func (o *Omissions) Of(p *model.Partition) model.Fields {
	if o.byRow == nil {
		return o.byAll
	}
	return o.byAll | o.byRow[p.Name()]
}

func (a *Answer) omissions() (Omissions, error) {
	common := a.Omits & optionalFields
	if len(a.OmitsByRow) == 0 {
		return Omissions{byAny: common, byAll: common}, nil
	}
	if len(a.OmitsByRow) != len(a.Partitions) {
		return Omissions{}, errors.New("its OmitsByRow does not have one entry for each partition")
	}
	o := Omissions{byAll: optionalFields}
	for _, omits := range a.OmitsByRow {
		o.byAny |= common | omits&optionalFields
		o.byAll &= common | omits
	}
	if o.byAny != o.byAll {
		o.byRow = map[string]model.Fields{}
		for i, omits := range a.OmitsByRow {
			o.byRow[a.Partitions[i].Name()] = common | omits&optionalFields
		}
	}
	return o, nil
}

// fillIn returns rows with the omitted values taken from the model's cluster.
func (o *Omissions) fillIn(rows []model.Partition, from *model.Cluster) []model.Partition {
	if o.byAny == 0 {
		return rows
	}
	rows = slices.Clone(rows)
	for i := range rows {
		p := &rows[i]
		source := from.Partition(p.Topic, p.Index)
		if source == nil {
			source = &model.Partition{}
		}
		p.Take(source, o.Of(p))
	}
	return rows
}

// sameRows reports whether a copy of reported would equal due, down to the order of each list.
func sameRows(reported, due []model.Partition) bool {
	if len(reported) != len(due) {
		return false
	}
	for i := range due {
		p, q := &reported[i], &due[i]
		same := p.Index == q.Index && p.Topic == q.Topic && p.Leader == q.Leader && p.Epoch == q.Epoch &&
			slices.Equal(p.Replicas, q.Replicas) && slices.Equal(p.ISR, q.ISR) &&
			slices.Equal(p.ELR, q.ELR) && slices.Equal(p.LastKnownELR, q.LastKnownELR) &&
			slices.Equal(p.Adding, q.Adding) && slices.Equal(p.Removing, q.Removing)
		if !same || len(q.FailedDisks) > 0 {
			return false
		}
	}
	return true
}

// copyRows returns a sorted copy of what a target reported, since the target may
// go on to overwrite it. What has not changed is shared with old, the last copy.
func copyRows(reported, old []model.Partition) ([]model.Partition, error) {
	unchanged := func(i int) bool {
		if i >= len(old) {
			return false
		}
		p, q := &old[i], &reported[i]
		return p.Index == q.Index && p.Topic == q.Topic && p.Diff(q) == 0 && slices.Equal(p.ISR, q.ISR)
	}
	firstChange := 0
	for firstChange < len(reported) && unchanged(firstChange) {
		firstChange++
	}
	if firstChange == len(old) && firstChange == len(reported) {
		return old, nil
	}
	rows := make([]model.Partition, len(reported))
	for i := range rows {
		if i < firstChange || unchanged(i) {
			rows[i] = old[i]
		} else {
			rows[i] = copyRow(reported[i])
		}
	}
	slices.SortFunc(rows, model.Compare)
	for i := range rows {
		if rows[i].Index < 0 || i > 0 && model.Compare(rows[i-1], rows[i]) == 0 {
			return nil, fmt.Errorf("it reported partition %s twice, or with a negative number", rows[i].Name())
		}
	}
	return rows, nil
}

// copyRow copies all of p's lists in one allocation. It drops FailedDisks, on
// which a target has no say.
func copyRow(p model.Partition) model.Partition {
	p.FailedDisks = nil
	all := slices.Concat(p.Replicas, p.ISR, p.ELR, p.LastKnownELR, p.Adding, p.Removing)
	for _, list := range [...]*model.IDs{&p.Replicas, &p.ISR, &p.ELR, &p.LastKnownELR, &p.Adding, &p.Removing} {
		n := len(*list)
		*list = all[:n:n]
		all = all[n:]
	}
	return p
}
