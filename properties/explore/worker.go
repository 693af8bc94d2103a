package explore

import (
	"slices"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
)

const calmRule = "calm-restores-cluster"

// A block is what came of expanding some states.
type block struct {
	hops        []hop
	keys        []byte // of the hops to states that have no number yet
	faults      []fault
	judged      []int
	transitions int
}

type hop struct {
	arrival
	to      int32 // or -1
	keySize int32
}

// A worker expands states. It only reads the graph.
type worker struct {
	*search
	g     *graph
	codec codec
	key   []byte
	step  invariants.Step
	calm  int // the index of calmRule, or -1

	b     *block
	state int
}

func newWorker(s *search, g *graph) *worker {
	calm := slices.IndexFunc(s.rules, func(r invariants.Rule) bool { return r.Name == calmRule })
	return &worker{search: s, g: g, codec: g.codec, calm: calm}
}

func (w *worker) keyOf(c *model.Cluster) []byte {
	if w.g.symmetric {
		w.codec.from, w.codec.to = w.codec.canonicalOrder(c, w.g.space.ids), w.g.space.ids
	}
	w.key = w.codec.encode(w.key[:0], c)
	return w.key
}

func (w *worker) expand(b *block, from, to int) {
	*b = block{hops: b.hops[:0], keys: b.keys[:0], judged: make([]int, len(w.rules))}
	w.b = b
	for w.state = from; w.state < to; w.state++ {
		c := w.g.decode(w.g.key(w.state))
		for _, c := range w.g.withEachCap(c) {
			for i := range w.g.alphabet {
				w.follow(&c, i)
			}
			w.checkRecovery(c)
		}
		w.followRenamed(&c)
	}
}

// apply returns the controller's answer. A command that the model calls
// NOT_APPLICABLE is not sent, and ok is false if the controller panicked.
func (w *worker) apply(c *model.Cluster, cmd *model.Command) (next model.Cluster, refusal model.Refusal, sent, ok bool) {
	next, refusal = model.Apply(*c, *cmd)
	if sent = refusal != model.NotApplicable; !sent || w.Step == nil {
		return next, refusal, sent, true
	}
	defer func() { _ = recover() }() // the replay of the fault reports the panic
	next, refusal = w.Step(*c, *cmd)
	return next, refusal, true, true
}

// follow takes one edge, and judges it whether or not it leads somewhere new.
func (w *worker) follow(c *model.Cluster, command int) {
	cmd := &w.g.alphabet[command]
	if cmd.Verb == model.Create && len(c.Topics) > 0 && cmd.RF != 1 {
		return // a few are enough to see that a second create is refused
	}
	if cmd.Verb == model.Join && len(cmd.Brokers) > 1 && len(c.Brokers)+len(c.Topics) > 0 {
		return // it only opens a scenario
	}
	next, refusal, sent, ok := w.apply(c, cmd)
	if !sent {
		return
	}
	w.b.transitions++
	if !ok {
		w.b.faults = append(w.b.faults, fault{w.state, []model.Command{*cmd}})
		return
	}
	h := hop{arrival: arrival{int32(w.state), int32(command)}, to: int32(w.state)}
	if refusal == model.Accepted || w.Step != nil {
		h.to = int32(w.g.find(w.keyOf(w.g.withoutCap(&next))))
	}

	w.step = invariants.Step{Before: *c, After: next, Command: *cmd, Refusal: refusal}
	if broken := w.judge(h.to < 0 || w.state < len(w.g.roots)); broken != nil {
		if !w.sharedWithModel(broken, c, cmd) {
			w.b.faults = append(w.b.faults, fault{w.state, []model.Command{*cmd}})
		}
		return
	}
	if h.to < 0 {
		h.keySize, w.b.keys = int32(len(w.key)), append(w.b.keys, w.key...)
	}
	if h.to < 0 || w.g.recording {
		w.b.hops = append(w.b.hops, h)
	}
}

// judge returns the first rule that w.step breaks. A known state has had its state rules.
func (w *worker) judge(newState bool) *invariants.Rule {
	for i := range w.rules {
		rule := &w.rules[i]
		if rule.Kind == invariants.State && !newState {
			continue
		}
		result := invariants.Held()
		if rule.Check != nil {
			result = rule.Check(&w.step)
		}
		if result.Judged {
			w.b.judged[i]++
		}
		if result.Violation != nil {
			return rule
		}
	}
	return nil
}

// sharedWithModel reports whether a broken rule is to be let off under BeyondModel.
func (w *worker) sharedWithModel(rule *invariants.Rule, c *model.Cluster, cmd *model.Command) bool {
	if !w.Judge.BeyondModel {
		return false
	}
	step := invariants.Step{Before: *c, Command: *cmd}
	step.After, step.Refusal = model.Apply(*c, *cmd)
	return rule.Check(&step).Violation != nil
}

// checkRecovery runs the calm phase from c, unless the search leaves its commands out.
func (w *worker) checkRecovery(c model.Cluster) {
	if w.calm < 0 || w.NoUnclean || len(c.Partitions) == 0 {
		return
	}
	calm := gen.Calm(w.g.withoutCap(&c))
	for i := range calm {
		if !w.profile.Has(calm[i].Verb) {
			return
		}
		next, refusal, _, ok := w.apply(&c, &calm[i])
		if !ok {
			return // the edge itself reports it
		}
		w.step = invariants.Step{Before: c, After: next, Command: calm[i], Refusal: refusal, Earlier: calm[:i]}
		c = next
	}
	result := w.rules[w.calm].Check(&w.step)
	if result.Judged {
		w.b.judged[w.calm]++
	}
	if result.Violation != nil {
		w.b.faults = append(w.b.faults, fault{w.state, calm})
	}
}
