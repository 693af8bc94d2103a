package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/leadercheck/leadercheck/properties"
	"github.com/leadercheck/leadercheck/properties/report"
)

// A result is what a judging command found, in each form that it can be printed.
type result struct {
	verdict properties.Verdict
	text    string
	json    any
	cases   []report.Case
	page    func(io.Writer) error
}

// inconclusive is the result of a command that could not get as far as judging.
func inconclusive(reason string) result {
	v := report.NewVerdict(properties.Inconclusive, reason, nil)
	return result{
		verdict: v.Verdict, text: "INCONCLUSIVE: " + reason + "\n", json: v,
		cases: []report.Case{{Name: "verdict", Verdict: v.Verdict, Message: reason}},
		page:  tracesPage(report.Heading{Title: "leadercheck", Verdict: v.Verdict, Summary: reason}, &properties.Report{}),
	}
}

func tracesPage(h report.Heading, r *properties.Report) func(io.Writer) error {
	h.Summary = cmp.Or(r.Reason, h.Summary)
	return func(w io.Writer) error { return report.Traces(w, h, r.Traces, r.Coverage) }
}

// outputFlags choose the form.
type outputFlags struct {
	format, html string
}

func (f *outputFlags) register(cmd *cobra.Command) {
	choiceFlag(cmd, &f.format, "format", "text", "how to print the result", "text", "json", "junit")
}

func (f *outputFlags) registerWithHTML(cmd *cobra.Command) {
	f.register(cmd)
	cmd.Flags().StringVar(&f.html, "html", "", "also write a self-contained page to this `file`")
	// A long run should not end in finding that its page has nowhere to go.
	cmd.PreRunE = func(_ *cobra.Command, inputs []string) error {
		if f.html == "" {
			return nil
		}
		old, err := os.Stat(f.html)
		for _, input := range inputs {
			if info, inputErr := os.Stat(input); err == nil && inputErr == nil && os.SameFile(old, info) {
				return fmt.Errorf("--html %s would overwrite the input", f.html)
			}
		}
		if err == nil && old.IsDir() {
			return fmt.Errorf("--html %s is a folder", f.html)
		}
		return os.MkdirAll(filepath.Dir(f.html), 0o755)
	}
}

var verdictWord = regexp.MustCompile(`(?m)^(PASS|FAIL|INCONCLUSIVE)\b`)

// coloured marks the verdicts in text, for a terminal that wants it.
func (a *app) coloured(text string) string {
	if !isTerminal(a.stdout) || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return verdictWord.ReplaceAllStringFunc(text, func(word string) string {
		return "\x1b[1;" + map[string]string{"PASS": "32", "FAIL": "31", "INCONCLUSIVE": "33"}[word] + "m" + word + "\x1b[0m"
	})
}

// print writes the result and sets the exit status.
func (a *app) print(cmd *cobra.Command, f *outputFlags, r result) (err error) {
	switch f.format {
	case "json":
		err = report.JSON(a.stdout, r.json)
	case "junit":
		err = report.JUnit(a.stdout, "leadercheck."+cmd.Name(), r.cases)
	default:
		_, err = io.WriteString(a.stdout, a.coloured(r.text))
	}
	if f.html != "" && err == nil {
		var page bytes.Buffer
		if err = r.page(&page); err == nil {
			err = os.WriteFile(f.html, page.Bytes(), 0o644)
		}
	}
	switch r.verdict {
	case properties.Pass:
		a.status = exitPass
	case properties.Fail:
		a.status = exitFail
	default:
		a.status = exitInconclusive
	}
	return err
}

// save keeps a counterexample and gives it its replay command. A failure to save
// does not change the verdict: the scenario is printed either way.
func (a *app) save(t *properties.Trace, dir string, flags *judgeFlags) {
	if t == nil {
		return
	}
	if err := t.Save(cmp.Or(dir, ".")); err != nil {
		fmt.Fprintln(a.stderr, "leadercheck: the scenario could not be saved:", err)
		return
	}
	t.Replay = flags.replayCommand(t)
}
