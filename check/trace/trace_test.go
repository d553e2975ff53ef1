package trace

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark-project/tidemark/internal/bounded"
	"github.com/tidemark-project/tidemark/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

var (
	header = Header{
		Spec: "S", Node: "a", Constants: []Field{F("N", Set(Str("a")))}, Off: []string{"hold"}, Logged: []string{"x"},
	}
	step = Step{
		Node: "a", Shard: "main/0", Action: "Fold",
		Args:   []Value{Int(-1), Bool(true), Seq(), Ranked("text", "\"é\"\n")},
		Recv:   Record(F("type", Str("push")), F("hlc", RankedUint("hlc", 1<<63))),
		Send:   []Value{Fn(Pair{RankedBytes("origin", []byte{0xab}), Int(2)})},
		Define: []Field{F("p", Union(Ref("q"), Set()))},
		Change: []Change{
			{At: []Value{Str("x")}, To: Int(0)},
			{At: []Value{Str("x"), Int(1)}, Add: []Value{Int(1)}, Remove: []Value{Int(2)}},
			{At: []Value{Str("x"), Int(1)}, Drop: true},
		},
	}
)

var (
	headerLine = `{"trace":1,"spec":"S","node":"a","constants":{"N":{"$set":["a"]}},"off":["hold"],"logged":["x"]}` + "\n"
	stepLine   = `{"node":"a","shard":"main/0","action":"Fold","args":[-1,true,[],{"$text":"\"é\"\n"}],` +
		`"recv":{"type":"push","hlc":{"$hlc":"9223372036854775808"}},"send":[{"$fn":[[{"$origin":"ab"},2]]}],` +
		`"define":{"p":{"$union":[{"$ref":"q"},{"$set":[]}]}},` +
		`"change":[{"at":["x"],"to":0},{"at":["x",1],"add":[1],"remove":[2]},{"at":["x",1],"drop":true}]}` + "\n"
	endLine = `{"end":true}` + "\n"
	whole   = headerLine + stepLine + endLine
)

func read(text string) (File, error) { return Read("t", strings.NewReader(text)) }

func written(t require.TestingT, file File) string {
	var out strings.Builder
	require.NoError(t, Write(&out, file))
	return out.String()
}

func TestTheFormat(t *testing.T) {
	file := InMemory("t", header, []Step{step})
	assert.Equal(t, whole, written(t, file))
	got, err := read(whole)
	require.NoError(t, err)
	assert.Equal(t, file, got)
}

func values(depth int) *rapid.Generator[Value] {
	return rapid.Custom(func(t *rapid.T) Value {
		text := rapid.String().Draw(t, "text")
		choices := []Value{Int(rapid.Int64().Draw(t, "n")), Bool(false), Str(text), Ref(text), Ranked("tag", text)}
		if depth > 0 {
			a, b := values(depth-1).Draw(t, "a"), values(depth-1).Draw(t, "b")
			choices = []Value{a, Seq(a, b), Set(a), Union(a, b), Fn(Pair{a, b}), Record(F("a"+text, a), F("b", b))}
		}
		return rapid.SampledFrom(choices).Draw(t, "value")
	})
}

func TestValuesSurviveAFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := InMemory("t", header, []Step{{Action: "A", Recv: values(3).Draw(t, "v")}})
		got, err := read(written(t, file))
		require.NoError(t, err)
		require.Equal(t, file, got)
	})
}

func TestAPackedFileHasTheSameSteps(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace")
	rapid.Check(t, func(t *rapid.T) {
		drawn := Step{Action: "A", Args: []Value{{}, values(3).Draw(t, "v")}}
		text := written(t, InMemory("t", header, []Step{step, drawn, step}))
		require.NoError(t, os.WriteFile(path, []byte(headerLine+stepLine[:90]+"\n"+text), 0o600))
		file, err := ReadFilePacked(path)
		require.NoError(t, err)
		require.Equal(t, headerLine+text, written(t, file))
		require.Empty(t, file.Segments[1].Steps)
		drawn.Line = 5
		require.Equal(t, &drawn, new(Cursor).Step(&file.Segments[1], 1))
	})
}

func TestPackingKeepsTheSteps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var plain, packed Segment
		for i, v := range rapid.SliceOf(values(3)).Draw(t, "values") {
			for _, s := range []Step{step, {Action: "A", Args: []Value{{}, v}, Line: i}} {
				plain.Emit(s)
				packed.Emit(s)
			}
			if rapid.Bool().Draw(t, "pack") {
				packed.Pack()
				require.Empty(t, packed.Steps)
			}
		}
		require.Equal(t, plain.Len(), packed.Len())
		for i := range plain.Steps {
			require.Equal(t, &plain.Steps[i], new(Cursor).Step(&packed, i))
		}
	})
}

func TestAPackedFileMayFillSeveralReels(t *testing.T) {
	path, long := filepath.Join(t.TempDir(), "trace"), Step{Action: "A", Args: slices.Repeat([]Value{Int(-1)}, reelBytes/20)}
	text := written(t, InMemory("t", header, []Step{step, long, long, step, long, long, step}))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	file, err := ReadFilePacked(path)
	require.NoError(t, err)
	require.Len(t, file.Segments[0].tape.reels, 2)
	require.Equal(t, text, written(t, file))
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	got, err := read("\uFEFF" + strings.ReplaceAll(whole, "}\n", "} \r\n\r\n"))
	require.NoError(t, err)
	assert.Equal(t, whole, written(t, got))
	assert.Equal(t, 3, got.Segments[0].Steps[0].Line)
}

func TestALineTornAnywhereIsDroppedOnlyBeforeAHeader(t *testing.T) {
	for _, line := range []string{headerLine, stepLine, endLine} {
		for cut := 1; cut < len(line)-1; cut++ {
			torn := headerLine + line[:cut] + "\n"
			got, err := read(torn + whole)
			require.NoError(t, err, line[:cut])
			require.Equal(t, headerLine+whole, written(t, got))

			for _, rest := range []string{"", stepLine, endLine} {
				_, err = read(torn + rest)
				require.ErrorContains(t, err, "t:2: the line is cut short")
			}
		}
	}
}

func TestAppendStartsASegmentAfterATornLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace")
	require.NoError(t, os.WriteFile(path, []byte(headerLine+stepLine+stepLine[:30]), 0o600))
	w, err := Append(path, header)
	require.NoError(t, err)
	w.Emit(step)
	require.NoError(t, w.Close())
	got, err := ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, headerLine+stepLine+whole, written(t, got))
}

func TestAWriterThatLostAStepNeverCloses(t *testing.T) {
	for _, bad := range []Value{Ranked("text", "\xff"), {}} {
		var out bytes.Buffer
		w := NewWriter(&out, header)
		w.Emit(Step{Action: "A", Send: []Value{bad}})
		require.Error(t, w.Close())
		assert.NotContains(t, out.String(), endLine)
	}
}

func TestNullLeavesAnArgumentOut(t *testing.T) {
	text := headerLine + `{"action":"A","args":[null,1]}` + "\n" + endLine
	file, err := read(text)
	require.NoError(t, err)
	assert.Equal(t, []Value{{}, Int(1)}, file.Segments[0].Steps[0].Args)
	assert.Equal(t, text, written(t, file))
}

func TestMalformedLines(t *testing.T) {
	arg := func(v string) string { return headerLine + `{"action":"A","args":[` + v + "]}" }
	for text, want := range map[string]string{
		"":                                       "t:1: the trace is empty",
		stepLine:                                 "t:1: a trace must start with a header",
		`{"trace":2,"spec":"S"}`:                 "t:1: the format's version is 2",
		`{"trace":1}`:                            `t:1: a header needs "trace" and "spec"`,
		headerLine + `[1]`:                       "t:2: expected an object",
		"---- MODULE M ----":                     "t:1: this is not a trace",
		whole + stepLine:                         "t:4: only a header may follow",
		headerLine + `{}`:                        `t:2: a step needs "action"`,
		headerLine + `{"end":false}`:             "t:2: expected true",
		headerLine + `{"acton":"A"}`:             `t:2: unknown key "acton"`,
		headerLine + `{"action":"A"} {}`:         "t:2: there is text after the object",
		headerLine + `{"action":"A","end":true}`: "t:2: a line is a header, a step or a closing line",
		arg(`1.5`):                               "t:2: 1.5 is not an integer",
		arg(`[null]`):                            "t:2: null is not an integer",
		arg(`1 2`):                               "t:2: jsontext: invalid character",
		arg(`{"a":1,"a":2}`):                     "duplicate",
		arg(`{"$set":[],"a":1}`):                 `t:2: "$set" must be its object's only key`,
		arg(`{"$fn":[[1]]}`):                     `t:2: "$fn" takes pairs`,
		arg(`{"$hlc":1}`):                        "t:2: expected a string",
		arg(strings.Repeat("[", 1000)):           "t:2: values nest more than 64 deep",
	} {
		_, err := read(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnOverlongLineIsRefused(t *testing.T) {
	_, err := read(headerLine + strings.Repeat("x", MaxLineBytes+1))
	assert.ErrorContains(t, err, "t:2: the line is longer than 64 MiB")
}

func FuzzRead(f *testing.F) {
	f.Add(whole)
	f.Fuzz(func(t *testing.T, text string) {
		var file File
		var err error
		bounded.Memory(t, len(text), func() { file, err = read(text) })
		if err != nil {
			var malformed *Error
			require.ErrorAs(t, err, &malformed)
			return
		}
		again, err := read(written(t, file))
		require.NoError(t, err)
		require.Equal(t, written(t, file), written(t, again))
	})
}

func BenchmarkWrite(b *testing.B) {
	b.SetBytes(int64(len(stepLine)))
	w := NewWriter(io.Discard, header)
	for b.Loop() {
		w.Emit(step)
	}
	require.NoError(b, w.Close())
}

func BenchmarkRead(b *testing.B) {
	text := headerLine + strings.Repeat(stepLine, 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		_, err := read(text)
		require.NoError(b, err)
	}
}

// So many lists must meet in the reader's table of recent ones, and these differ only past their first part.
func TestSimilarValuesStayApart(t *testing.T) {
	var steps []Step
	for i := range 3000 {
		inner := Seq(Int(0), Int(i%1500))
		steps = append(steps, Step{Action: "A", Args: []Value{
			Set(inner), Seq(inner), Record(F([]string{"f", "g"}[i%2], inner)), Seq(Str("1")), Seq(Ref("1")),
		}})
	}
	var text bytes.Buffer
	require.NoError(t, Write(&text, InMemory("run", Header{Spec: "S"}, steps)))
	read, err := Read("run", &text)
	require.NoError(t, err)
	require.Equal(t, steps, read.Segments[0].Steps)
}

func TestEditingOneStepLeavesAnEqualOne(t *testing.T) {
	const line = `{"action":"A","args":[1],"send":[1],"change":[{"at":["x"],"add":[1],"remove":[1]}]}` + "\n"
	read, err := Read("run", strings.NewReader(`{"trace":1,"spec":"S"}`+"\n"+line+line))
	require.NoError(t, err)
	lists := func(s Step) [][]Value {
		return [][]Value{s.Args, s.Send, s.Change[0].Add, s.Change[0].Remove}
	}
	for _, list := range lists(read.Segments[0].Steps[0]) {
		list[0] = Int(2)
	}
	require.Equal(t, slices.Repeat([][]Value{{Int(1)}}, 4), lists(read.Segments[0].Steps[1]))
}
