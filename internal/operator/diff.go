package operator

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reprise/reprise/internal/core/match"
)

// DiffLine is a line of a comparison.
type DiffLine struct {
	// Kind is added, removed, same or gap.
	Kind string `json:"kind"`
	Text string `json:"text"`
}

const diffContext = 4

var lineKinds = map[udiff.OpKind]string{udiff.Insert: "added", udiff.Delete: "removed", udiff.Equal: "same"}

// Diff compares two values line by line. It is empty if they differ only in layout or key order.
func Diff(before, after []byte) []DiffLine {
	from, to := canonical(before), canonical(after)
	// This fails only if the edits do not fit the text, and they were computed from it.
	unified, _ := udiff.ToUnifiedDiff("", "", from, udiff.Lines(from, to), diffContext)
	var lines []DiffLine
	for _, hunk := range unified.Hunks {
		if hunk.FromLine > 1 {
			lines = append(lines, DiffLine{Kind: "gap", Text: "…"})
		}
		for _, line := range hunk.Lines {
			lines = append(lines, DiffLine{lineKinds[line.Kind], strings.TrimSuffix(line.Content, "\n")})
		}
	}
	return lines
}

// PatchDiff lists what a merge patch sets and removes, for an operator who has not read the content.
func PatchDiff(patch json.RawMessage) []DiffLine { return patchLines("", match.Decode(patch)) }

func patchLines(prefix string, patch any) (lines []DiffLine) {
	fields, _ := patch.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := fields[name]
		switch nested := patchLines(prefix+name+".", value); {
		case len(nested) > 0:
			lines = append(lines, nested...)
		case value == nil:
			lines = append(lines, DiffLine{"removed", prefix + name})
		default:
			lines = append(lines, DiffLine{"added", prefix + name + ": " + laidOut(value)})
		}
	}
	return lines
}

// canonical lays JSON out with sorted keys and exact numbers. Anything else is left as it is.
func canonical(content []byte) string {
	if value := match.Decode(content); value != nil {
		return laidOut(value) + "\n"
	}
	return string(content)
}

// laidOut returns nothing for nil.
func laidOut(value any) string {
	if value == nil {
		return ""
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n")
}

// CarryOver makes on theirs the edits that led from base to mine. Where both changed a field, mine wins, and the
// field is among the clashes.
func CarryOver(base, mine, theirs []byte) (merged []byte, clashes []string) {
	var m merger
	value := m.merge("", match.Decode(base), match.Decode(mine), match.Decode(theirs))
	if value == nil {
		return mine, m.clashes
	}
	return []byte(laidOut(value)), m.clashes
}

type merger struct{ clashes []string }

// noField stands for a field that an object lacks, which is not the same as null.
type noField struct{}

func (m *merger) merge(path string, base, mine, theirs any) any {
	below := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	if b, o, t, ok := allOfType[map[string]any](base, mine, theirs); ok {
		merged, names := map[string]any{}, maps.Clone(o)
		maps.Copy(names, t)
		for _, name := range slices.Sorted(maps.Keys(names)) {
			if value := m.merge(below(name), fieldOf(b, name), fieldOf(o, name), fieldOf(t, name)); !reflect.DeepEqual(value, noField{}) {
				merged[name] = value
			}
		}
		return merged
	}
	if b, o, t, ok := allOfType[[]any](base, mine, theirs); ok && len(b) == len(o) && len(b) == len(t) {
		merged := make([]any, len(b))
		for i := range merged {
			merged[i] = m.merge(below(strconv.Itoa(i)), b[i], o[i], t[i])
		}
		return merged
	}
	switch {
	case reflect.DeepEqual(mine, base):
		return theirs
	case reflect.DeepEqual(theirs, base), reflect.DeepEqual(theirs, mine):
	case path == "":
		m.clashes = append(m.clashes, match.Whole)
	default:
		m.clashes = append(m.clashes, path)
	}
	return mine
}

func allOfType[T any](a, b, c any) (x, y, z T, all bool) {
	x, first := a.(T)
	y, second := b.(T)
	z, third := c.(T)
	return x, y, z, first && second && third
}

func fieldOf(object map[string]any, name string) any {
	if value, has := object[name]; has {
		return value
	}
	return noField{}
}
