package explore

import (
	"slices"

	"github.com/leadercheck/leadercheck/gen"
	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties/internal/judge"
)

// checkRecovery runs the calm phase from c, unless the search leaves its commands out.
func (w *worker) checkRecovery(c model.Cluster) {
	if w.calmBook == nil || w.NoUnclean || len(c.Partitions) == 0 || w.hasTwin() {
		return
	}
	calm := gen.Calm(w.g.withoutCap(&c))
	if slices.ContainsFunc(calm, func(cmd model.Command) bool { return !w.profile.Has(cmd.Verb) }) {
		return
	}
	commands := calm
	if w.history != nil {
		commands = slices.Concat(w.history, calm)
	}
	for i := range calm {
		if calm[i].Election == model.Unclean && w.reuseCalm(&c) {
			return
		}
		w.trying = calm[:i+1]
		earlier := slices.Clip(commands[:len(w.history)+i])
		switch w.send(&c, &calm[i], earlier) {
		case answered:
			c = w.step.After
		case notSent:
			w.step = invariants.Step{Before: c, After: c, Command: calm[i], Refusal: model.NotApplicable, Earlier: earlier}
		case panicked:
			w.addFault()
			return
		}
	}
	w.cursor.counts.Reset()
	breach := w.calmBook.Judge(&w.step, &judge.Conditions{Watchdog: w.ruleWatchdog()}, &w.cursor.counts)
	w.b.tally.Add(&w.cursor.counts)
	if breach != nil {
		w.addFault()
		return
	}
	w.keepCalm()
}

// reuseCalm reports whether the rest of a calm phase, whose brokers are back in c,
// is known to pass, and is now counted. It leaves c's key in the cursor for keepCalm.
func (w *worker) reuseCalm(c *model.Cluster) bool {
	if w.g.known == nil {
		return false
	}
	w.cursor.key = w.g.Encode(w.cursor.key[:0], c)
	judged := w.g.known.calms.get(w.cursor.key, false, nil)
	w.b.tally.AddJudged(judged)
	return judged != nil
}

// keepCalm notes that the calm phase in hand passed, with the cursor's counts.
func (w *worker) keepCalm() {
	if known := w.g.known; known != nil {
		known.calms.get(w.cursor.key, known.room.Load() > 0, func() judge.RuleList {
			known.room.Add(-rowSize)
			return w.cursor.counts.AppendJudged(judge.RuleList{})
		})
	}
}
