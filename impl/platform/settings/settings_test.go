package settings

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type config struct {
	name, mode  string
	push        bool
	peers       int
	wait, limit time.Duration
}

func (c *config) set(key, text string) error {
	return Fields{
		"name":  Text(&c.name),
		"mode":  OneOf(func(mode string) { c.mode = mode }, "fast", "safe"),
		"push":  OnOff(&c.push),
		"peers": Number(&c.peers, 1, 8),
		"wait":  Duration(&c.wait, time.Millisecond, time.Hour),
		"limit": Milliseconds(&c.limit, time.Second),
	}.Set("option", key, text)
}

func TestAFileSetsEveryKindOfField(t *testing.T) {
	var c config
	file := "\ufeffname = \"a b\"\r\n\r\n# a comment\r\npush=ON # another\r\npeers = 8\r\nwait = 1ms\r\nlimit = 1000\nmode = safe"
	require.NoError(t, Read("node.conf", strings.NewReader(file), c.set))
	assert.Equal(t, config{"a b", "safe", true, 8, time.Millisecond, time.Second}, c)
}

func TestABadLineIsNamedAndChangesNothing(t *testing.T) {
	for line, want := range map[string]string{
		"pear = 1":                    `unknown option "pear"; the options are limit, mode, name, peers, push, wait`,
		"mode = slow":                 `mode must be one of fast, safe, not "slow"`,
		"push = 1":                    `push must be on or off, not "1"`,
		"peers = 0":                   `peers must be a whole number from 1 to 8, not "0"`,
		"peers = 9":                   `peers must be a whole number from 1 to 8, not "9"`,
		"wait = 5":                    `wait must be a duration from 1ms to 1h, such as 500ms, not "5"`,
		"limit = 9223372036854775807": `limit must be a whole number from 0 to 1000, not "9223372036854775807"`,
		"name = b":                    "name is already set on line 1",
		"push":                        `expected KEY = VALUE in UTF-8, found "push"`,
		"# a comment\rpush = on":      "lines must end in LF or CRLF, not in CR alone",
	} {
		var c config
		require.EqualError(t, Read("node.conf", strings.NewReader("name = a\n"+line), c.set), "node.conf:2: "+want)
		assert.Equal(t, config{name: "a"}, c, line)
	}
}
