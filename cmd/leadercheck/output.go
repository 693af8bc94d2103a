package main

import (
	"cmp"
	"fmt"
	"io"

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
}

// inconclusive is the result of a command that could not get as far as judging.
func inconclusive(reason string) result {
	v := report.NewVerdict(properties.Inconclusive, reason, nil)
	return result{
		verdict: v.Verdict, text: "INCONCLUSIVE: " + reason + "\n", json: v,
		cases: []report.Case{{Name: "verdict", Verdict: v.Verdict, Message: reason}},
	}
}

// outputFlags choose the form.
type outputFlags struct {
	format string
}

func (f *outputFlags) register(cmd *cobra.Command) {
	choiceFlag(cmd, &f.format, "format", "text", "how to print the result", "text", "json", "junit")
}

// print writes the result and sets the exit status.
func (a *app) print(cmd *cobra.Command, f *outputFlags, r result) (err error) {
	switch f.format {
	case "json":
		err = report.JSON(a.stdout, r.json)
	case "junit":
		err = report.JUnit(a.stdout, "leadercheck."+cmd.Name(), r.cases)
	default:
		_, err = io.WriteString(a.stdout, r.text)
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
