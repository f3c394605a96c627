package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"powermode/roles/tools/match"
)

// maxEditSize bounds a file that edit will load.
const maxEditSize = 32 << 20

type editArgs struct {
	Path  string  `json:"path"`
	Old   *string `json:"old"`
	New   *string `json:"new"`
	All   bool    `json:"all,omitempty" description:"Replace every occurrence"`
	Edits []struct {
		Old *string `json:"old"`
		New *string `json:"new"`
		All bool    `json:"all,omitempty"`
	} `json:"edits,omitempty" description:"Further replacements, in order. If one fails, none is made"`
}

// Edit replaces text in a file.
var Edit = Define("edit", Writes, "Replace old with new in a file. old must occur once; leave out line numbers.", edit)

func (a editArgs) list() ([]match.Edit, error) {
	var edits []match.Edit
	complete := true
	add := func(old, replacement *string, all bool) {
		if complete = complete && old != nil && replacement != nil; complete {
			edits = append(edits, match.Edit{Old: *old, New: *replacement, All: all})
		}
	}
	if a.Old != nil || a.New != nil || len(a.Edits) == 0 {
		add(a.Old, a.New, a.All)
	}
	for _, e := range a.Edits {
		add(e.Old, e.New, e.All)
	}
	if !complete {
		return nil, errors.New(`each replacement needs both "old" and "new"`)
	}
	return edits, nil
}

func edit(ctx context.Context, w *Workspace, args editArgs) (Result, error) {
	result := Result{Title: args.Path}
	edits, err := args.list()
	if err != nil {
		return result, err
	}
	name, err := w.resolveWritable(ctx, args.Path, true)
	if err != nil {
		return result, err
	}
	before, err := w.load(ctx, name)
	if err != nil {
		return result, err
	}
	after, places, err := applyEdits(before, edits)
	if err == nil {
		const advice = "quote only the part that changes, and give its new text in full"
		r := revisionOf(name, before, after)
		result.Metadata, err = r.refusal(ctx, w.Logs.Secrets.Mask, r.doubts(false), advice)
	}
	if err != nil {
		return result, fmt.Errorf("%s is unchanged: %w", args.Path, err)
	}
	return w.save(ctx, name, before, after, "Edited %s at "+strings.Join(places, ", ")+".")
}

func (w *Workspace) load(ctx context.Context, name string) ([]byte, error) {
	file, err := w.openFile(ctx, name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxEditSize+1))
	if len(data) > maxEditSize {
		return nil, fmt.Errorf("%s is larger than 32 MiB, the limit for changing a file", w.show(name))
	}
	return data, err
}

// applyEdits returns the edited file, and where each edit fell.
func applyEdits(data []byte, edits []match.Edit) (edited []byte, places []string, err error) {
	text, codec, err := decodeFile(data)
	if err != nil {
		return nil, nil, err
	}
	body := strings.TrimPrefix(text, "\uFEFF")
	mark, original := text[:len(text)-len(body)], body
	for i, edit := range edits {
		result, err := match.Apply(body, edit)
		// The numbers may be from before the call's earlier replacements.
		numbered := err != nil && (quotesLines(body, edit.Old) || quotesLines(original, edit.Old))
		if numbered {
			result, err = match.Apply(body, withoutNumbers(edit))
		}
		if err != nil && len(edits) > 1 {
			err = fmt.Errorf("replacement %d of %d: %w", i+1, len(edits), err)
		}
		if err != nil {
			return nil, nil, err
		}
		place := fmt.Sprintf("line %d", result.Line)
		if result.Count > 1 {
			place += fmt.Sprintf(" and %d more", result.Count-1)
		}
		if result.Differed != "" {
			place += " (" + result.Differed + " differed)"
		}
		if numbered {
			place += " (read's line numbers were taken out)"
		}
		body, places = result.Text, append(places, place)
	}
	if edited, err = codec.NewEncoder().Bytes([]byte(mark + body)); err != nil {
		return nil, nil, errors.New("the file is not UTF-8, and its encoding cannot hold the new text; use ASCII or escapes")
	}
	return edited, places, nil
}

// quotesLines reports whether old is a run of a text's lines, each under its own number. The last may stop short.
func quotesLines(text, old string) bool {
	quoted := linesOf(old)
	first, _ := unnumbered(quoted[0])
	if first == 0 {
		return false
	}
	at := 0
	for line := range strings.Lines(text) {
		if at++; at < first {
			continue
		}
		number, rest := unnumbered(quoted[0])
		if number != at || !strings.HasPrefix(strings.TrimSpace(line), strings.TrimSpace(rest)) {
			return false
		}
		if quoted = quoted[1:]; len(quoted) == 0 {
			return true
		}
	}
	return false
}

// withoutNumbers takes read's line numbers out of an edit. Rows that start with a number of their own keep that.
func withoutNumbers(edit match.Edit) match.Edit {
	var old, replacement strings.Builder
	table := false
	for line := range strings.Lines(edit.Old) {
		_, rest := unnumbered(line)
		old.WriteString(rest)
		table = table || isNumbered(rest)
	}
	for line := range strings.Lines(edit.New) {
		if _, rest := unnumbered(line); !table || isNumbered(rest) {
			line = rest
		}
		replacement.WriteString(line)
	}
	return match.Edit{Old: old.String(), New: replacement.String()}
}
