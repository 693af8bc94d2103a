package scenario

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/leadercheck/leadercheck/model"
)

// The limits of one file.
const (
	maxBytes      = 64 << 20
	maxCommands   = 100_000
	maxBrokers    = 1_000
	maxPartitions = model.MaxPartitions
	maxRecords    = 2_000     // produce commands: a replay keeps every read
	maxReplicas   = 1_000_000 // partitions times replication factor
	maxRows       = 5_000_000 // partitions times commands: a replay keeps every state
)

// ReadFile reads the scenario at path.
func ReadFile(path string) (*Scenario, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(path, f)
}

// Read reads a scenario. Its errors are of type [*Error], and carry name.
func Read(name string, r io.Reader) (*Scenario, error) {
	text, err := ReadText(name, r, maxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(name, text)
}

// Parse is [Read] for text that is already decoded.
func Parse(name, text string) (*Scenario, error) {
	p := parser{Scenario: &Scenario{Name: name, ELR: true}, topics: map[string]int{}, brokers: map[model.BrokerID]bool{}}
	for line := range strings.Lines(text) {
		p.line++
		if err := p.parseLine(line); err != nil {
			return nil, &Error{name, p.line, err.Error()}
		}
	}
	if len(p.Steps) == 0 {
		return nil, &Error{name, max(1, p.line), "the scenario has no commands, so there is nothing to check"}
	}
	for len(p.notes) > 0 && p.notes[len(p.notes)-1] == "" {
		p.notes = p.notes[:len(p.notes)-1]
	}
	p.Footer = p.notes
	return p.Scenario, nil
}

type parser struct {
	*Scenario
	line  int
	notes []string

	// For the limits.
	topics     map[string]int
	brokers    map[model.BrokerID]bool
	partitions int
	records    int
}

func (p *parser) parseLine(line string) error {
	w, comment := split(line)
	switch w.verb {
	case "":
		p.notes = append(p.notes, comment)
		return nil
	case "cluster":
		p.note(comment)
		return p.parseCluster(w)
	case "expect":
		p.note(comment)
		return p.parseExpect(w)
	}
	cmd, err := parseCommand(w)
	if err != nil {
		return err
	}
	p.Steps = append(p.Steps, Step{Command: cmd, Line: p.line, Notes: p.notes, Remark: comment})
	p.notes = nil
	return p.checkLimits(cmd)
}

func (p *parser) note(comment string) {
	if comment != "" {
		p.notes = append(p.notes, comment)
	}
}

func (p *parser) parseCluster(w *words) error {
	if len(p.Steps) > 0 || p.ClusterLine != 0 {
		return errors.New("cluster must come once, before the first command")
	}
	if name, ok := w.option("release"); ok {
		release, err := ParseRelease(name)
		if err != nil {
			return err
		}
		p.Release = release
	} else {
		w.require("elr")
	}
	elr := w.toggle("elr")
	if elr == model.On && !p.Release.HasELR() {
		w.fail(noELR, p.Release)
	}
	p.ELR = elr != model.Off && p.Release.HasELR()
	p.ClusterLine = p.line
	p.Header = p.notes
	p.notes = nil
	return w.finish("cluster elr=on|off [release=R]")
}

var errorName = regexp.MustCompile(`^[A-Z][A-Z0-9_]*$`)

func (p *parser) parseExpect(w *words) error {
	if len(p.Steps) == 0 {
		return errors.New("expect must follow a command")
	}
	step := &p.Steps[len(p.Steps)-1]
	if name, ok := w.option("error"); ok {
		name = strings.ToUpper(name)
		if !errorName.MatchString(name) {
			w.fail("%.40q is not the name of a Kafka error", name)
		}
		if step.Refusal != model.Accepted {
			w.fail("line %d already gives this command's error", step.RefusalLine)
		}
		step.Refusal = model.Refusal(name)
		step.RefusalLine = p.line
		return w.finish("expect error=CODE")
	}
	e := Expect{Line: p.line}
	e.Want, e.Fields = w.state(w.partition())
	e.Read, e.HasRead = w.read()
	if e.Fields == 0 && !e.HasRead && len(w.options) == 0 {
		w.fail("expect names no key, so it would check nothing")
	}
	step.Expects = append(step.Expects, e)
	return w.finish("expect PARTITION KEY=VALUE..., with keys " + FieldNames(model.AllFields) + ", read")
}

func (p *parser) checkLimits(cmd model.Command) error {
	size := max(p.topics[cmd.Topic], cmd.Partitions, len(cmd.Assignment))
	switch cmd.Verb {
	case model.Join:
		for _, id := range cmd.Brokers {
			p.brokers[id] = true
		}
	case model.Produce:
		p.records++
	case model.Given:
		// A given adds at most one partition, and none if its number is in use.
		size = min(size+1, max(size, cmd.Partition+1))
	}
	p.partitions += size - p.topics[cmd.Topic]
	p.topics[cmd.Topic] = size

	for _, limit := range []struct {
		what       string
		have, most int
	}{
		{"partitions", p.partitions, maxPartitions},
		{"brokers", len(p.brokers), maxBrokers},
		{"commands", len(p.Steps), maxCommands},
		{"produce commands", p.records, maxRecords},
		{"replicas in a topic", size * cmd.RF, maxReplicas},
		{"partitions times commands", p.partitions * len(p.Steps), maxRows},
	} {
		if limit.have > limit.most {
			return fmt.Errorf("%d %s is past the limit of %d for a scenario", limit.have, limit.what, limit.most)
		}
	}
	return nil
}
