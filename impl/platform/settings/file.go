package settings

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Read calls set for each line of the form "key = value". A "#" starts a comment,
// and a key may appear only once. An error begins with name and the line's number.
func Read(name string, file io.Reader, set func(key, text string) error) error {
	lineOf := map[string]int{}
	lines, number := bufio.NewScanner(file), 1
	for ; lines.Scan(); number++ {
		line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff"))
		setting, _, _ := strings.Cut(line, "#")
		key, text, hasEquals := strings.Cut(setting, "=")
		key = strings.TrimSpace(key)
		var err error
		switch {
		case strings.Contains(line, "\r"):
			// Such a file reads as one line, so its first comment would hide all that follows.
			err = errors.New("lines must end in LF or CRLF, not in CR alone")
		case key == "" && !hasEquals: // blank, or only a comment
		case !hasEquals:
			err = fmt.Errorf("expected KEY = VALUE in UTF-8, found %.80q", key)
		case lineOf[key] > 0:
			err = fmt.Errorf("%s is already set on line %d", key, lineOf[key])
		default:
			lineOf[key] = number
			err = set(key, strings.Trim(strings.TrimSpace(text), `"`))
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s:%d: %w", name, number, err)
	}
	return nil
}
