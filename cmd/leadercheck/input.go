package main

import (
	"context"
	"errors"
	"io"
	"os"
)

var errInterrupted = errors.New("interrupted")

// readInput reads a file, or stdin for "-".
func readInput[T any](a *app, path string, read func(string, io.Reader) (T, error)) (value T, err error) {
	if path == "-" {
		return read("stdin", a.stdin)
	}
	f, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer f.Close()
	return read(path, f)
}

// An interruptible reader stops waiting for a terminal on Ctrl-C.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	type answer struct {
		n   int
		err error
	}
	done := make(chan answer, 1)
	go func() {
		n, err := r.Reader.Read(p) // if it is abandoned, the program is about to exit
		done <- answer{n, err}
	}()
	select {
	case got := <-done:
		return got.n, got.err
	case <-r.ctx.Done():
		return 0, errInterrupted
	}
}
