package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// Limits on a line. Within them, memory grows in proportion to the input.
const (
	MaxLineBytes = 64 << 20
	MaxDepth     = 64
)

var errNoHeader = errors.New(`a trace must start with a header, such as {"trace":1,"spec":"MySpec"}`)

// Error is a fault in the form of a trace, as opposed to a forbidden step.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// ReadFile reads the trace at path.
func ReadFile(path string) (File, error) { return readFile(path, false) }

// ReadFilePacked is ReadFile for a long trace. It keeps the steps packed, in a small part of the memory
// that they would take. Segment.All and a Cursor read them, and Segment.Steps stays empty.
func ReadFilePacked(path string) (File, error) { return readFile(path, true) }

func readFile(path string, packed bool) (File, error) {
	in, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer func() { _ = in.Close() }()
	return readLines(path, in, packed)
}

// Read reads a trace, and calls it name in errors. It drops a torn line if a
// header follows it. Whether segments may stay unclosed is for the caller to judge.
// Changes to the same place may share their At, so replace that and do not edit it.
func Read(name string, in io.Reader) (File, error) { return readLines(name, in, false) }

func readLines(name string, in io.Reader, packed bool) (File, error) {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), MaxLineBytes)
	var (
		file    = File{Name: name}
		decoder = newDecoder()
		torn    *Error
		number  int
	)
	for lines.Scan() {
		number++
		text := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(text) == 0 {
			continue
		}
		if len(file.Segments) == 0 && torn == nil && text[0] != '{' {
			return File{}, &Error{name, number, fmt.Errorf("this is not a trace: %w", errNoHeader)}
		}
		line, err := decoder.line(text)
		switch {
		case torn != nil && !line.isHeader:
			return File{}, torn
		case errors.Is(err, errTorn):
			torn = &Error{name, number, err}
			continue
		case err == nil:
			torn = nil
			err = file.add(&line, number, decoder, packed)
		}
		if err != nil {
			return File{}, &Error{name, number, err}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return File{}, &Error{name, number + 1, fmt.Errorf("the line is longer than %d MiB", MaxLineBytes>>20)}
	case err != nil:
		return File{}, &Error{name, number + 1, err}
	case torn != nil:
		return File{}, torn
	case len(file.Segments) == 0:
		return File{}, &Error{name, 1, errors.New("the trace is empty")}
	}
	return file, nil
}

func (f *File) add(line *line, number int, d *decoder, packed bool) error {
	if line.isHeader {
		f.Segments = append(f.Segments, Segment{Header: line.header, Line: number})
		return nil
	}
	if len(f.Segments) == 0 {
		return errNoHeader
	}
	segment := &f.Segments[len(f.Segments)-1]
	switch {
	case segment.Closed:
		return errors.New("only a header may follow a closing line")
	case line.isEnd:
		segment.Closed = true
	default:
		line.step.line = uint64(number) //nolint:gosec // a count
		d.tape.putHeading(line.step)
		if packed {
			segment.tape, segment.packed = d.tape, append(segment.packed, line.start)
		} else {
			segment.Emit(d.unpacker.from(d.tape, line.start).step())
			d.tape.data = d.tape.data[:0]
		}
	}
	return nil
}
