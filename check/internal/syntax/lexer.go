package syntax

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokEnd    tokenKind = iota // of the file, the module, or an item of a bulleted list
	tokName                    // an identifier
	tokSymbol                  // a keyword, an operator or punctuation
	tokNumber
	tokString // text is its content
	tokStep   // the number of a proof step
)

type token struct {
	kind       tokenKind
	text       string
	line, col  int
	start, end int
}

var (
	proofStep = regexp.MustCompile(`^<(\d+|[*+])>[\w.]*`)
	radix     = regexp.MustCompile(`^\\([bB][01]+|[oO][0-7]+|[hH][0-9a-fA-F]+)`)
	escapes   = map[byte]byte{'"': '"', '\\': '\\', 'n': '\n', 't': '\t', 'r': '\r', 'f': '\f'}
)

type lexer struct {
	file, src     string
	at, line, col int
}

// tokenize reads src from the offset up to its end or a module's closing line.
func tokenize(file, src string, offset int) []token {
	l := &lexer{file: file, src: src, line: 1, col: 1}
	l.advance(offset)
	var tokens []token
	for {
		l.skipBlanks()
		t := token{line: l.line, col: l.col, start: l.at}
		var size int
		t.kind, t.text, size = l.scan(l.src[l.at:])
		l.advance(size)
		t.end = l.at
		tokens = append(tokens, t)
		if t.kind == tokEnd {
			return tokens
		}
	}
}

func (l *lexer) pos() Pos { return Pos{l.file, l.line, l.col} }

func (l *lexer) advance(n int) {
	for _, c := range []byte(l.src[l.at : l.at+n]) {
		switch {
		case c == '\n':
			l.line, l.col = l.line+1, 1
		case c == '\t': // bullets align as SANY sees them, with tab stops of 8
			l.col += 8 - (l.col-1)%8
		case utf8.RuneStart(c):
			l.col++
		}
	}
	l.at += n
}

func (l *lexer) skipBlanks() {
	var opened Pos
	for depth := 0; ; {
		switch rest := l.src[l.at:]; {
		case rest == "" && depth > 0:
			Fail(opened, "this comment is never closed")
		case strings.HasPrefix(rest, "(*"):
			depth++
			if depth == 1 {
				opened = l.pos()
			}
			l.advance(2)
		case depth > 0 && strings.HasPrefix(rest, "*)"):
			depth--
			l.advance(2)
		case depth > 0, rest != "" && strings.IndexByte(" \t\r\n\f", rest[0]) >= 0:
			l.advance(1)
		case strings.HasPrefix(rest, `\*`):
			line, _, _ := strings.Cut(rest, "\n")
			l.advance(len(line))
		default:
			return
		}
	}
}

func (l *lexer) scan(s string) (kind tokenKind, text string, size int) {
	switch {
	case s == "":
		return tokEnd, "", 0
	case strings.HasPrefix(s, "===="):
		return tokEnd, "====", 4
	case strings.HasPrefix(s, "----"):
		return tokSymbol, "----", len(s) - len(strings.TrimLeft(s, "-"))
	case strings.HasPrefix(s, "WF_"), strings.HasPrefix(s, "SF_"):
		return tokSymbol, s[:3], 3
	case s[0] == '"':
		return l.scanString(s)
	case isWordByte(s[0]):
		return scanWord(s)
	case s[0] == '<':
		if step := proofStep.FindString(s); step != "" && !strings.HasPrefix(s[len(step):], ">") {
			return tokStep, step, len(step)
		}
	case s[0] == '\\':
		if number := radix.FindString(s); number != "" {
			return tokNumber, "0" + strings.NewReplacer("h", "x", "H", "x").Replace(number[1:]), len(number)
		}
	}
	for n := min(len(s), longestSymbol); n > 0; n-- {
		if isSymbol(s[:n]) {
			return tokSymbol, cmp.Or(synonyms[s[:n]], s[:n]), n
		}
	}
	r, _ := utf8.DecodeRuneInString(s)
	Fail(l.pos(), "unexpected character %q", r)
	return
}

func isWordByte(c byte) bool {
	return c == '_' || ('0' <= c && c <= '9') || ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
}

func scanWord(s string) (kind tokenKind, text string, size int) {
	for size < len(s) && isWordByte(s[size]) {
		size++
	}
	word := s[:size]
	switch {
	case keywords[word]:
		return tokSymbol, word, size
	case strings.Trim(word, "0123456789") == "":
		return tokNumber, cmp.Or(strings.TrimLeft(word, "0"), "0"), size
	}
	return tokName, word, size
}

func (l *lexer) scanString(s string) (kind tokenKind, text string, size int) {
	var b strings.Builder
	for i := 1; i < len(s) && s[i] != '\n'; i++ {
		c := s[i]
		if c == '"' {
			return tokString, b.String(), i + 1
		}
		if c == '\\' && i+1 < len(s) {
			i++
			c = escapes[s[i]]
			if c == 0 {
				Fail(l.pos(), "unknown escape %q in this string", s[i-1:i+1])
			}
		}
		b.WriteByte(c)
	}
	Fail(l.pos(), "this string is never closed")
	return
}
