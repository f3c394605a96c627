package tools

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/sashabaranov/go-openai/jsonschema"

	"powermode/internal/checks"
	"powermode/roles/tools/search"
)

const (
	readLimit     = 32 << 10
	readLineLimit = 2000
	readOn        = "[the file has %d lines; read on with start=%d]"
)

type readArgs struct {
	Path   string `json:"path"`
	Start  int    `json:"start,omitempty" description:"First line"`
	End    int    `json:"end,omitempty" description:"Last line"`
	Column int    `json:"column,omitempty" description:"Bytes to skip in each line"`
}

// translate takes the first line as offset, a count of lines as limit, and the first and last as view_range.
func (readArgs) translate(given map[string]any) {
	numbers := jsonschema.Definition{Type: jsonschema.Array, Items: &jsonschema.Definition{Type: jsonschema.Integer}}
	ends, _ := asMeant(given["view_range"], numbers).([]any)
	if len(ends) == 2 && given["start"] == nil && given["end"] == nil {
		given["start"], given["end"] = ends[0], ends[1]
		delete(given, "view_range")
	}
	if given["start"] == nil && given["offset"] != nil {
		given["start"] = asMeant(given["offset"], jsonschema.Definition{Type: jsonschema.Integer})
		delete(given, "offset")
	}
	start, _ := given["start"].(float64)
	limit, _ := asMeant(given["limit"], jsonschema.Definition{Type: jsonschema.Integer}).(float64)
	if given["end"] == nil && limit > 0 && start >= 0 {
		given["end"] = max(start, 1) + limit - 1
		delete(given, "limit")
	}
}

// Read shows a file with line numbers.
var Read = Define("read", Reads, "Read a file. Each line comes after its number and a tab.", read)

func read(ctx context.Context, w *Workspace, args readArgs) (Result, error) {
	result := Result{Title: args.Path}
	file, name, err := w.openForReading(ctx, args.Path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	reader, binary := textOf(file)
	if binary && name != "" {
		size, err := file.Seek(0, io.SeekEnd)
		result.Output = fmt.Sprintf("%s is a binary file of %d bytes.", args.Path, size)
		return result, err
	}
	if name != "" {
		result.Metadata = map[string]string{"path": name}
	}
	if args.Start < 0 || args.End < 0 {
		args.countBack(reader)
		reader, _ = textOf(file)
	}
	if args.End != 0 && args.End < args.Start {
		return result, fmt.Errorf("end (%d) is a line number, and is before start (%d)", args.End, args.Start)
	}
	result.Output, err = numberLines(reader, args)
	return result, err
}

// textOf reads a file from its start.
func textOf(file *os.File) (reader *bufio.Reader, binary bool) {
	reader = bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), 16<<10)
	start, _ := reader.Peek(8000) // a shorter file gives what it has
	if codec := utf16Of(start); codec != nil {
		return bufio.NewReader(codec.NewDecoder().Reader(reader)), false
	}
	return reader, search.IsBinary(start)
}

// countBack replaces negative line numbers, of which -1 is the last line's.
func (a *readArgs) countBack(reader *bufio.Reader) {
	total := 0
	for line, _, err := nextLine(reader, nil, 0); err == nil; line, _, err = nextLine(reader, line[:0], 0) {
		total++
	}
	for _, number := range []*int{&a.Start, &a.End} {
		if *number < 0 {
			*number = max(1, total+1+*number)
		}
	}
}

// Quote returns lines of a file as read shows them.
func (w *Workspace) Quote(ctx context.Context, path string, start, end int) (string, error) {
	result, err := read(ctx, w, readArgs{Path: path, Start: start, End: end})
	return result.Output, err
}

// openForReading opens a file or a log. A log has no name in the workspace.
func (w *Workspace) openForReading(ctx context.Context, given string) (file *os.File, name string, err error) {
	if log, isLog := strings.CutPrefix(given, checks.LogPrefix); isLog {
		if file, err = os.OpenInRoot(w.Logs.Dir, log); err != nil {
			err = fmt.Errorf("there is no log named %q", log)
		}
		return file, "", err
	}
	if name, err = w.resolve(given); err != nil {
		return nil, "", err
	}
	file, err = w.openFile(ctx, name, os.O_RDONLY)
	return file, name, err
}

func numberLines(reader *bufio.Reader, args readArgs) (string, error) {
	first, last, column := max(1, args.Start), cmp.Or(args.End, math.MaxInt), max(0, args.Column)
	var (
		out    strings.Builder
		line   []byte
		total  int
		resume int // the first line that did not fit
	)
	for total < last || resume > 0 {
		var length int
		var err error
		if line, length, err = nextLine(reader, line[:0], column); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", err
		}
		if total++; total < first || resume > 0 {
			continue
		}
		if out.Len()+len(line) > readLimit {
			resume = total
			continue
		}
		out.WriteString(strconv.Itoa(total) + "\t" + showLine(line))
		if next := column + len(line); length > next {
			fmt.Fprintf(&out, "… [%d more bytes: read this line with column=%d]", length-next, next)
		}
		out.WriteByte('\n')
	}
	switch {
	case total == 0:
		return "(empty file)", nil
	case total < first:
		return "", fmt.Errorf("start is %d, but the file has %d lines", first, total)
	case resume > 0:
		fmt.Fprintf(&out, readOn, total, resume)
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

// nextLine appends to kept the part of the next line that is shown, and returns the line's whole length.
func nextLine(reader *bufio.Reader, kept []byte, column int) ([]byte, int, error) {
	for length := 0; ; {
		piece, more, err := reader.ReadLine()
		if err != nil && length == 0 {
			return nil, 0, err
		}
		from := min(len(piece), max(0, column-length))
		kept = append(kept, piece[from:min(len(piece), from+readLineLimit-len(kept))]...)
		if length += len(piece); !more {
			return kept, length, nil
		}
	}
}
