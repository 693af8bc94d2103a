package pipe

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	maxReply  = 16 << 20
	maxStderr = 2000
	grace     = time.Second
)

var errExited = errors.New("the child closed its output")

// A child is one process, in a group of its own so that its children end with it.
type child struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	stdout  *os.File
	replies *bufio.Scanner
	exited  chan struct{}

	mu     sync.Mutex
	stderr []byte // the end of it
}

func start(command string) (*child, error) {
	c := &child{cmd: exec.Command("/bin/sh", "-c", command), exited: make(chan struct{})}
	c.cmd.SysProcAttr, c.cmd.Stderr, c.cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, c, grace/4

	// Not StdoutPipe, which would lose a last reply when the child exits.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()
	c.cmd.Stdout, c.stdout, c.replies = childEnd, stdout, bufio.NewScanner(stdout)
	c.replies.Buffer(nil, maxReply)
	if c.stdin, err = c.cmd.StdinPipe(); err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	go func() {
		_ = c.cmd.Wait() // the status is in ProcessState
		close(c.exited)
	}()
	return c, nil
}

// Write takes the child's stderr.
func (c *child) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stderr = append(c.stderr, p...)
	c.stderr = c.stderr[max(0, len(c.stderr)-maxStderr):]
	return len(p), nil
}

func (c *child) ask(ctx context.Context, line string) ([]byte, error) {
	defer context.AfterFunc(ctx, func() { c.stdin.Close(); c.stdout.Close() })()
	_, _ = io.WriteString(c.stdin, line+"\n") // if it has gone, its output says how
	switch answered := c.replies.Scan(); {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the child did not answer %q", line)
	case answered:
		return append(bytes.TrimPrefix(c.replies.Bytes(), []byte("\ufeff")), ' '), nil
	case errors.Is(c.replies.Err(), bufio.ErrTooLong):
		return []byte{' '}, fmt.Errorf("the child's reply is past the limit of %d MiB", maxReply>>20)
	}
	return nil, errExited
}

// dismiss tells the child to exit, and then makes sure.
func (c *child) dismiss() {
	c.stdin.Close()
	select {
	case <-c.exited:
	case <-time.After(grace):
	}
	c.kill()
}

func (c *child) kill() {
	_ = syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL) // the group may be empty already
	<-c.exited
	c.stdout.Close()
}

// condemn ends a child that has gone wrong, and adds its last words to err.
func (c *child) condemn(err error) error {
	if errors.Is(err, errExited) {
		c.dismiss()
		err = fmt.Errorf("the child exited (%s)", c.cmd.ProcessState)
	} else {
		c.kill()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if text := strings.TrimSpace(strings.ToValidUTF8(string(c.stderr), "?")); text != "" {
		return fmt.Errorf("%w; its stderr ends:\n%s\n", err, text) //nolint:revive,staticcheck // what follows must start a new line
	}
	return err
}
