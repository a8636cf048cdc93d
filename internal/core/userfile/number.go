package userfile

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

var (
	numeric     = regexp.MustCompile(`^[-+−]?[.,]?\d[\d.,'’ \x{a0}\x{202f}]*([eE][-+]?\d+)?$`)
	plainNumber = regexp.MustCompile(`^[-+]?\d+([.,]\d+)?$`)
	withPoint   = regexp.MustCompile(`^(-?)(\d*|[1-9]\d{0,2}(?:[, ]\d{3})+)(?:\.(\d+))?([eE]-\d{1,3})?$`)
	withComma   = regexp.MustCompile(`^(-?)(\d*|[1-9]\d{0,2}(?:[. ]\d{3})+)(?:,(\d+))?([eE]-\d{1,3})?$`)
	numberFold  = strings.NewReplacer("−", "-", "'", " ", "’", " ", "\u00a0", " ", "\u202f", " ")
	ungrouped   = strings.NewReplacer(",", "", ".", "", " ", "")
)

// readings returns a number as JSON if its decimal mark is a point, and if it is a comma. Either is empty if the text
// cannot be read in that way.
func readings(text string) (point, comma string) {
	if !numeric.MatchString(text) {
		return "", ""
	}
	text = numberFold.Replace(strings.TrimPrefix(text, "+"))
	read := func(form *regexp.Regexp) string {
		parts := form.FindStringSubmatch(text)
		if parts == nil {
			return ""
		}
		whole := ungrouped.Replace(parts[2])
		if whole == "" {
			whole = "0"
		}
		// Without its last zeros, 5.00 also fits a field that is an integer.
		return parts[1] + strings.TrimSuffix(whole+"."+strings.TrimRight(parts[3], "0"), ".") + parts[4]
	}
	return read(withPoint), read(withComma)
}

// DecimalMark returns the mark that a cell must be using if it is a number, or zero if it does not tell.
func DecimalMark(cell string) byte {
	switch point, comma := readings(strings.TrimSpace(cell)); {
	case point != "" && comma == "":
		return '.'
	case comma != "" && point == "":
		return ','
	}
	return 0
}

func (c Cell) number(text string) (string, error) {
	value, comma := readings(text)
	switch {
	case Rounded(strings.ToUpper(text)):
		return "", errors.New("a spreadsheet has rounded this to scientific notation: write all its digits, and import the column as text")
	case value == "" && comma == "":
		return "", errors.New("the field is a number, and the cell is not: write digits, with no unit or currency, or add :text to the column's title")
	case value == "" || comma != "" && c.Decimal == ',':
		value = comma
	case comma != "" && comma != value && c.Decimal == 0:
		if c.Likely == '.' && equalNumbers(value, c.Present) || c.Likely == ',' && equalNumbers(comma, c.Present) {
			return c.Present, nil
		}
		return "", errors.New("its mark may stand before decimals or between thousands, and no other number in the column tells which: " +
			"leave out a mark between thousands, or give a fourth decimal")
	}
	whole, _, _ := strings.Cut(strings.TrimPrefix(value, "-"), ".")
	switch {
	case zeroPadded.MatchString(whole):
		return "", errors.New("the field is a number, which cannot keep leading zeros: remove them, or add :text to the column's title")
	case TypeOf(c.Present) == AsNumber && equalNumbers(value, c.Present):
		return c.Present, nil
	case cutDigits.MatchString(value), lessExact(value, c.Present):
		return "", errors.New("a spreadsheet seems to have dropped the last digits of this: import the column as text" + exactly)
	}
	return value, nil
}

func equalNumbers(a, b string) bool {
	// Four bits hold a digit.
	precision := uint(4*max(len(a), len(b)) + 64)
	x, _, errA := big.ParseFloat(a, 10, precision, big.ToNearestEven)
	y, _, errB := big.ParseFloat(b, 10, precision, big.ToNearestEven)
	return errA == nil && errB == nil && x.Cmp(y) == 0
}

// lessExact reports whether a number is the present one, cut to the ten or so digits that a spreadsheet shows.
func lessExact(value, present string) bool {
	x, errA := strconv.ParseFloat(value, 64)
	y, errB := strconv.ParseFloat(present, 64)
	return errA == nil && errB == nil && len(value) < len(present) && math.Abs(x-y) <= 5e-9*math.Abs(y) && len(present) > 11
}
