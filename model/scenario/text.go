package scenario

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf16"
)

var colourCodes = regexp.MustCompile(`\x1b(\[[0-9;?]*[A-Za-z]|\][^\a\x1b\n]*(\a|\x1b\\)|\(B)`)

// ReadText reads a file as editors and shells save it: UTF-8 or UTF-16, with or
// without a byte order mark, with any line ends and terminal colours. It returns
// plain UTF-8 with "\n" line ends, and refuses more than limit bytes.
func ReadText(name string, r io.Reader, limit int) (string, error) {
	var all bytes.Buffer
	if _, err := all.ReadFrom(io.LimitReader(r, int64(limit)+1)); err != nil {
		return "", &Error{File: name, Cause: err.Error()}
	}
	if all.Len() > limit {
		return "", &Error{File: name, Cause: fmt.Sprintf("the file is larger than the limit of %d MiB", limit>>20)}
	}
	text := decode(all.Bytes())
	if strings.Contains(text, "\r") {
		text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
	}
	for _, invisible := range []string{"\ufeff", "\u200b", "\x1a"} {
		text = strings.ReplaceAll(text, invisible, "")
	}
	if strings.Contains(text, "\x1b") {
		text = colourCodes.ReplaceAllString(text, "")
	}
	if i := strings.IndexByte(text, 0); i >= 0 {
		return "", &Error{name, 1 + strings.Count(text[:i], "\n"), "this is not a text file: it has a NUL byte"}
	}
	return text, nil
}

func decode(data []byte) string {
	var order binary.ByteOrder
	switch {
	case len(data) < 4 || len(data)%2 != 0:
		return string(data)
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0 && data[3] == 0:
		order = binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[1] != 0 && data[0] == 0 && data[2] == 0:
		order = binary.BigEndian
	default:
		return string(data)
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
