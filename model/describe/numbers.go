package describe

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/leadercheck/leadercheck/model"
)

func parseNumber(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a number from 0 to 2147483647", text)
	}
	return int(n), nil
}

func parseLeader(text string) (model.BrokerID, error) {
	if text == "-1" || len(text) == len("none") && strings.EqualFold(text, "none") {
		return model.NoLeader, nil
	}
	n, err := parseNumber(text)
	return model.BrokerID(n), err
}

func parseIDs(text string, mayHoldNone bool) (model.IDs, error) {
	if text == "" {
		return nil, nil
	}
	list := make(model.IDs, 0, strings.Count(text, ",")+1)
	for rest, more := text, true; more; {
		var word string
		word, rest, more = strings.Cut(rest, ",")
		id, err := parseLeader(word)
		if err != nil || id == model.NoLeader && !mayHoldNone {
			return nil, fmt.Errorf("%.40q is not a list of broker ids", text)
		}
		list = append(list, id)
	}
	return list, nil
}
