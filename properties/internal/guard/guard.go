// Package guard calls users' code, which may panic, end its goroutine or never
// return. None of those may end the suite, and none may pass for an answer.
package guard

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// A Panic is a panic in users' code, as an error.
type Panic struct {
	Value any
	site  string // FILE:LINE
}

func (p *Panic) Error() string { return fmt.Sprintf("panic: %v (at %s)", p.Value, p.site) }

// Call returns f's error, or a [*Panic] if f panics.
func Call(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Panic{Value: value, site: panicSite()}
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
