package describe

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file takes from a line what people and their tools add to a row: escapes,
// Markdown and remarks. It also parts the rows that a web page ran together.

var (
	// Tabs and line ends as JSON, syslog, cat -A and HTML write them, and Markdown's quoting.
	escapes = strings.NewReplacer(`\t`, "\t", `\n`, " ", `\r`, " ", `\_`, "_", `\-`, "-", "#011", "\t", "#012", " ", "^I", "\t", "^M", " ",
		"&nbsp;", " ", "&#9;", "\t", "&lt;", "<", "&gt;", ">", "`", "", "\u00a0", " ")
	htmlTag  = regexp.MustCompile(`(?i)</?(br|p|pre|code|div|span|b|i|strong|em|tt|tr|td|li|font)(\s[^<>]*|/)?>`)
	emphasis = regexp.MustCompile(`(^|[\s,:])\*{1,2}([^*\s][^*]*)\*{1,2}`)

	recordStart    = regexp.MustCompile(`Topic:\s*[^\s:]+?[\s,;|]*(Partition[:\s]|PartitionCount:|TopicId:)`)
	untitledStart  = regexp.MustCompile(`(?i)\bpartition[\s:]+(\d+)([\s,;:|-]*)leader\s*:`)
	commaBeforeKey = regexp.MustCompile(`[,;]\s*([A-Za-z][A-Za-z ]*:)`)
	bracketedIDs   = regexp.MustCompile(`:\s*[\[(]([\d,\s]*)[\])]`)

	aside = regexp.MustCompile(`\([^()]*\)|\[[^\[\]]*\]`)
	// An arrow that points at a number, as in "1,2 -> 1", shows two states, and is left to be refused.
	remarkMark   = regexp.MustCompile(`<-|<=|<<|[←⬅✓✔✅❌⚠👈]|(-+>|=>|→)\s*\pL|\s(#|//|--|[-–—]\s+\pL|!|\?)|[!?"]|\^C|\$$`)
	headerRemark = regexp.MustCompile(`<-|<<|[←⬅]|\s(#|//|\()|Exception in thread|Error while executing|\^C`)
	nextColumn   = regexp.MustCompile(`(\t|  )(Leader|Replicas|Isr|Elr|LastKnownElr|Adding Replicas|Removing Replicas|Offline|Observers|LiveObservers):`)
	prose        = regexp.MustCompile(`(?:\d|Elr:|Isr:|N/A)(\s+\pL[^:]*|\s*(Exception in thread|Error while executing).*)$`)
	moreIDs      = regexp.MustCompile(`^\s*(and|or|to|plus)\s+\d`)
)

// addedBytes marks some bytes, such that every escape and marked remark holds at least one.
var addedBytes = func() (is [256]bool) {
	for _, c := range []byte("\\#^&`<>*|([/!?\"$;") {
		is[c] = true
	}
	for c := 0x80; c < len(is); c++ {
		is[c] = true
	}
	return is
}()

// asPrinted reports whether text is plainly as the tool printed it. Nearly every
// line of a large listing is, and so is spared the patterns above.
func asPrinted(text string) bool {
	blank := false
	for i := range len(text) {
		c := text[i]
		if addedBytes[c] && (c != '/' || !strings.HasPrefix(text[i:], "/A")) || blank && c == '-' {
			return false
		}
		blank = c == ' ' || c == '\t'
	}
	return true
}

// withoutMarkup returns a line as it would read on a screen.
func withoutMarkup(line string) string {
	line = escapes.Replace(line)
	if strings.Contains(line, "<") {
		line = htmlTag.ReplaceAllString(line, " ")
	}
	if strings.Contains(line, "*") {
		line = emphasis.ReplaceAllString(line, "$1$2")
	}
	return line
}

// laterRecords returns where in line its second and further records begin.
func laterRecords(line string) (starts []int) {
	var found [][]int
	switch topics := strings.Count(line, "Topic:"); {
	case strings.Count(line, "eader:") > max(1, topics):
		// Some rows have no topic of their own.
		found = recordStart.FindAllStringIndex(line, -1)
		return startsAfterFirst(withUntitledRows(found, untitledStart.FindAllStringIndex(line, -1)))
	case topics > 1:
		first := strings.Index(line, "Topic:") + 1
		for _, match := range recordStart.FindAllStringIndex(line[first:], -1) {
			starts = append(starts, first+match[0])
		}
		// A wrap may fall inside the last of them, before its Partition.
		last := strings.LastIndex(line, "Topic:")
		if !slices.Contains(starts, last) && recordStart.MatchString(line[:last]) && !remarkMark.MatchString(line[first:last]) {
			starts = append(starts, last)
		}
		return starts
	case topics == 0 && strings.Count(line, "partition")+strings.Count(line, "broker ") > 1:
		for _, match := range kcatLine.FindAllStringSubmatchIndex(line, -1) {
			found = append(found, match[2:4])
		}
	}
	return startsAfterFirst(found)
}

// withUntitledRows merges, in order, the starts of records that name a topic and of the rows that are no part of those.
func withUntitledRows(titled, rows [][]int) (all [][]int) {
	for _, row := range rows {
		for len(titled) > 0 && titled[0][0] < row[0] {
			all = append(all, titled[0])
			titled = titled[1:]
		}
		if len(all) == 0 || all[len(all)-1][1] <= row[0] {
			all = append(all, row)
		}
	}
	return append(all, titled...)
}

func startsAfterFirst(matches [][]int) (starts []int) {
	for _, match := range matches[min(1, len(matches)):] {
		starts = append(starts, match[0])
	}
	return starts
}

// tidyRow rewrites a row that was typed or edited in the tool's own form. It
// returns the remarks that it took out, and whether one ran to the end of the line.
func tidyRow(row string) (tidy, remarks string, closed bool) {
	row = strings.TrimSpace(row)
	if match := untitledStart.FindStringSubmatchIndex(row); match != nil {
		hasCommas := strings.ContainsAny(row[match[4]:match[5]], ",;")
		row = row[:match[0]] + "Partition: " + row[match[2]:match[3]] + " Leader:" + row[match[1]:]
		if hasCommas {
			row = strings.TrimRight(commaBeforeKey.ReplaceAllString(row, " $1"), ";")
		}
	}
	row = strings.ReplaceAll(row, "|", " ")
	// People disguise topics with any marks, so remarks are looked for only after the name.
	at := strings.Index(row, "eader:")
	if at < 0 {
		return row, "", false
	}
	columns, remarks, closed := cutRemarks(bracketedIDs.ReplaceAllString(row[at:], ": $1 "))
	return row[:at] + columns, remarks, closed
}

// tidyHeader takes a marked remark from the end of a header, and any commas from between its columns.
func tidyHeader(header string) (tidy, remarks string) {
	columns, configs, _ := strings.Cut(header, "Configs:")
	if strings.ContainsAny(columns, ",|") {
		columns = strings.NewReplacer(",", " ", "|", " ").Replace(columns)
	}
	if !asPrinted(configs) || strings.Contains(configs, "Error") {
		if mark := headerRemark.FindStringIndex(configs); mark != nil {
			configs, remarks = configs[:mark[0]], strings.TrimSpace(configs[mark[0]:])
		}
		// A quote outside any JSON value ends a string that the whole line was put in.
		if quote := strings.IndexAny(configs, `"{`); quote >= 0 && configs[quote] == '"' {
			configs = configs[:quote]
		}
	}
	return columns + "Configs:" + configs, remarks
}

// tidyKcatRecord takes the remarks from a row of kcat's. An error that kcat itself adds to the row stays.
func tidyKcatRecord(text string) (tidy, remarks string, closed bool) {
	if !strings.HasPrefix(text, "partition") || asPrinted(text) || len(text) > maxKcatRow {
		return text, "", false
	}
	return cutRemarks(strings.TrimSpace(text))
}

// isBareRow reports whether a row without markup is also in the tool's own form, and has no words after it.
func isBareRow(row string) bool {
	last := strings.TrimSpace(row[strings.LastIndexByte(row, ':')+1:])
	endsInColumn := last == "N/A" || !strings.ContainsFunc(last, unicode.IsLetter)
	return endsInColumn && !strings.Contains(row, ", ") && strings.Contains(row, "Partition:")
}

// cutRemarks parts a row's columns from the remarks among them. It reports closed if one ran to the end of the line.
func cutRemarks(columns string) (kept, remarks string, closed bool) {
	columns = aside.ReplaceAllStringFunc(columns, func(remark string) string {
		remarks += " " + remark
		return " "
	})
	var marked string
	for {
		mark := remarkMark.FindStringIndex(columns)
		if mark == nil {
			break
		}
		kept += columns[:mark[0]]
		next := nextColumn.FindStringIndex(columns[mark[1]:])
		if next == nil {
			marked = columns[mark[0]:]
			columns = ""
			closed = true
			break
		}
		remarks += " " + columns[mark[0]:mark[1]+next[0]]
		columns = columns[mark[1]+next[0]:]
	}
	kept += columns
	// Words after the last column are a remark too, unless they may be a key that a wrap has cut.
	if match := prose.FindStringSubmatchIndex(kept); match != nil && strings.Contains(strings.ToLower(kept), "isr:") {
		words := kept[match[2]:]
		if !beginsWord(strings.ToLower(squeeze(words))) && !moreIDs.MatchString(words) {
			return kept[:match[2]], remarks + words + marked, true
		}
	}
	return kept, remarks + marked, closed
}

var (
	remarkLine = regexp.MustCompile(`^(#|//|\^|<-|↑|--\s|(?i:note|nb|edit|update)\b)`)
	sentence   = regexp.MustCompile(`\pL[\pL',]*\s+[a-z][a-z',]*\s+[a-z]{2,}(\s|[.,?!]|$)`)
)

// isRemark reports whether a line that quotes some columns is talk about a row, and no piece of one.
func isRemark(line string) bool {
	if strings.Contains(line, "Replicas:") && strings.Contains(line, "Isr:") && strings.Contains(line, "Partition:") {
		return false
	}
	return sentence.MatchString(line) || remarkLine.MatchString(line)
}
