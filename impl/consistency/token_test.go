package consistency

import (
	"encoding/binary"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark-project/tidemark/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func dot(shard uint16, origin byte, seq uint64) Dot {
	return Dot{Shard{Index: shard}, [16]byte{origin}, seq}
}
func token(dots ...Dot) Token { return NewToken(dots) }

var anyToken = rapid.Map(rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Dot {
	shard := Shard{rapid.Bool().Draw(t, "registry"), rapid.Uint16().Draw(t, "index")}
	return Dot{shard, [16]byte{rapid.Byte().Draw(t, "origin")}, rapid.Uint64Min(1).Draw(t, "seq")}
}), 0, 5), NewToken)

func TestTokenSurvivesItsTextAndNoChangeToThat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := anyToken.Draw(t, "token").String()
		parsed, err := ParseToken(text)
		require.NoError(t, err)
		require.Equal(t, text, parsed.String())

		at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
		other := map[bool]string{true: "B", false: "A"}[text[at] == 'A']
		for _, damaged := range []string{text[:at], text[:at] + other + text[at+1:], text + "A"} {
			_, err = ParseToken(damaged)
			require.ErrorIs(t, err, ErrBadToken)
		}
	})
}

func TestBadTokensNameTheirCause(t *testing.T) {
	sealed := func(data string) string {
		return tokenEncoding.EncodeToString(binary.BigEndian.AppendUint32([]byte(data), crc32.ChecksumIEEE([]byte(data))))
	}
	origin := strings.Repeat("o", 16)
	for text, cause := range map[string]string{
		"a secret":                                   "not one that a node gave",
		strings.Repeat("A", MaxTokenSize+1):          "the limit is",
		sealed("\x02"):                               "version 2",
		sealed("\x01\x00short"):                      "operation 1 is malformed",
		sealed("\x01\x00" + origin + "\x00"):         "operation 1 is malformed",
		sealed("\x01\x00" + origin + "\x01\xff"):     "operation 2 is malformed",
		sealed("\x01\xff\xff\x7f" + origin + "\x01"): "operation 1 is malformed",
	} {
		_, err := Resume("", text)
		require.ErrorIs(t, err, ErrBadToken)
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestSessionDropsOnlyWhatACallWaitedFor(t *testing.T) {
	s, err := Resume(token(dot(0, 1, 5), dot(1, 1, 9)).String(), token(dot(0, 1, 3), dot(0, 2, 1)).String())
	require.NoError(t, err)
	waited := s.Token().In(Shard{})
	require.Equal(t, token(dot(0, 1, 5), dot(0, 2, 1)), waited)

	s.Advance(Token{}, token(dot(0, 2, 2))) // a concurrent call
	s.Advance(waited, token(dot(0, 3, 1)))
	assert.Equal(t, token(dot(0, 2, 2), dot(0, 3, 1), dot(1, 1, 9)), s.Token())
}
