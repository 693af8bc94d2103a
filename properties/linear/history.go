package linear

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
)

const (
	historyFormat   = "leadercheck-history-1"
	maxHistoryBytes = 16 << 20
	maxCalls        = 10_000
	read            = "read"
)

// A History is the calls made on one cluster. Its String is its file: JSON, with
// a call on each line.
type History struct {
	elr   bool
	calls []call
}

// A call is one request. Times are nanoseconds from the start of the history.
type call struct {
	Client  int           `json:"client"`
	Command string        `json:"command"` // a scenario line, or "read"
	Start   int64         `json:"start"`
	End     *int64        `json:"end"` // null if the outcome is unknown
	Error   model.Refusal `json:"error,omitempty"`
	Saw     []string      `json:"saw,omitempty"`   // a read's partitions, as the arguments of expect lines
	Crash   string        `json:"crash,omitempty"` // what the target did in place of answering

	cmd model.Command
	saw []scenario.Expect

	suspect bool // while reducing: the call whose answer is wrong
}

func (c call) open() bool { return c.End == nil }

func (c call) sawPartition() bool { return !c.open() && len(c.saw) > 0 }

func (h *History) count(verb model.Verb) (n int) {
	for _, c := range h.calls {
		if c.cmd.Verb == verb {
			n++
		}
	}
	return n
}

// answeredClientCommands counts the commands, set-up aside, that got an answer.
func (h *History) answeredClientCommands() (n int) {
	for _, c := range h.calls {
		if c.Client != setUpClient && c.Command != read && !c.open() {
			n++
		}
	}
	return n
}

func (h *History) String() string {
	lines := make([]string, len(h.calls))
	for i, c := range h.calls {
		line, _ := json.Marshal(c) // numbers and strings cannot fail
		lines[i] = string(line)
	}
	return fmt.Sprintf("{\"format\":%q,\"elr\":%t,\"calls\":[\n%s\n]}\n", historyFormat, h.elr, strings.Join(lines, ",\n"))
}

// save writes the history into dir, unless that is empty, and returns its path.
func (h *History) save(dir, name string) (string, error) {
	if dir == "" {
		return "", nil
	}
	return writeNewFile(dir, name, ".json", []byte(h.String()))
}

// writeNewFile adds a number to a name that is taken. A seed does not fix the
// timing, so the file of an earlier run may be the only record of a failure.
func writeNewFile(dir, name, extension string, data []byte) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name+extension)
	for number := 2; ; number++ {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			path = filepath.Join(dir, fmt.Sprintf("%s.%d%s", name, number, extension))
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = f.Write(data)
		if err := errors.Join(err, f.Close()); err != nil {
			return "", errors.Join(err, os.Remove(path))
		}
		return path, nil
	}
}

func load(path string) (*History, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := scenario.ReadText(path, f, maxHistoryBytes)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(name, text string) (*History, error) {
	fail := func(offset int, format string, args ...any) error {
		return &scenario.Error{File: name, Line: 1 + strings.Count(text[:min(offset, len(text))], "\n"), Cause: fmt.Sprintf(format, args...)}
	}
	var file struct {
		Format string            `json:"format"`
		ELR    *bool             `json:"elr"`
		Calls  []json.RawMessage `json:"calls"`
	}
	var syntax *json.SyntaxError
	switch err := json.Unmarshal([]byte(text), &file); {
	case errors.As(err, &syntax):
		return nil, fail(int(syntax.Offset), "this is not a history: %v", err)
	case err != nil || file.Format != historyFormat || file.ELR == nil:
		return nil, fail(0, `this is not a history: it needs "format": %q, "elr" and "calls"`, historyFormat)
	case len(file.Calls) == 0 || len(file.Calls) > maxCalls:
		return nil, fail(0, "a history has from 1 to %d calls, not %d", maxCalls, len(file.Calls))
	}
	h := &History{elr: *file.ELR, calls: make([]call, len(file.Calls))}
	clients := map[int]bool{}
	offset := 0
	for i, raw := range file.Calls {
		offset += strings.Index(text[offset:], string(raw))
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&h.calls[i])
		if err == nil {
			err = h.calls[i].interpret()
		}
		if err != nil {
			return nil, fail(offset, "%v", err)
		}
		clients[h.calls[i].Client] = true
		if len(clients) > MaxClients+1 {
			return nil, fail(offset, "a history has at most %d clients, and one more that sets the cluster up", MaxClients)
		}
		offset += len(raw)
	}
	return h, nil
}

// interpret checks a call, and reads its text.
func (c *call) interpret() (err error) {
	if c.Start < 0 || c.End != nil && *c.End < c.Start || c.Client < 0 || c.Client > maxCalls {
		return errors.New("the call ends before it starts, or its client or time is out of range")
	}
	if strings.EqualFold(strings.TrimSpace(c.Command), read) {
		c.Command = read
		c.saw, err = parseRows(c.Saw)
		return err
	}
	c.cmd, err = scenario.ParseCommand(c.Command)
	if err != nil {
		return err
	}
	if !isOneRequest(c.cmd) {
		return fmt.Errorf("%q cannot be in a history: it is several requests, its outcome is random, or its verb is not in profile full", c.Command)
	}
	return nil
}

// parseRows reads the partitions that a read saw, and sorts them.
func parseRows(rows []string) ([]scenario.Expect, error) {
	// They are parsed as expect lines, which must follow a command. Any will do.
	sc, err := scenario.Parse("saw", strings.Join(append([]string{"elect preferred"}, rows...), "\nexpect "))
	if err != nil {
		return nil, fmt.Errorf("a partition that the read saw: %s", err.(*scenario.Error).Cause) //nolint:errorlint // Parse returns no other
	}
	if len(sc.Steps) > 1 {
		return nil, errors.New("a partition that the read saw has a line break in it")
	}
	saw := sc.Steps[0].Expects
	if slices.ContainsFunc(saw, func(e scenario.Expect) bool { return e.HasRead }) {
		return nil, errors.New("a partition that the read saw has read=, but a history has no records")
	}
	slices.SortFunc(saw, func(a, b scenario.Expect) int { return model.Compare(a.Want, b.Want) })
	return saw, nil
}

// isOneRequest reports whether a controller carries cmd out at one instant, and in only one way.
func isOneRequest(cmd model.Command) bool {
	switch cmd.Verb {
	case model.Kill, model.Isolate, model.Heal, model.Lag, model.Config, model.Delete, model.Elect, model.Reassign, model.Cancel:
		return true
	case model.Sync:
		return cmd.Topic != ""
	case model.Join:
		return len(cmd.Brokers) == 1
	default:
		return cmd.Assignment != nil
	}
}
