package host

import (
	"bytes"
	"errors"
	"os"

	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/trace"
)

// traceFile keeps the trace file consistent with the log, even across kill -9. A batch's lines go
// into its log record first and into the file second, and the next start appends whatever the file
// lacks. So the file has a step if and only if the log has. A nil traceFile records nothing.
type traceFile struct {
	*trace.Writer // into pending
	pending       bytes.Buffer
	file          *os.File
	size          uint64
}

func openTraceFile(path string, header trace.Header, last datadir.TraceLines) (*traceFile, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	t := &traceFile{file: file, size: uint64(info.Size())}
	if t.size >= last.Offset && t.size-last.Offset < uint64(len(last.Text)) {
		t.pending.Write(last.Text[t.size-last.Offset:])
	} else if t.size > 0 {
		t.pending.WriteByte('\n') // the last line may be torn
	}
	t.Writer = trace.NewWriter(&t.pending, header)
	if err := errors.Join(t.Flush(), t.write()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return t, nil
}

// lines returns the steps taken since the last write.
func (t *traceFile) lines() (datadir.TraceLines, error) {
	if t == nil {
		return datadir.TraceLines{}, nil
	}
	err := t.Flush()
	return datadir.TraceLines{Offset: t.size, Text: t.pending.Bytes()}, err
}

func (t *traceFile) write() error {
	if t == nil {
		return nil
	}
	n, err := t.pending.WriteTo(t.file)
	t.size += uint64(n)
	return err
}

// close writes the closing line only if every step was stored.
func (t *traceFile) close(stored bool) (err error) {
	if t == nil {
		return nil
	}
	if stored {
		err = errors.Join(t.Close(), t.write())
	}
	return errors.Join(err, t.file.Close())
}
