package properties_test

import (
	"context"
	"fmt"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/scenario"
	"github.com/leadercheck/leadercheck/properties"
)

// forgetful is the model, except that it ignores a follower's lag.
func forgetful(c model.Cluster, cmd model.Command) (model.Cluster, model.Refusal) {
	next, refusal := model.Apply(c, cmd)
	if cmd.Verb == model.Lag {
		return c, refusal
	}
	return next, refusal
}

func ExampleCheck() {
	r := properties.Check(context.Background(), properties.Pure(forgetful), properties.Options{})
	found := r.Culprit()
	fmt.Println(r.Verdict, found.Failure.Rule, "in", len(found.Frames), "commands")
	// Output: fail sync-and-lag-take-effect in 3 commands
}

func ExampleReplay() {
	sc, _ := scenario.Parse("failover", `join 1 2
		create t assignment=1:2
		kill 1
		expect t-0 leader=1`)
	r := properties.Replay(context.Background(), properties.Pure(model.Apply), properties.Options{}, sc)
	failure := r.Culprit().Failure
	fmt.Println("line", failure.Line, failure.Violation.String())
	// Output: line 4 t-0: saw leader=2; due: leader=1
}

func ExampleReduce() {
	sc, _ := scenario.Parse("long", `join 1 2 3 4
		create a partitions=4 rf=2
		create b assignment=4:3:2
		kill 1
		lag 2 b-0`)
	r := properties.Reduce(context.Background(), properties.Pure(forgetful), properties.Options{}, sc)
	fmt.Print(r.Culprit().Scenario)
	// Output:
	// cluster elr=on
	// join 1 2
	// create b assignment=1:2
	// lag 2 b-0
}
