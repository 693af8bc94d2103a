package main

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties"
	"github.com/leadercheck/leadercheck/properties/mutants"
)

type targetFlags struct {
	spec        string
	stepTimeout time.Duration
}

func (f *targetFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.spec, "target", "model", "what to test: model or mutant:NAME")
	cmd.Flags().DurationVar(&f.stepTimeout, "step-timeout", 0, "how long one command may take before the target counts as hung (default 10s)")
	names := []string{"model"}
	for _, m := range mutants.All() {
		names = append(names, "mutant:"+m.Name)
	}
	complete(cmd, "target", names)
}

// words returns the flags as a replay needs them.
func (f *targetFlags) words() (words []string) {
	if f.spec != "model" {
		words = append(words, "--target", f.spec)
	}
	if f.stepTimeout != 0 {
		words = append(words, "--step-timeout", f.stepTimeout.String())
	}
	return words
}

// A target is a --target, parsed but not yet started.
type target struct {
	runs        int // by default
	parallel    int
	stepTimeout time.Duration

	pure   model.Func // if it is the model or a mutant
	mutant *mutants.Mutant
}

func (f *targetFlags) parse(cmd *cobra.Command) (*target, error) {
	t := &target{runs: 10_000, parallel: runtime.GOMAXPROCS(0), stepTimeout: f.stepTimeout}
	switch kind, name, _ := strings.Cut(f.spec, ":"); {
	case f.spec == "model":
		t.pure = model.Apply
	case kind == "mutant":
		m, ok := mutants.Named(name)
		if !ok {
			return nil, fmt.Errorf("there is no mutant %q; `leadercheck mutants` lists them", name)
		}
		t.pure, t.mutant = m.Apply, &m
	default:
		return nil, fmt.Errorf("--target %q is not model or mutant:NAME", f.spec)
	}
	return t, positive(cmd, "step-timeout")
}

// start returns the target's factory, and a function that ends all that it started.
func (t *target) start(context.Context) (properties.Factory, func()) {
	return properties.Pure(t.pure), func() {}
}
