package kafka

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

//go:embed Host.java
var hostSource []byte

// A host is the JVM in which controllers run. Host.java is its other side.
type host struct {
	*process
	requests io.Writer
	lastTag  atomic.Int64
	waiting  sync.Map // a tag to the channel for its answer
}

// liveHost returns the Bed's host, and starts one if there is none or it has died.
func (b *Bed) liveHost(ctx context.Context) (*host, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.host != nil && b.host.alive() {
		return b.host, nil
	}
	if err := os.WriteFile(filepath.Join(b.yard.dir, "Host.java"), hostSource, 0o644); err != nil {
		return nil, err
	}
	h := &host{process: b.yard.java(b.install, "-Xms256m", "-Xmx1g", "Host.java")}
	requests, inErr := h.StdinPipe()
	answers, outErr := h.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := b.yard.start(h.process); err != nil {
		return nil, err
	}
	h.requests = requests
	go h.listen(answers)
	if err := h.ask(ctx, "ping"); err != nil {
		return nil, fmt.Errorf("starting Kafka %s, which needs a full JDK: %w", b.release, err)
	}
	b.host, b.idle = h, nil
	return h, nil
}

func (h *host) listen(answers io.Reader) {
	for lines := bufio.NewScanner(answers); lines.Scan(); {
		tag, fault, _ := strings.Cut(lines.Text(), " ")
		if answer, ok := h.waiting.LoadAndDelete(tag); ok {
			answer.(chan string) <- fault
		}
	}
}

func (h *host) ask(ctx context.Context, words ...string) error {
	tag, answer := strconv.FormatInt(h.lastTag.Add(1), 10), make(chan string, 1)
	h.waiting.Store(tag, answer)
	_, _ = io.WriteString(h.requests, tag+" "+strings.Join(words, " ")+"\n") // if it fails, the host has exited
	select {
	case fault := <-answer:
		if fault != "" {
			return fmt.Errorf("%s: %s", words[0], fault)
		}
		return nil
	case <-h.exited:
		return h.died("the controller's JVM")
	case <-ctx.Done():
		return ctx.Err()
	}
}
