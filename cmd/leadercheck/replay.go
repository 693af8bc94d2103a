package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/describe"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties"
	"github.com/leadercheck/leadercheck/properties/report"
)

type replayFlags struct {
	judge         judgeFlags
	output        outputFlags
	tries         int
	quiet, record bool
}

func (a *app) replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Run scenario files, judged by their expect lines and the rules",
		Example: `  leadercheck replay docs/scenarios/leader-failover.scenario
  leadercheck replay --quiet docs/scenarios/surprises/*.scenario`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"scenario"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              func(cmd *cobra.Command, paths []string) error { return a.replay(cmd, &f, paths) },
	}
	f.judge.register(cmd)
	f.output.registerWithHTML(cmd)
	cmd.Flags().IntVar(&f.tries, "tries", 1, "how often to try a scenario that leaves placement to a random placer")
	cmd.Flags().BoolVar(&f.record, "record", false, "first rewrite each file's expect lines from what the target does")
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false, "print a line for each file, not each step's partitions")
	return cmd
}

func (a *app) readScenario(path string, t *target) (sc *scenario.Scenario, err error) {
	if sc, err = readInput(a, path, scenario.Read); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(sc.Steps, func(s scenario.Step) bool { return s.Command.Verb == model.Given }); i >= 0 && t.pure == nil {
		return nil, &scenario.Error{File: sc.Name, Line: sc.Steps[i].Line, Cause: "given works only on the model and its mutants"}
	}
	return sc, nil
}

func (a *app) replay(cmd *cobra.Command, f *replayFlags, paths []string) error {
	t, err := f.judge.parse(cmd)
	if err != nil {
		return err
	}
	o, err := f.judge.options(cmd, t)
	if err != nil {
		return err
	}
	if o.Tries, err = f.tries, positive(cmd, "tries"); err != nil {
		return err
	}
	if f.record && slices.Contains(paths, "-") {
		return errors.New("--record needs a file to rewrite, not stdin")
	}
	scenarios := make([]*scenario.Scenario, len(paths))
	for i, path := range paths {
		if scenarios[i], err = a.readScenario(path, t); err != nil {
			return err
		}
	}
	factory, stop := t.start(cmd.Context(), a.stderr)
	defer stop()
	for i := 0; f.record && i < len(paths); i++ {
		recorded, err := properties.Record(cmd.Context(), factory, o, scenarios[i])
		if err != nil {
			return a.print(cmd, &f.output, inconclusive(fmt.Sprintf("%s was left as it was: %v", paths[i], err)))
		}
		if scenarios[i], err = rewrite(paths[i], recorded); err != nil {
			return err
		}
		fmt.Fprintf(a.stderr, "Recorded %s from %s.\n", paths[i], t.name)
	}
	var done func()
	o.Progress, done = a.progress("%d files, %d steps")
	r := properties.Replay(cmd.Context(), factory, o, scenarios...)
	done()

	type file struct {
		File    string             `json:"file"`
		Verdict properties.Verdict `json:"verdict"`
	}
	files := []file{}
	for _, t := range r.Traces {
		files = append(files, file{t.Scenario.Name, t.Verdict()})
	}
	return a.print(cmd, &f.output, result{
		verdict: r.Verdict,
		text:    replayText(r, f.quiet || f.output.format != "text"),
		cases:   report.FileCases(r),
		page:    tracesPage(report.Heading{Title: "Replaying on " + t.name, Verdict: r.Verdict, Summary: strings.Join(paths[:min(len(paths), 3)], ", ")}, r),
		json: struct {
			report.Verdict
			Steps    int                 `json:"steps"`
			Files    []file              `json:"files"`
			Coverage properties.Coverage `json:"coverage"`
		}{report.NewVerdict(r.Verdict, r.Reason, r.Culprit()), r.Steps, files, r.Coverage},
	})
}

// rewrite replaces a scenario file, whole or not at all, and reads it back.
func rewrite(path string, sc *scenario.Scenario) (*scenario.Scenario, error) {
	file, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	draft := fmt.Sprintf("%s.%d.tmp", file, os.Getpid())
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(sc.String()), info.Mode().Perm()); err != nil {
		return nil, err
	}
	if err := os.Rename(draft, file); err != nil {
		return nil, err
	}
	return scenario.ReadFile(path)
}

func replayText(r *properties.Report, quiet bool) string {
	var b strings.Builder
	counts := map[properties.Verdict]int{}
	for _, t := range r.Traces {
		if !quiet {
			writeSteps(&b, t)
		}
		switch counts[t.Verdict()]++; t.Verdict() {
		case properties.Pass:
			fmt.Fprintf(&b, "ok  %s (%d commands)\n", t.Scenario.Name, len(t.Frames))
		case properties.Fail:
			b.WriteString(t.String())
		default:
			fmt.Fprintf(&b, "INCONCLUSIVE: %s\n", t.Stopped)
		}
	}
	if b.WriteString("\n"); r.Steps > 0 {
		b.WriteString(r.Coverage.Gaps())
	}
	fmt.Fprintf(&b, "%s: %d of %d scenarios passed, in %d steps", strings.ToUpper(string(r.Verdict)), counts[properties.Pass], len(r.Traces), r.Steps)
	if r.Culprit() == nil && r.Reason != "" {
		b.WriteString("; but " + r.Reason)
	}
	return b.String() + "\n"
}

func writeSteps(b *strings.Builder, t *properties.Trace) {
	fmt.Fprintf(b, "== %s\n", t.Scenario.Name)
	for i := range t.Frames {
		frame := &t.Frames[i]
		fmt.Fprintf(b, "%d: %s\n", t.Scenario.Steps[i].Line, scenario.FormatCommand(frame.Command))
		if frame.Refusal != model.Accepted {
			fmt.Fprintf(b, "Error: %s\n", frame.Refusal)
		}
		shown := frame.Cluster
		shown.ELR = shown.ELR && t.Omits&model.ELR == 0
		b.WriteString(describe.Format(&shown) + "\n")
	}
}
