package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
)

// No function returns template.HTML: everything that reaches a page is escaped.
var functions = template.FuncMap{
	"link": link, "amend": with, "to": dossierLink,
	"number": number, "count": count, "span": span, "rate": rate, "percent": percent,
	"words": words, "capital": capital, "sentence": sentence, "command": advice.Command, "problem": advice.OfError, "plain": plain, "visible": visible, "clip": clip,
	"stamp":    func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
	"iso":      func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) },
	"join":     func(items []string) string { return visible(strings.Join(items, ", ")) },
	"list":     func(items ...string) []string { return items },
	"kinds":    func() []string { return operation.CorrectionKinds },
	"progress": progress,
	"value":    func(p *float64) float64 { return *p },
}

func dossierLink(page string, d *operation.Dossier) string {
	return link(page, "workflow", d.WorkflowName, "id", d.OperationID)
}

// number groups the digits of any integer.
func number(n any) string {
	if p, ok := n.(*int); ok {
		if p == nil {
			return "–"
		}
		n = *p
	}
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n any, noun string) string {
	if text := number(n); text != "1" {
		return text + " " + noun + "s"
	}
	return "1 " + noun
}

// span words a number of seconds in its largest sensible unit.
func span(seconds float64) string {
	const minute, hour, day = 60, 3600, 86400
	switch s := int64(math.Round(max(0, seconds))); {
	case s < 2*minute:
		return fmt.Sprint(s, " s")
	case s < 2*hour:
		return fmt.Sprint(s/minute, " min")
	case s < 2*day:
		return fmt.Sprint(s/hour, " h")
	default:
		return fmt.Sprint(s/day, " days")
	}
}

func rate(perSecond float64) string {
	return strconv.FormatFloat(math.Round(perSecond*1000)/1000, 'f', -1, 64) + "/s"
}

func percent(share float64) string {
	return strconv.FormatFloat(math.Floor(share*1000)/10, 'f', -1, 64) + "%"
}

// words turns a name such as retry_wait into "Retry wait".
func words(name any) string { return capital(strings.ReplaceAll(fmt.Sprint(name), "_", " ")) }

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// visible spells out control characters, and those that would turn the text around them backwards.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// indented lays JSON out for editing, and keeps its order and spelling.
func indented(content []byte) string {
	var out bytes.Buffer
	if json.Indent(&out, content, "", "  ") != nil {
		return string(content)
	}
	return out.String()
}

// clip shortens a text in its middle, since ids often differ only at their end.
func clip(limit int, text string) string {
	runes := []rune(visible(text))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit*2/3]) + "…" + string(runes[len(runes)-limit/3:])
}
