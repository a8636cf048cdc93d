package userfile

import (
	"regexp"
	"slices"
	"strings"
)

const months = `(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?`

var (
	spreadsheetError = regexp.MustCompile(`^(#{3,}|#N/A|#NV|#[A-ZÀ-Ý/0]{3,10}[!?]|Err:\d{3})$`)
	scientific       = regexp.MustCompile(`^-?\d([.,]\d+)?E\+\d+$`)
	// Spreadsheets keep 15 digits of a number, and write zeros for the rest.
	cutDigits  = regexp.MustCompile(`^-?[1-9]\d{14}0+$`)
	zeroPadded = regexp.MustCompile(`^0\d+$`)
	digits     = regexp.MustCompile(`^\d+$`)
	digitRuns  = regexp.MustCompile(`[1-9]\d*`)
	isoDate    = regexp.MustCompile(`^\d{4}-\d\d-\d\d($|[T ])`)
	serialDate = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
	localDate  = regexp.MustCompile(`(?i)^(\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}|\d{1,2}[-. ]+` + months + `[- ]\d{2,4}|` + months + ` \d{1,2},? \d{4})([ T,].*)?$`)
	dayOrMonth = regexp.MustCompile(`(?i)^(\d{1,2}[-. ]+` + months + `|` + months + `[- ]\d\d)$`)
	// A spreadsheet takes 1-2, 3/4 and 1.10 for days.
	takenForDay = regexp.MustCompile(`(?i)^(\d{1,4}[./-]\d{1,4}|` + months + `\d\d?)$`)
)

// Rounded reports whether a cell is a long number as spreadsheets shorten it, such as 1.23E+11.
func Rounded(cell string) bool { return scientific.MatchString(cell) }

// rewritten says how a spreadsheet seems to have changed a text by itself. The text differs from the present one. Like is
// that, or else the same field in another row.
func rewritten(text, present, like string) (cause string) {
	const asText = ": import the column as text"
	was, wasTruth := truth(present, false)
	now, isTruth := truth(text, false)
	switch {
	case Rounded(text):
		return "a spreadsheet has rounded this to scientific notation" + asText
	case cutDigits.MatchString(text):
		return "a spreadsheet seems to have kept only 15 digits of this" + asText
	case zeroPadded.MatchString(like) && digits.MatchString(text) && text[0] != '0' && len(text) < len(like):
		return "a spreadsheet seems to have dropped leading zeros" + asText
	case strings.HasPrefix(text, "'") && digits.MatchString(text[1:]):
		return "the apostrophe would become part of the text: remove it, since the field stays text anyway"
	case sameAmount(present, text):
		return "the field is text, and a spreadsheet seems to have rewritten it as the same number" + asText
	case wasTruth && isTruth && was == now && text == strings.ToUpper(text):
		return "the field is text, and a spreadsheet seems to have rewritten it as true or false" + asText
	case rewrittenDate(text, present, like):
		return "a spreadsheet seems to have rewritten this as a date of its own, where day and month may be swapped" + asText
	}
	return ""
}

func rewrittenDate(text, present, like string) bool {
	switch {
	case isoDate.MatchString(like) && isoDate.MatchString(text):
		// Spreadsheets put a space before the time.
		return len(text) > 10 && text[10] == ' ' && !strings.Contains(like, " ")
	case isoDate.MatchString(like):
		return localDate.MatchString(text) || dayOrMonth.MatchString(text) || serialDate.MatchString(text)
	case takenForDay.MatchString(present):
		return localDate.MatchString(text) && !isoDate.MatchString(text) || dayOrMonth.MatchString(text)
	}
	return localDate.MatchString(present) && localDate.MatchString(text) && !isoDate.MatchString(text) &&
		slices.Equal(digitRuns.FindAllString(present, -1), digitRuns.FindAllString(text, -1))
}

// sameAmount reports whether a text is another that reads as a number, without its plus sign or its last zeros.
func sameAmount(present, text string) bool {
	if len(text) >= len(present) || !plainNumber.MatchString(present) {
		return false
	}
	bare := strings.TrimPrefix(present, "+")
	if strings.ContainsAny(bare, ".,") {
		bare = strings.TrimRight(strings.TrimRight(bare, "0"), ".,")
	}
	return strings.ReplaceAll(bare, ",", ".") == strings.ReplaceAll(text, ",", ".")
}
