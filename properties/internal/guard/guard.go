// Package guard calls users' code, which may panic, end its goroutine or never
// return. None of those may end the suite, and none may pass for an answer.
package guard

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// A panicError is a panic in users' code, as an error.
type panicError struct {
	value any
	site  string // FILE:LINE
}

func (p *panicError) Error() string { return fmt.Sprintf("panic: %v (at %s)", p.value, p.site) }

// Call returns f's error, or one that says where f panicked.
func Call(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &panicError{value: value, site: panicSite()}
		}
	}()
	return f()
}

// panicSite names the innermost function outside the runtime, from a deferred call.
func panicSite() string {
	const ownFrames = 3 // Callers, panicSite and the deferred function
	counters := make([]uintptr, 16)
	frames := runtime.CallersFrames(counters[:runtime.Callers(ownFrames, counters)])
	for {
		frame, more := frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") || !more {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
	}
}
