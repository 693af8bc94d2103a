package proc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

const (
	maxReply = 16 << 20
	exitTime = time.Second // how long a child has to exit by itself
)

var errExited = errors.New("the child closed its output")

// A Child is a process that answers each line with a line.
type Child struct {
	process  *Process
	stdin    io.WriteCloser
	stdout   *os.File
	replies  *bufio.Scanner
	Answered bool // it has printed a line, of whatever kind
}

// StartChild runs command through sh -c, with env added to its environment.
func StartChild(command string, env ...string) (*Child, error) {
	// Not StdoutPipe, which would lose a last reply when the child exits.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()
	cmd := exec.Command(shell, "-c", command)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout = childEnd
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	process, err := Start(cmd)
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	replies := bufio.NewScanner(stdout)
	replies.Buffer(nil, maxReply)
	return &Child{process: process, stdin: stdin, stdout: stdout, replies: replies}, nil
}

// Ask sends a line and returns the answer, which is valid until the next call.
func (c *Child) Ask(ctx context.Context, line string) ([]byte, error) {
	stopWatching := context.AfterFunc(ctx, func() {
		c.stdin.Close()
		c.stdout.Close()
	})
	defer stopWatching()
	_, _ = io.WriteString(c.stdin, line+"\n") // if it has gone, its output says how
	gotLine := c.replies.Scan()
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the child did not answer %q", line)
	case gotLine:
		c.Answered = true
		return bytes.TrimPrefix(c.replies.Bytes(), []byte("\ufeff")), nil
	case errors.Is(c.replies.Err(), bufio.ErrTooLong):
		c.Answered = true
		return nil, fmt.Errorf("the child's reply is past the limit of %d MiB", maxReply>>20)
	}
	return nil, errExited
}

// Stop tells the child to exit, and then kills whatever is left.
func (c *Child) Stop() {
	c.stdin.Close()
	select {
	case <-c.process.Exited():
	case <-time.After(exitTime):
	}
	c.kill()
}

func (c *Child) kill() {
	c.process.Kill()
	c.stdout.Close()
}

// Abort ends a child that has gone wrong, and adds the end of its stderr to err.
func (c *Child) Abort(err error) error {
	if errors.Is(err, errExited) {
		c.Stop()
		err = fmt.Errorf("the child exited (%s)", c.process.State())
	} else {
		c.kill()
	}
	if log := c.process.Log(); log != "" {
		return fmt.Errorf("%w; its stderr ends:\n%s\n", err, log) //nolint:revive,staticcheck // what follows must start a new line
	}
	return err
}
