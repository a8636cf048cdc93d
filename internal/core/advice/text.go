// Package advice is the one place where advice becomes words. The engine and the operator's actions
// only choose the advice. Its commands stay typed, so the command line, the console and alerts each
// add their own deployment's flag, and nothing searches prose for commands.
//
// It is in core because dossiers and runs store the words of their advice.
package advice

import (
	"slices"
	"strings"
)

// Kind is what a Piece is.
type Kind int

// The kinds.
const (
	KindWords Kind = iota
	// KindCommand is a whole command line, which starts with "reprise".
	KindCommand
	// KindFlag names the flag of a field that was just mentioned. Only the command line shows it.
	KindFlag
)

// Piece is a stretch of a Text.
type Piece struct {
	Kind Kind
	Text string
	// Verb, such as "redrive start", and Scope say what a command does to whom, so that a page can offer a link in
	// its place. Scope is zero for a command that Command made.
	Verb  string
	Scope Scope
	// Flag is the first of the flags that On was given, such as "--rerun-step".
	Flag string
	// Plain, if set, takes the place of words that name flags, on a screen that has none.
	Plain string
	// targeted is set once a command names its deployment.
	targeted bool
}

// Text is words with commands among them. In JSON it is its String. Its methods return a new Text.
type Text []Piece

// Words starts a text.
func Words(words string) Text { return Text(nil).Words(words) }

// Command starts a text with a command.
func Command(verb string, args ...string) Text { return Text(nil).Command(verb, args...) }

// On starts a text with a command on a scope.
func On(s Scope, verb string, flags ...string) Text { return Text(nil).On(s, verb, flags...) }

// Words adds words, in which nothing counts as a command.
func (t Text) Words(words string) Text {
	if words == "" {
		return t
	}
	return t.Add(Text{{Kind: KindWords, Text: words}})
}

// Command adds `reprise` with those of the arguments that are not empty. Quote a flag's value with ShellWord, and
// anything else of a user's with Argument. For a command on dossiers or a run, use On.
func (t Text) Command(verb string, args ...string) Text {
	words := slices.DeleteFunc(append([]string{"reprise", verb}, args...), func(arg string) bool { return arg == "" })
	return t.Add(Text{{Kind: KindCommand, Text: strings.Join(words, " "), Verb: verb}})
}

// On adds a command that selects exactly the scope.
func (t Text) On(s Scope, verb string, flags ...string) Text {
	command := Command(verb, append(s.args(verb), flags...)...)
	command[0].Scope = s
	if len(flags) > 0 {
		command[0].Flag, _, _ = strings.Cut(flags[0], " ")
	}
	return t.Add(command)
}

// Flag adds the flag that sets the field just mentioned, as in "a note (--note)".
func (t Text) Flag(flag string) Text { return t.Add(Text{{Kind: KindFlag, Text: flag}}) }

// Either adds words that name flags, and what a screen without flags says in their place.
func (t Text) Either(withFlags, plain string) Text {
	return t.Add(Text{{Kind: KindWords, Text: withFlags, Plain: plain}})
}

// About gives a scope to the commands that have none, for their links. The words stay as they are.
func (t Text) About(s Scope) Text {
	t = slices.Clone(t)
	for i := range t {
		if t[i].Kind == KindCommand && t[i].Scope == (Scope{}) {
			t[i].Scope = s
		}
	}
	return t
}

// Add adds another text.
func (t Text) Add(more Text) Text { return slices.Concat(t, more) }

// For adds a flag such as --stack Prod to each command that names no deployment yet, so that pasting
// it acts on that one. With an empty value it changes nothing.
func (t Text) For(flag, value string) Text {
	t = slices.Clone(t)
	for i := range t {
		if p := &t[i]; p.Kind == KindCommand && !p.targeted && value != "" {
			p.Text, p.targeted = p.Text+" "+flag+" "+ShellWord(value), true
		}
	}
	return t
}

// String puts each command between backquotes.
func (t Text) String() string {
	var out strings.Builder
	for _, p := range t {
		switch p.Kind {
		case KindCommand:
			out.WriteString("`" + p.Text + "`")
		case KindFlag:
			out.WriteString(" (" + p.Text + ")")
		default:
			out.WriteString(p.Text)
		}
	}
	return out.String()
}

// MarshalText writes the String.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads plain words.
func (t *Text) UnmarshalText(text []byte) error {
	*t = Words(string(text))
	return nil
}
