package describe

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/leadercheck/leadercheck/model"
)

// This file reads the records of kcat -L. The patterns for whole records are without blanks.

var (
	kcatLine    = regexp.MustCompile(`(?:^|\s)(Metadata for |\d+ brokers:|broker \d+ at|\d+ topics:|topic "|partition \d+, ?(l|$))`)
	kcatCount   = regexp.MustCompile(`^(\d+)(brokers|topics):$`)
	kcatBroker  = regexp.MustCompile(`^broker(\d+)at`)
	kcatTopic   = regexp.MustCompile(`^topic"([^"#=, ]+)"with(\d+)partitions:`)
	kcatRow     = regexp.MustCompile(`^partition(\d+),leader(-?\d+),replicas:([\d,]*),isrs:([\d,]*?)(,\D.*)?$`)
	kcatMoreIDs = regexp.MustCompile(`^[\d,]+($|[A-Z][a-z]*(:|$))`)
)

// kcatStart returns where in line a record of kcat's begins, or -1.
func kcatStart(line string) int {
	if match := kcatLine.FindStringSubmatchIndex(strings.TrimRight(line[:min(len(line), 300)], " \n")); match != nil {
		return match[2]
	}
	return -1
}

func continuesKcatRecord(open, more string) bool {
	switch {
	case strings.HasPrefix(open, "topic"):
		return !kcatTopic.MatchString(open)
	case strings.HasPrefix(open, "partition"):
		row := kcatRow.FindStringSubmatch(open)
		return row == nil || row[5] == "" && (kcatMoreIDs.MatchString(more) || strings.HasSuffix(open, ",") && strings.HasPrefix(more, "B"))
	}
	return false
}

// A kcatHost is the listing under way behind one prefix; those of several hosts may be interleaved.
type kcatHost struct {
	topic           string
	brokers         model.IDs
	topics          int
	promised, lines map[string]int // by "brokers" and "topics"
}

func (b *builder) addKcatRecord(r record) error {
	h := b.hosts[r.prefix]
	if h == nil || strings.HasPrefix(r.text, "Metadata") || strings.HasSuffix(r.text, "brokers:") && h.lines["brokers"] != 0 {
		if err := b.closeKcatListing(h); err != nil {
			return err
		}
		h = &kcatHost{promised: map[string]int{}, lines: map[string]int{}}
		b.hosts[r.prefix] = h
	}
	var err error
	if m := kcatRow.FindStringSubmatch(r.text); m != nil && h.topic != "" {
		return b.addKcatRow(r.line, h.topic, m)
	} else if m := kcatTopic.FindStringSubmatch(r.text); m != nil && plainName(m[1]) {
		count, err := number(m[2])
		if h.topic, h.topics = m[1], h.topics+1; err != nil {
			return b.fail(r.line, "%v", err)
		}
		b.noteTopicError(r.line, h.topic, r.text[len(m[0]):])
		return b.addHeader(r.line, h.topic, count, nil)
	} else if m := kcatBroker.FindStringSubmatch(r.text); m != nil {
		var id model.BrokerID
		id, err = leader(m[1])
		h.brokers = append(h.brokers, id)
	} else if m := kcatCount.FindStringSubmatch(r.text); m != nil {
		h.lines[m[2]] = r.line
		h.promised[m[2]], err = number(m[1])
	} else if strings.Contains(r.text, "replicas:") || h.lines["topics"] != 0 && !strings.HasPrefix(r.text, "Metadata") {
		err = errors.New("it is not whole, or has no topic above it")
	}
	if err != nil {
		return b.fail(r.line, "the row is cut or garbled: %v", err)
	}
	return nil
}

// noteTopicError marks the listing as partial if a topic was hidden from whoever made it.
func (b *builder) noteTopicError(line int, topic, message string) {
	if strings.Contains(message, "uthorization") {
		b.Partial = b.fail(line, "kcat was not allowed to see topic %s", topic).Error()
	}
}

func (b *builder) addKcatRow(line int, topic string, m []string) error {
	index, errIndex := number(m[1])
	lead, errLeader := leader(m[2])
	replicas, errReplicas := ids(m[3], false)
	isr, errISR := ids(m[4], false)
	if err := errors.Join(errIndex, errLeader, errReplicas, errISR); err != nil {
		return b.fail(line, "the row is cut or garbled: %v", err)
	}
	return b.addRow(line, model.Partition{Topic: topic, Index: index, Leader: lead, Replicas: replicas, ISR: isr}, model.Leader|model.Replicas|model.ISR)
}

func (b *builder) closeKcatListing(h *kcatHost) error {
	if h == nil {
		return nil
	}
	for _, c := range []struct {
		what string
		have int
	}{{"brokers", len(h.brokers)}, {"topics", h.topics}} {
		if line := h.lines[c.what]; line != 0 && c.have != h.promised[c.what] {
			return b.fail(line, "the listing is cut: it promises %d %s, and has %d", h.promised[c.what], c.what, c.have)
		}
	}
	if line := h.lines["brokers"]; line != 0 {
		return b.addBrokers(line, h.brokers)
	}
	return nil
}

func (b *builder) closeKcatListings() error {
	for _, prefix := range slices.Sorted(maps.Keys(b.hosts)) {
		if err := b.closeKcatListing(b.hosts[prefix]); err != nil {
			return err
		}
	}
	return nil
}
