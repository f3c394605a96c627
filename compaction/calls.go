package compaction

import (
	"path"
	"slices"

	"powermode/internal/session"
)

// kind is what a call does, as far as compaction cares.
type kind int

const (
	other kind = iota
	reads
	lists
	searches
	changes
	runs
)

func kindOf(call *session.Call) kind {
	switch call.Tool {
	case "read":
		return reads
	case "list":
		return lists
	case "grep", "glob":
		return searches
	case "bash":
		return runs
	}
	if call.ChangesFiles() {
		return changes
	}
	return other
}

// pathOf is the file or folder that a successful call was about, if any.
func pathOf(call *session.Call) string {
	if call.Status != session.CallCompleted {
		return ""
	}
	return call.Metadata["path"]
}

// folderOf is the folder that a successful read or list looked into, else empty.
func folderOf(call *session.Call) string {
	switch name := pathOf(call); {
	case name != "" && kindOf(call) == reads:
		return path.Dir(name)
	case kindOf(call) == lists:
		return name
	}
	return ""
}

func failed(call *session.Call) bool {
	exit, ran := call.Metadata["exit"]
	return call.Status == session.CallError || ran && exit != "0"
}

// Changed returns, sorted, the known files and those that the messages' calls changed.
func Changed(known []string, messages []session.Message) []string {
	files := slices.Clone(known)
	for _, message := range messages {
		for _, call := range message.Calls() {
			if kindOf(call) == changes && call.Status == session.CallCompleted {
				files = append(files, call.Title)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
