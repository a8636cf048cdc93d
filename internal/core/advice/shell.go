package advice

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var plainWord = regexp.MustCompile(`^[\pL\pN_][\pL\pN_./:@+~-]*$`)

// ShellWord quotes a value, if need be, so that a command that holds it can be pasted.
func ShellWord(value string) string {
	if plainWord.MatchString(value) {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}

const escapePrefix = "escaped:"

// NeedsEscape reports whether quoting is not enough for an id or a name among a command's arguments: it would be
// taken for a flag, or would not survive being shown and pasted.
func NeedsEscape(id string) bool {
	awkward := func(r rune) bool { return !unicode.IsPrint(r) || r == '`' || r == utf8.RuneError }
	return strings.HasPrefix(id, "-") || strings.ContainsFunc(id, awkward) || ParseArgument(id) != id
}

// Argument writes an id or a name as one word of a command, for any shell. ParseArgument reads it.
func Argument(id string) string {
	if NeedsEscape(id) {
		return escapePrefix + url.QueryEscape(id)
	}
	return ShellWord(id)
}

// ParseArgument undoes the escape of Argument. Any other word stands for itself, even one that looks much alike.
func ParseArgument(word string) string {
	escaped, found := strings.CutPrefix(word, escapePrefix)
	if !found {
		return word
	}
	if id, err := url.QueryUnescape(escaped); err == nil && url.QueryEscape(id) == escaped && NeedsEscape(id) {
		return id
	}
	return word
}
