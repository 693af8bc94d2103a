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

// continuesKcatRecord reports whether more can be the rest of a wrapped record. A row
// may go on with ids, or with an error of kcat's, which begins "Broker:".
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
	promised, lines map[string]int // the count on a line such as "3 brokers:", and its line, by "brokers" and "topics"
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
	if m := kcatRow.FindStringSubmatch(r.text); m != nil && h.topic != "" {
		return b.addKcatRow(r.line, h.topic, m)
	}
	if m := kcatTopic.FindStringSubmatch(r.text); m != nil && plainName(m[1]) {
		count, err := parseNumber(m[2])
		if err != nil {
			return b.fail(r.line, "%v", err)
		}
		h.topic = m[1]
		h.topics++
		b.noteTopicError(r.line, h.topic, r.text[len(m[0]):])
		return b.addHeader(r.line, h.topic, count, nil)
	}
	if err := h.addBrokerOrCount(r); err != nil {
		return b.fail(r.line, "the row is cut or garbled: %v", err)
	}
	return nil
}

// addBrokerOrCount takes a record that is no topic and no row. It refuses one that may be a piece of either.
func (h *kcatHost) addBrokerOrCount(r record) error {
	if m := kcatBroker.FindStringSubmatch(r.text); m != nil {
		id, err := parseLeader(m[1])
		h.brokers = append(h.brokers, id)
		return err
	}
	if m := kcatCount.FindStringSubmatch(r.text); m != nil {
		count, err := parseNumber(m[1])
		h.promised[m[2]] = count
		h.lines[m[2]] = r.line
		return err
	}
	if strings.Contains(r.text, "replicas:") || h.lines["topics"] != 0 && !strings.HasPrefix(r.text, "Metadata") {
		return errors.New("it is not whole, or has no topic above it")
	}
	return nil
}

// noteTopicError marks the listing as partial if a topic was hidden from whoever made it.
func (b *builder) noteTopicError(line int, topic, message string) {
	if strings.Contains(message, "uthorization") { // with a capital A or a small one
		b.Partial = b.fail(line, "kcat was not allowed to see topic %s", topic).Error()
	}
}

func (b *builder) addKcatRow(line int, topic string, m []string) error {
	index, errIndex := parseNumber(m[1])
	lead, errLeader := parseLeader(m[2])
	replicas, errReplicas := parseIDs(m[3], false)
	isr, errISR := parseIDs(m[4], false)
	if err := errors.Join(errIndex, errLeader, errReplicas, errISR); err != nil {
		return b.fail(line, "the row is cut or garbled: %v", err)
	}
	return b.addRow(line, model.Partition{Topic: topic, Index: index, Leader: lead, Replicas: replicas, ISR: isr}, requiredColumns)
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
