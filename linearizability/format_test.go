package linearizability

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func saved(t *testing.T, h History) string {
	var text strings.Builder
	require.NoError(t, h.Save(&text))
	return text.String()
}

func TestFileAsAnEditorSavesIt(t *testing.T) {
	clean := saved(t, toyHistory(1, 10, "set", "register", "counter"))
	h, err := Parse(strings.NewReader("\ufeff" + strings.ReplaceAll(clean, "\n", " \r\n\r\n")))
	require.NoError(t, err)
	assert.Equal(t, clean, saved(t, h))
	assert.Equal(t, 3, h[1].line)
}

func TestBadHistoryIsRefusedWithItsCause(t *testing.T) {
	const add = `{"op":"add","replica":"a","key":"k","elements":["x"],"call":1,"return":2}` + "\n"
	for _, c := range []struct{ cause, text string }{
		{"has no write", ""},
		{"has no write", saved(t, script("* final s"))},
		{`replica "b" has no read of key "s"`, saved(t, script("a add s x; b read s x; a final s x"))},
		{"line 3: add must be over before the first final read", saved(t, script("* final s; a add s x"))},
		{"line 2: expected one whole JSON object", add + `{"op":"add"`},
		{"line 1: expected one whole JSON object", "[]"},
		{"line 1: the text is not UTF-8", "\xff\xfe{"},
		{`unknown field "retrun"`, strings.Replace(add, "return", "retrun", 1)},
		{`"call" holds a JSON number 1.5`, strings.Replace(add, "1", "1.5", 1)},
		{"a list holds null", strings.Replace(add, `"x"`, "null", 1)},
		{`"op" is "cas"`, strings.Replace(add, "add", "cas", 1)},
		{`put takes no "elements"`, strings.Replace(add, "add", "put", 1)},
		{`add needs "call"`, strings.Replace(add, `"call":1,`, "", 1)},
		{"before its call", strings.Replace(add, "1", "3", 1)},
		{"no value; leave it out", `{"op":"read","replica":"a","key":"k","fields":{"f":[]},"call":1,"return":2}`},
		{"holds null", `{"op":"read","replica":"a","key":"k","fields":{"f":[null]},"call":1,"return":2}`},
		{`is a register here, and a map`, `{"op":"delete","replica":"a","key":"k","field":"","call":1}` + "\n" + `{"op":"delete","replica":"a","key":"k","call":1}`},
		{"line 2: a session's call must come after", `{"op":"delete","replica":"a","key":"k","session":"p","call":1,"return":2}` + "\n" +
			`{"op":"read","replica":"a","key":"k","session":"p","siblings":[],"call":2,"return":3}` + "\n" +
			`{"op":"read","replica":"a","key":"k","siblings":[],"call":4,"return":5,"final":true}`},
		{"exactly one of", `{"op":"read","replica":"a","key":"k","call":1,"return":2}`},
		{`line 2: key "k" is a counter here, and a set on line 1`, add + `{"op":"read","replica":"a","key":"k","count":1,"call":1,"return":2}`},
		{"in another shard on line 1", add + strings.Replace(add, "{", `{"shard":"s",`, 1)},
		{`line 1: a write needs "id"`, add + `{"op":"apply","replica":"a","id":"1","at":1}`},
		{`id "1" is already taken`, strings.Repeat(saved(t, script("a add s x")), 2)},
		{`no write has the id "7"`, saved(t, script("a add! s x; b apply 7"))},
		{`no write has the id "7"`, saved(t, script("a add! s x; b install 7"))},
		{"made at another replica", saved(t, script("a add! s x; b issue 1"))},
		{"belong in a history that has apply lines", saved(t, script("a add s x; b install 1"))},
		{"line 33: a history without apply lines has at most 32", saved(t, script(strings.Repeat("a add s x;", 33)+"a final s x"))},
		{"at most 5000 writes", strings.Repeat(add, MaxWrites+1)},
		{"at most 50000 lines", strings.Repeat("{}\n", MaxLines+1)},
		{"line 2: a line has at most", add + strings.Repeat(" ", MaxLineSize+1)},
	} {
		h, err := Parse(strings.NewReader(c.text))
		if err == nil {
			_, err = Check(t.Context(), h)
		}
		assert.ErrorContains(t, err, c.cause)
	}
}

func TestManyRestartsOfManyKeysAreRefused(t *testing.T) {
	h := script("a add! s x; " + strings.Repeat("a restart 1; ", 2000) + "a final s x")
	for i := range 1000 {
		read := h[len(h)-1]
		read.Key, read.Shard, read.Elements = strconv.Itoa(i), "other", []string{}
		h = append(h, read)
	}
	_, err := Check(t.Context(), h)
	require.ErrorContains(t, err, "line 2001: restarts, wipes and installs may concern at most 2000000 keys")

	for i := range h {
		if h[i].Kind == Restart {
			h[i].Shard = "one"
		}
	}
	assert.Empty(t, failing(t, h), "each now concerns one key")
}

func FuzzHistory(f *testing.F) {
	paths, err := filepath.Glob("testdata/*.ndjson")
	require.NoError(f, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		h, err := Parse(bytes.NewReader(text))
		if err != nil {
			return
		}
		again, err := Parse(strings.NewReader(saved(t, h)))
		require.NoError(t, err)
		require.Equal(t, saved(t, h), saved(t, again))

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		report, _ := Check(ctx, h)
		for _, fault := range report.Faults {
			require.NoError(t, fault.Draw(ctx, os.DevNull))
		}
	})
}
