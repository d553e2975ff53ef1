package fuzz_test

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/consistency"
	"github.com/tidemark-project/tidemark/impl/convergence/sim"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/internal/bounded"
)

// asWindowsSavesIt adds a byte-order mark and carriage returns.
func asWindowsSavesIt(text string) string {
	return "\ufeff" + strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\n", "\r\n")
}

// FuzzScript parses a simulator script, prints it and parses it again, and runs
// it if it is short. A script may be refused, with its line, or expect something
// false; no script may make the cluster break a promise.
func FuzzScript(f *testing.F) {
	scenarios, err := sim.Scenarios()
	require.NoError(f, err)
	for _, script := range scenarios {
		f.Add(script.String())
	}
	f.Add("cluster a b ready=pretend\na add x\nb wipe")
	f.Fuzz(func(t *testing.T, text string) {
		var script sim.Script
		var err error
		bounded.Memory(t, len(text), func() { script, err = sim.Parse("input", text) })
		if err != nil {
			require.Regexp(t, `^input:\d+: `, err.Error())
			return
		}
		for _, same := range []string{"\n" + script.String(), asWindowsSavesIt(text)} {
			if again, err := sim.Parse("input", same); len(same) <= sim.MaxScriptSize {
				require.NoError(t, err)
				require.Equal(t, script.String(), again.String())
			}
		}
		if !isBrief(script) {
			return
		}
		if result, err := sim.Run(script); err != nil {
			require.Regexp(t, `^input:\d+: `, err.Error())
		} else if v := result.Violation; v != nil {
			require.Contains(t, mayViolate(script), v.Property, v.Detail)
		}
	})
}

// mayViolate lists the properties that a script can break with no fault in the protocol. It may expect
// anything. Unless the nodes wait to be ready, a rolling restart loses what is only in memory, and
// a check of their readiness fails.
func mayViolate(script sim.Script) []string {
	switch script.Commands[0].Options["ready"] {
	case "on":
		return []string{"Expected"}
	case "pretend":
		return []string{"Expected", "KeepsReplicatedWrites", "ServesOnceCaughtUp"}
	default:
		return []string{"Expected", "KeepsReplicatedWrites"}
	}
}

// isBrief is false for a script that asks for much simulated time or work.
func isBrief(script sim.Script) bool {
	var simulated time.Duration
	for _, command := range script.Commands {
		if span, err := time.ParseDuration(command.Words[len(command.Words)-1]); err == nil && command.Words[0] == "run" {
			simulated += min(span.Abs(), time.Hour)
		}
	}
	return len(script.String()) < 2000 && simulated <= time.Minute
}

// FuzzNodeConfig loads a node's configuration file. A bad one names its line
// and changes nothing.
func FuzzNodeConfig(f *testing.F) {
	f.Add("# a comment\ncluster.enabled = off\n\ndb.main.shard_count = 4\ndb.aae.interval = 250ms\ndb.registry.retention.max_age_ms=9")
	f.Add("db.aae.fanout = 1\ndb.aae.fanout = 2")
	f.Fuzz(func(t *testing.T, text string) {
		config, same := db.DefaultConfig(), db.DefaultConfig()
		var err error
		bounded.Memory(t, 4*len(text), func() { err = config.Load("input", strings.NewReader(text)) })
		if err != nil {
			require.Regexp(t, `^input:\d+: `, err.Error())
		} else if len(text) < 1<<15 { // the added byte-order mark and returns must not make a line too long
			require.NoError(t, same.Load("input", strings.NewReader(asWindowsSavesIt(text))))
		}
		require.Equal(t, same, config)
	})
}

// FuzzToken gives its input a checksum, so that the parser behind that is reached.
func FuzzToken(f *testing.F) {
	f.Add([]byte("\x01"))
	f.Add([]byte("\x01\x03sixteen bytes id\x07"))
	f.Fuzz(func(t *testing.T, data []byte) {
		sealed := binary.BigEndian.AppendUint32(slices.Clone(data), crc32.ChecksumIEEE(data))
		token, err := consistency.ParseToken(base64.RawURLEncoding.EncodeToString(sealed))
		if err != nil {
			require.ErrorIs(t, err, consistency.ErrBadToken)
			return
		}
		again, err := consistency.ParseToken(token.String())
		require.NoError(t, err)
		require.Equal(t, token, again)
	})
}
