package linear

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties"
)

// An op is one atomic step of a call. A join has two, since others can see the
// broker registered and still fenced.
type op struct {
	*call
	registers bool
}

func (r *Result) judge(h *History, path string, o Options) error {
	var ops []porcupine.Operation
	var busyUntil int64
	reads := 0
	for _, c := range slices.SortedStableFunc(slices.Values(h.calls), func(a, b call) int { return cmp.Compare(a.Start, b.Start) }) {
		// An open call may take effect at any later time; placed last, it is as if it never did.
		end := int64(math.MaxInt64)
		if c.End == nil {
			r.Open++
		} else {
			if end = *c.End; c.Start < busyUntil {
				r.Overlapped++
			}
			if busyUntil = max(busyUntil, end); len(c.saw) > 0 {
				reads++
			}
		}
		if c.cmd.Verb == model.Join {
			ops = append(ops, porcupine.Operation{ClientId: c.Client, Call: c.Start, Return: end, Input: op{&c, true}})
		}
		ops = append(ops, porcupine.Operation{ClientId: c.Client, Call: c.Start, Return: end, Input: op{&c, false}})
	}
	r.Histories, r.Calls = r.Histories+1, r.Calls+len(h.calls)

	spec := specification(h.elr)
	switch verdict, info := porcupine.CheckOperationsVerbose(spec, ops, cmp.Or(o.JudgeTimeout, 30*time.Second)); {
	case verdict == porcupine.Unknown:
		r.History, r.Path = h, path
		r.doubt("porcupine ran out of time on a history; use fewer clients")
	case verdict == porcupine.Illegal:
		r.History, r.Path = h, path
		r.Verdict, r.Reason = properties.Fail, "no order of the calls, true to their times, gets these answers from the model"
		if o.OutDir == "" {
			return nil
		}
		r.Timeline = filepath.Join(o.OutDir, strings.TrimSuffix(filepath.Base(path), ".json")+".html")
		if err := os.MkdirAll(o.OutDir, 0o755); err != nil {
			return err
		}
		return porcupine.VisualizePath(spec, info, r.Timeline)
	case reads == 0:
		r.History, r.Path = h, path
		r.doubt("in one history no read saw a partition, so its calls were not checked")
	}
	return nil
}

func specification(elr bool) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return model.Cluster{ELR: elr} },
		Step: func(state, input, _ any) (bool, any) { return input.(op).step(state.(model.Cluster)) },
		Equal: func(x, y any) bool {
			a, b := x.(model.Cluster), y.(model.Cluster)
			same := func(p, q model.Partition) bool { return model.Compare(p, q) == 0 && p.Diff(&q) == 0 }
			return slices.Equal(a.Brokers, b.Brokers) && slices.Equal(a.Topics, b.Topics) && slices.EqualFunc(a.Partitions, b.Partitions, same)
		},
		DescribeOperation: func(input, _ any) string { return plain(input.(op).String()) },
		DescribeState: func(state any) string {
			var rows []string
			for _, p := range state.(model.Cluster).Partitions {
				rows = append(rows, p.Name()+" "+scenario.FormatFields(&p, model.AllFields))
			}
			return plain(strings.Join(rows, "; "))
		},
	}
}

// plain keeps text from a file from becoming markup in porcupine's page, which
// sets some of it as HTML and some as text.
var plain = strings.NewReplacer("<", "‹", ">", "›", "&", "＆").Replace

func (o op) step(c model.Cluster) (bool, model.Cluster) {
	cmd := o.cmd
	switch {
	case o.Command == read:
		return o.End == nil || slices.EqualFunc(c.Partitions, o.saw, func(p model.Partition, e scenario.Expect) bool {
			return model.Compare(p, e.Want) == 0 && p.Diff(&e.Want)&e.Fields == 0
		}), c
	case o.registers:
		id := cmd.Brokers[0]
		known := c.Status(id) != model.Unregistered
		c.Brokers = append(slices.Clone(c.Brokers), model.Broker{ID: id, Status: model.Isolated, Rack: cmd.Rack})
		slices.SortFunc(c.Brokers, func(a, b model.Broker) int { return cmp.Compare(a.ID, b.ID) })
		return !known, c
	case cmd.Verb == model.Join:
		cmd = model.Command{Verb: model.Heal, Broker: cmd.Brokers[0]}
	}
	next, refusal := model.Apply(c, cmd)
	return refusal == o.Error || o.End == nil, next
}

func (o op) String() string {
	switch {
	case o.registers:
		return o.Command + " (registers)"
	case o.End == nil:
		return o.Command + " → unknown"
	case o.Command == read:
		return "read → " + strings.Join(o.Saw, "; ")
	}
	return fmt.Sprintf("%s → %s", o.Command, cmp.Or(string(o.Error), "ok"))
}
