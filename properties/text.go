package properties

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

// maxTableRows is where a table starts to leave out partitions that did not change.
const maxTableRows = 24

// String returns the report as a person reads it.
func (r *Report) String() string {
	var b strings.Builder
	switch r.Verdict {
	case Pass:
		fmt.Fprintf(&b, "PASS: %d runs, %d steps\n\n", r.Runs, r.Steps)
	case Inconclusive:
		fmt.Fprintf(&b, "INCONCLUSIVE: %s\n\n", r.Reason)
	}
	coverage := r.Coverage
	if t := r.Culprit(); t != nil || r.Steps == 0 {
		if t != nil {
			b.WriteString(strings.TrimRight(t.String(), "\n") + "\n\n")
		}
		// The check stopped early, so which rules it had not yet reached says nothing.
		coverage.Rules = slices.DeleteFunc(slices.Clone(coverage.Rules), func(c RuleCount) bool { return c.Off != offSkipped && c.Missing == "" })
	} else {
		b.WriteString(coverage.String())
	}
	return strings.TrimSpace(b.String()+coverage.Gaps()) + "\n"
}

// String says what was covered.
func (c *Coverage) String() string {
	var rules []Count
	for _, rule := range c.Rules {
		rules = append(rules, Count{rule.Name, rule.Judged})
	}
	used := func(counts []Count) []Count {
		return slices.DeleteFunc(slices.Clone(counts), func(c Count) bool { return c.Count == 0 })
	}
	return paragraph("Steps by command", words(used(c.Commands))) +
		paragraph("Situations reached", words(c.Situations)) +
		paragraph("Steps judged, by rule", words(used(rules)))
}

// Gaps says what was not covered: rules that were off or idle, and steps set aside.
func (c *Coverage) Gaps() string {
	groups, titles := map[string][]string{}, []string{}
	for _, rule := range c.Rules {
		var title string
		switch {
		case rule.Off == offNotNamed:
			continue
		case rule.Off == offSkipped:
			title = "Skipped"
		case rule.Off != "":
			title = "Off by default (" + rule.Off + "); judge with --rule"
		case rule.Missing != "":
			title = "Not judged, as the target does not report " + rule.Missing
		case rule.Judged == 0:
			title = "Not judged, as no step gave them cause"
		default:
			continue
		}
		if groups[title] = append(groups[title], rule.Name); len(groups[title]) == 1 {
			titles = append(titles, title)
		}
	}
	var b strings.Builder
	for _, title := range titles {
		b.WriteString(paragraph(title, groups[title]))
	}
	b.WriteString(paragraph("Steps counted apart", words(c.Excused)))
	b.WriteString(paragraph("Commands that the target cannot do", words(c.Declined)))
	if c.Spoiled > 0 {
		fmt.Fprintf(&b, "Runs spoiled by the test bed and tried again: %d\n", c.Spoiled)
	}
	return b.String()
}

func words(counts []Count) (out []string) {
	for _, c := range counts {
		out = append(out, fmt.Sprintf("%s %d", c.Name, c.Count))
	}
	return out
}

func paragraph(title string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	lines := []string{title + ":", "  " + items[0]}
	for _, item := range items[1:] {
		if last := &lines[len(lines)-1]; len(*last)+len(item) < 96 {
			*last += ", " + item
		} else {
			*last += ","
			lines = append(lines, "  "+item)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// String tells a failed or unfinished trace: the rule, the scenario, and the
// partitions on either side of the last command.
func (t *Trace) String() string {
	var b strings.Builder
	f, count := t.Failure, fmt.Sprintf("%d commands", len(t.Frames))
	if f != nil {
		where := ""
		if f.Line > 0 {
			where = fmt.Sprintf("%s:%d: ", t.Scenario.Name, f.Line)
		}
		fmt.Fprintf(&b, "FAIL: %s%s\n  %s\n%s\n", where, f.Rule, f.Statement, indent(f.Violation.String()))
		if f.ReducedFrom > len(t.Frames) {
			count += fmt.Sprintf(", reduced from %d", f.ReducedFrom)
		}
	}
	if len(t.Frames) == 0 {
		return b.String()
	}
	if f == nil || f.Line == 0 {
		fmt.Fprintf(&b, "Scenario (%s):\n%s\n", count, indent(t.Scenario.String()))
	}
	if last := &t.Frames[len(t.Frames)-1]; f != nil && f.Rule != targetResponds {
		fmt.Fprintf(&b, "Partitions before and after `%s` (* marks a change):\n%s\n",
			scenario.FormatCommand(last.Command), indent(t.table(&f.Before, &last.Cluster)))
	}
	if t.Replay != "" {
		fmt.Fprintf(&b, "Saved as %s. To replay:\n  %s\n", t.Scenario.Name, t.Replay)
	}
	return b.String()
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ") + "\n"
}

func (t *Trace) table(before, after *model.Cluster) string {
	all := slices.Concat(before.Partitions, after.Partitions)
	shown := model.Leader | model.Epoch | model.Replicas | model.ISR
	for i := range all {
		shown |= all[i].Diff(&model.Partition{})
	}
	shown &^= t.Omits
	slices.SortFunc(all, model.Compare)
	all = slices.CompactFunc(all, func(a, b model.Partition) bool { return model.Compare(a, b) == 0 })
	if len(all) == 0 {
		return "(there are none)"
	}

	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "PARTITION\t\t%s\t\n", strings.ToUpper(strings.ReplaceAll(scenario.FieldNames(shown), ", ", "\t")))
	rows := 0
	for _, p := range all {
		was, now := before.Partition(p.Topic, p.Index), after.Partition(p.Topic, p.Index)
		var diff model.Fields
		if was != nil && now != nil {
			diff = was.Diff(now)
		}
		dull := was != nil && now != nil && diff == 0 && len(all) > maxTableRows
		if p.Name() != t.Failure.Violation.Partition && (dull || rows >= maxTableRows) {
			continue
		}
		rows++
		fmt.Fprintf(w, "%s\tbefore\t%s\n\tafter\t%s\n", p.Name(), cells(was, shown, 0), cells(now, shown, diff))
	}
	_ = w.Flush() // a strings.Builder cannot fail
	if rows < len(all) {
		fmt.Fprintf(&b, "(and %d more)\n", len(all)-rows)
	}
	var lines []string
	for line := range strings.Lines(b.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return strings.Join(lines, "\n")
}

func cells(p *model.Partition, shown, marked model.Fields) string {
	var row strings.Builder
	for field := model.Leader; field != 0; field <<= 1 {
		if shown&field == 0 {
			continue
		}
		value := ""
		if p != nil {
			_, value, _ = strings.Cut(scenario.FormatFields(p, field), "=")
		}
		if marked&field != 0 {
			row.WriteString("*")
		}
		row.WriteString(cmp.Or(value, "-") + "\t")
	}
	return row.String()
}

// Save writes the trace's scenario into dir, under a name made from its rule and
// its text, and sets the scenario's Name to the path.
func (t *Trace) Save(dir string) error {
	name, comment := "unfinished", t.Stopped
	if t.Failure != nil {
		name, comment = t.Failure.Rule, t.Failure.Rule+": "+t.Failure.Violation.String()
	}
	name = strings.Map(func(r rune) rune {
		if model.LegalTopic("x" + string(r)) {
			return r
		}
		return '-'
	}, name)
	saved := *t.Scenario
	firstLine, _, _ := strings.Cut(strings.ReplaceAll(comment, "\r", "\n"), "\n")
	saved.Header = []string{"# " + strings.ReplaceAll(firstLine, "\x00", "")}
	path := filepath.Join(dir, fmt.Sprintf("%s-%.4x.scenario", name, sha256.Sum256([]byte(saved.String()))))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(saved.String()), 0o644); err != nil {
		return err
	}
	t.Scenario.Name = path
	return nil
}

// Quote returns word as a POSIX shell must be given it, for use in [Trace.Replay].
func Quote(word string) string {
	plain := func(r rune) bool {
		return r < 128 && (model.LegalTopic("x"+string(r)) || strings.ContainsRune("/:=,@+", r))
	}
	if word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !plain(r) }) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
