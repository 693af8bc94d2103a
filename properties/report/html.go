package report

import (
	"embed"
	"html/template"
	"io"
	"slices"

	"github.com/leadercheck/leadercheck/invariants"
	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties"
	"github.com/leadercheck/leadercheck/properties/gate"
)

//go:embed page
var files embed.FS

// A Heading is the top of a page.
type Heading struct {
	Title   string
	Verdict properties.Verdict
	Summary string
}

// writePage writes one file that needs no other. Users' text reaches it only as
// escaped JSON, and the scripts put it into the page only as text.
func writePage(w io.Writer, h Heading, script string, data any) error {
	asset := func(name string) string {
		text, _ := files.ReadFile("page/" + name) // it is embedded
		return string(text)
	}
	page, err := template.New("page").Parse(asset("page.html"))
	if err != nil {
		return err
	}
	return page.Execute(w, map[string]any{
		"Heading": h, "Data": data,
		"Style": template.CSS(asset("page.css")), "Script": template.JS(asset("dom.js") + asset(script)),
	})
}

// Gate writes a cluster's findings, and its leaders now and after each loss. Its
// size depends on the brokers and causes, not on the partitions.
func Gate(w io.Writer, h Heading, r *gate.Result) error {
	brief := *r
	brief.PreferredElection = nil
	return writePage(w, h, "gate.js", &brief)
}

type pageTrace struct {
	Name    string       `json:"name"`
	Verdict string       `json:"verdict"`
	Stopped string       `json:"stopped"`
	Replay  string       `json:"replay"`
	Failure *pageFailure `json:"failure"`
	Steps   []pageStep   `json:"steps"`
}

type pageFailure struct {
	Rule      string               `json:"rule"`
	Statement string               `json:"statement"`
	Violation invariants.Violation `json:"violation"`
}

// A pageStep has only the partitions that changed.
type pageStep struct {
	Command string        `json:"command"`
	Refusal model.Refusal `json:"refusal"`
	Brokers []pageBroker  `json:"brokers"` // null if they are as before
	Changed []pageRow     `json:"changed"`
	Deleted []string      `json:"deleted"`
}

type pageBroker struct {
	ID     model.BrokerID `json:"id"`
	Status string         `json:"status"`
	Rack   string         `json:"rack"`
}

type pageRow struct {
	Name     string         `json:"name"`
	Leader   model.BrokerID `json:"leader"`
	Epoch    *int32         `json:"epoch"`
	Replicas model.IDs      `json:"replicas"`
	ISR      model.IDs      `json:"isr"`
	ELR      model.IDs      `json:"elr"`
	LastLed  model.IDs      `json:"lastLed"`
	Adding   model.IDs      `json:"adding"`
	Removing model.IDs      `json:"removing"`
}

// Traces writes scenarios to step through, and what the check covered.
func Traces(w io.Writer, h Heading, traces []*properties.Trace, coverage properties.Coverage) error {
	all := []pageTrace{}
	for _, t := range traces {
		out := pageTrace{Name: t.Scenario.Name, Verdict: string(t.Verdict()), Stopped: t.Stopped, Replay: t.Replay, Steps: []pageStep{}}
		if f := t.Failure; f != nil {
			out.Failure = &pageFailure{f.Rule, f.Statement, f.Violation}
		}
		before := &model.Cluster{}
		for i := range t.Frames {
			out.Steps, before = append(out.Steps, stepOf(before, &t.Frames[i], t.Omits)), &t.Frames[i].Cluster
		}
		all = append(all, out)
	}
	return writePage(w, h, "traces.js", map[string]any{"traces": all, "coverage": coverage})
}

func stepOf(before *model.Cluster, frame *properties.Frame, omits model.Fields) pageStep {
	after := &frame.Cluster
	step := pageStep{Command: scenario.FormatCommand(frame.Command), Refusal: frame.Refusal, Changed: []pageRow{}, Deleted: []string{}}
	if !slices.Equal(before.Brokers, after.Brokers) {
		step.Brokers = []pageBroker{}
		for _, b := range after.Brokers {
			step.Brokers = append(step.Brokers, pageBroker{b.ID, b.Status.String(), b.Rack})
		}
	}
	for _, p := range after.Partitions {
		if was := before.Partition(p.Topic, p.Index); was != nil && was.Diff(&p) == 0 {
			continue
		}
		p.Take(&model.Partition{}, omits)
		row := pageRow{p.Name(), p.Leader, &p.Epoch, p.Replicas, p.ISR, p.ELR, p.LastKnownELR, p.Adding, p.Removing}
		if omits&model.Epoch != 0 {
			row.Epoch = nil
		}
		step.Changed = append(step.Changed, row)
	}
	for _, p := range before.Partitions {
		if after.Partition(p.Topic, p.Index) == nil {
			step.Deleted = append(step.Deleted, p.Name())
		}
	}
	return step
}
