package scenario

import (
	"fmt"
	"math"

	"github.com/leadercheck/leadercheck/model"
)

var usage = map[model.Verb]string{
	model.Join:       "join ID... [rack=R]",
	model.Kill:       "kill ID",
	model.Stop:       "stop ID",
	model.Restart:    "restart ID",
	model.Isolate:    "isolate ID",
	model.Heal:       "heal ID",
	model.Unregister: "unregister ID",
	model.Sync:       "sync ID [PARTITION]",
	model.Lag:        "lag ID PARTITION",
	model.Create:     "create TOPIC partitions=N rf=N [placed=1:2,2:1] | assignment=1:2,2:1, then [min-isr=N] [unclean=on|off]",
	model.Grow:       "grow TOPIC partitions=N [placed=1:2,2:1]",
	model.Config:     "config TOPIC [min-isr=N] [unclean=on|off]",
	model.Delete:     "delete TOPIC",
	model.Elect:      "elect preferred|unclean [PARTITION]",
	model.Reassign:   "reassign PARTITION ID,ID,...",
	model.Cancel:     "cancel PARTITION",
	model.Given:      "given PARTITION KEY=VALUE...",
}

func parseCommand(w *words) (model.Command, error) {
	cmd := model.Command{Verb: model.Verb(w.verb)}
	switch cmd.Verb {
	case model.Join:
		parseJoin(w, &cmd)
	case model.Kill, model.Stop, model.Restart, model.Isolate, model.Heal, model.Unregister:
		cmd.Broker = w.broker()
	case model.Sync, model.Lag:
		cmd.Broker = w.broker()
		if cmd.Verb == model.Lag || w.more() {
			cmd.Topic, cmd.Partition = w.partition()
		}
	case model.Create:
		parseCreate(w, &cmd)
	case model.Grow:
		cmd.Topic = w.next("a topic")
		w.require("partitions")
		cmd.Partitions, cmd.Placed = w.count("partitions", 0, math.MaxInt32), w.assignment("placed")
		cmd.RF = w.count("rf", 1, math.MaxInt16)
	case model.Config:
		cmd.Topic = w.next("a topic")
		parseSettings(w, &cmd)
	case model.Delete:
		cmd.Topic = w.next("a topic")
	case model.Elect:
		cmd.Election = model.Election(w.oneOf(w.next("the kind of election"), "preferred", "unclean"))
		if w.more() {
			cmd.Topic, cmd.Partition = w.partition()
		}
	case model.Reassign:
		cmd.Topic, cmd.Partition = w.partition()
		cmd.Brokers = w.ids(w.next("the target replicas"), ",", 0)
	case model.Cancel:
		cmd.Topic, cmd.Partition = w.partition()
	case model.Given:
		parseGiven(w, &cmd)
	default:
		return cmd, fmt.Errorf("unknown command %.40q; the commands are %v, given, expect and cluster", w.verb, model.Verbs())
	}
	return cmd, w.finish(usage[cmd.Verb])
}

func parseJoin(w *words, cmd *model.Command) {
	cmd.Brokers = model.IDs{w.broker()}
	for w.more() {
		cmd.Brokers = append(cmd.Brokers, w.broker())
	}
	rack, ok := w.option("rack")
	if ok && rack == "" {
		w.fail("rack= has no value")
	}
	cmd.Rack = rack
}

func parseCreate(w *words, cmd *model.Command) {
	cmd.Topic = w.next("a topic")
	if !model.LegalTopic(cmd.Topic) {
		w.fail("%.40q is no legal topic name: Kafka allows up to 249 letters, digits, dots, hyphens and underscores", cmd.Topic)
	}
	parseSettings(w, cmd)
	if cmd.Assignment = w.assignment("assignment"); cmd.Assignment != nil {
		return
	}
	w.require("partitions", "rf")
	cmd.Partitions, cmd.RF = w.count("partitions", 0, math.MaxInt32), w.count("rf", 0, math.MaxInt16)
	cmd.Placed = w.assignment("placed")
	if cmd.Placed != nil && len(cmd.Placed) != cmd.Partitions {
		w.fail("placed= lists %d partitions, but partitions=%d", len(cmd.Placed), cmd.Partitions)
	}
	for _, row := range cmd.Placed {
		if len(row) != cmd.RF {
			w.fail("placed= has a partition of %d replicas, but rf=%d", len(row), cmd.RF)
		}
	}
}

func parseSettings(w *words, cmd *model.Command) {
	cmd.MinISR, cmd.Unclean = w.count("min-isr", 1, math.MaxInt32), w.toggle("unclean")
}

func parseGiven(w *words, cmd *model.Command) {
	state, fields := w.state()
	cmd.Topic, cmd.Partition, cmd.State, cmd.Fields = state.Topic, state.Index, &state, fields
	parseSettings(w, cmd)
	if fields == 0 && len(w.options) == 0 {
		w.fail("given names no key of the partition")
	}
	if fields&model.Replicas != 0 && len(state.Replicas) == 0 {
		w.fail("a partition needs at least one replica")
	}
}
