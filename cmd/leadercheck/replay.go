package main

import (
	"cmp"
	"fmt"
	"iter"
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
  leadercheck replay --quiet docs/scenarios/surprises/*.scenario
  leadercheck replay --release 3.9 docs/scenarios/releases/elr-3.9.scenario`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"scenario"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              func(cmd *cobra.Command, paths []string) error { return a.replay(cmd, &f, paths) },
	}
	f.judge.register(cmd)
	f.output.registerWithHTML(cmd)
	cmd.Flags().StringSliceVar(&f.judge.without, "without", nil, exactEpochs+": hold epochs only to rising with each new leader and never falling")
	complete(cmd, "without", []string{exactEpochs})
	cmd.Flags().IntVar(&f.tries, "tries", 1, "how often to try a scenario that leaves placement to a random placer")
	cmd.Flags().BoolVar(&f.record, "record", false, "first rewrite each file's expect lines from what the target does")
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false, "print a line for each file, not each step's partitions")
	return cmd
}

func (a *app) readScenario(path string, t *target) (*scenario.Scenario, error) {
	sc, err := readInput(a, path, scenario.Read)
	if err != nil {
		return nil, err
	}
	for _, step := range sc.Steps {
		if step.Command.Verb == model.Given && t.pure == nil && t.mutant == nil {
			return nil, &scenario.Error{File: sc.Name, Line: step.Line, Cause: "given works only on the model and its mutants"}
		}
	}
	return sc, nil
}

func (f *replayFlags) options(cmd *cobra.Command, t *target) (properties.Options, error) {
	o, err := f.judge.options(cmd, t)
	if err != nil {
		return o, err
	}
	if err := among([]string{exactEpochs}, f.judge.without...); err != nil {
		return o, fmt.Errorf("--without: %w", err)
	}
	o.Tries = f.tries
	return o, positive(cmd, "tries")
}

func (a *app) replay(cmd *cobra.Command, f *replayFlags, paths []string) error {
	setGCPercent(50) // a replay keeps every step's cluster, so its heap may be large
	t, err := f.judge.parse(cmd)
	if err != nil {
		return err
	}
	o, err := f.options(cmd, t)
	if err != nil {
		return err
	}
	if f.record {
		if err := checkRecordable(paths); err != nil {
			return err
		}
	}
	scenarios := make([]*scenario.Scenario, len(paths))
	for i, path := range paths {
		scenarios[i], err = a.readScenario(path, t)
		if err != nil {
			return err
		}
		scenarios[i], err = scenarios[i].Under(o.Release)
		if err != nil {
			return err
		}
	}
	factory, stop := t.start(cmd.Context(), a.stderr)
	defer stop()
	if f.record {
		for i, path := range paths {
			text, recorded, err := record(cmd.Context(), factory, o, scenarios[i])
			if err != nil {
				return a.print(cmd, &f.output, inconclusive(fmt.Sprintf("%s was left as it was: %v", path, err)))
			}
			if err := writeFile(path, []byte(text)); err != nil {
				return fmt.Errorf("%s was left as it was: %w", path, err)
			}
			scenarios[i] = recorded
			fmt.Fprintf(a.stderr, "Recorded %s from %s.\n", path, t.name)
		}
	}
	var done func()
	o.Progress, done = a.progress("%d files, %d steps")
	r := properties.Replay(cmd.Context(), factory, o, scenarios...)
	done()
	t.hintAtRelease(a.stderr, r)

	firstPaths := paths[:min(len(paths), 3)]
	heading := report.Heading{Title: "Replaying on " + t.name, Verdict: r.Verdict, Summary: strings.Join(firstPaths, ", ")}
	return a.print(cmd, &f.output, result{
		verdict:  r.Verdict,
		longText: replayText(r, f.quiet),
		cases:    report.FileCases(r),
		page:     tracesPage(heading, r),
		json:     replayJSON(r),
	})
}

func replayJSON(r *properties.Report) any {
	type file struct {
		File    string             `json:"file"`
		Verdict properties.Verdict `json:"verdict"`
		Release model.Release      `json:"release,omitempty"`
	}
	files := []file{}
	for _, t := range r.Traces {
		files = append(files, file{t.Scenario.Name, t.Verdict(), t.Scenario.Release})
	}
	return struct {
		report.Verdict
		Release  model.Release       `json:"release,omitempty"`
		Steps    int                 `json:"steps"`
		Files    []file              `json:"files"`
		Coverage properties.Coverage `json:"coverage"`
	}{report.NewVerdict(r.Verdict, r.Reason, r.Culprit()), r.Release, r.Steps, files, r.Coverage}
}

// replayText yields the text a step at a time, as all of it may take hundreds of megabytes.
func replayText(r *properties.Report, quiet bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, t := range r.Traces {
			if !quiet && !yieldSteps(t, yield) {
				return
			}
			if !yield(fileVerdictText(t)) {
				return
			}
		}
		yield(replaySummary(r))
	}
}

// yieldSteps reports whether yield took all the steps.
func yieldSteps(t *properties.Trace, yield func(string) bool) bool {
	if !yield("== " + t.Scenario.Name + "\n") {
		return false
	}
	showsReads := t.HasRecords()
	for i := range t.Frames {
		text := stepText(t, i)
		if showsReads {
			text += readsText(&t.Frames[i])
		}
		if !yield(text + "\n") {
			return false
		}
	}
	return true
}

func stepText(t *properties.Trace, i int) string {
	frame := &t.Frames[i]
	text := fmt.Sprintf("%d: %s\n", t.Scenario.Steps[i].Line, scenario.FormatCommand(frame.Command))
	if frame.Refusal != model.Accepted {
		text += fmt.Sprintf("Error: %s\n", frame.Refusal)
	}
	shown := frame.Cluster
	if t.Omits&model.ELR != 0 {
		shown.ELR = false // leave out the columns that the target did not report
	}
	if settings := t.Settings(i); len(settings) > 0 {
		text += "The cluster now has " + strings.Join(settings, ", ") + ".\n"
	}
	return text + describe.Format(&shown)
}

// readsText has a line for each online partition whose read was reported.
func readsText(frame *properties.Frame) string {
	var b strings.Builder
	for _, p := range frame.Cluster.Partitions {
		if read, reported := frame.Reads[p.Name()]; reported && p.Leader != model.NoLeader {
			fmt.Fprintf(&b, "Read from %s: %s\n", p.Name(), cmp.Or(properties.Records(read).String(), "nothing"))
		}
	}
	return b.String()
}

func fileVerdictText(t *properties.Trace) string {
	switch t.Verdict() {
	case properties.Pass:
		if release := t.Scenario.Release; release != "" {
			return fmt.Sprintf("ok  %s (%d commands, release %s)\n", t.Scenario.Name, len(t.Frames), release)
		}
		return fmt.Sprintf("ok  %s (%d commands)\n", t.Scenario.Name, len(t.Frames))
	case properties.Fail:
		return t.String()
	default:
		return fmt.Sprintf("INCONCLUSIVE: %s\n", t.Stopped)
	}
}

func replaySummary(r *properties.Report) string {
	passed := 0
	for _, t := range r.Traces {
		if t.Verdict() == properties.Pass {
			passed++
		}
	}
	text := "\n"
	switch {
	case r.Verdict == properties.Fail:
		// The text of a failed report has its gaps in one line, so as not to bury the failure.
		withoutTraces := properties.Report{Verdict: r.Verdict, Coverage: r.Coverage}
		text += strings.TrimLeft(withoutTraces.String(), "\n")
	case r.Steps > 0:
		text += r.Coverage.Gaps()
	}
	text += fmt.Sprintf("%s: %d of %d scenarios passed, in %d steps", strings.ToUpper(string(r.Verdict)), passed, len(r.Traces), r.Steps)
	if r.Culprit() == nil && r.Reason != "" {
		text += "; but " + r.Reason
	}
	return text + "\n"
}
