package userfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/config"
)

var (
	clockSuffix = regexp.MustCompile(`^(.*?)(?:,? |T| AT )(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([AP]M)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$`)
	yearLast    = regexp.MustCompile(`^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d\d)$`)
	epoch       = regexp.MustCompile(`^\d{10}(\d{3})?$`)

	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "2-Jan-2006",
		"Jan 2 2006", "January 2 2006", "Mon 2 Jan 2006",
	}
)

// ParseTime reads a moment: RFC 3339, a date with or without a time of day, "now", "today",
// "yesterday", Unix seconds or milliseconds, or a time before now such as "7d" or "2h ago".
// A date alone is its first instant. Without an offset, the zone is that of now.
func ParseTime(s string, now time.Time) (time.Time, error) {
	words := strings.Join(strings.Fields(s), " ")
	text := strings.ToUpper(words)
	if text == "NOW" {
		return now, nil
	}
	if epoch.MatchString(text) {
		millis, _ := strconv.ParseInt((text + "000")[:13], 10, 64)
		return time.UnixMilli(millis).In(now.Location()), nil
	}
	date, clock := text, clockSuffix.FindStringSubmatch(text)
	if clock != nil {
		date = clock[1]
	}
	day, err := parseDate(date, now)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q %w", s, err)
	}
	if day != "" {
		if t, err := atClock(day, clock, now.Location()); err == nil {
			return t, nil
		}
	}
	if strings.HasSuffix(text, " AGO") {
		words = words[:len(words)-len(" ago")]
	}
	if age, err := config.ParseDuration(strings.TrimPrefix(words, "-")); err == nil && words != "0" {
		return now.Add(-age.Std()), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write it like 2026-03-31, 2026-03-31T14:00:00Z, yesterday, 7d or \"2h ago\"", s)
}

// ParseEnd is ParseTime for the end of a range: a date alone is its last instant.
func ParseEnd(s string, now time.Time) (time.Time, error) {
	at, err := ParseTime(s, now)
	if day, _ := parseDate(strings.ToUpper(strings.Join(strings.Fields(s), " ")), now); err == nil && day != "" {
		at = at.AddDate(0, 0, 1).Add(-time.Nanosecond)
	}
	return at, err
}

// parseDate returns the date as 2006-01-02, or nothing for text that is no date.
func parseDate(text string, now time.Time) (string, error) {
	switch text {
	case "TODAY":
		return now.Format(time.DateOnly), nil
	case "YESTERDAY":
		return now.AddDate(0, 0, -1).Format(time.DateOnly), nil
	}
	if m := yearLast.FindStringSubmatch(text); m != nil {
		if len(m[3]) == 2 {
			return "", fmt.Errorf("is ambiguous: write the year first and in full, like %s", now.Format(time.DateOnly))
		}
		dayFirst, monthFirst := matchDate(m[3]+"-"+m[2]+"-"+m[1]), matchDate(m[3]+"-"+m[1]+"-"+m[2])
		if dayFirst != "" && monthFirst != "" && dayFirst != monthFirst {
			return "", fmt.Errorf("is ambiguous: write %s or %s", dayFirst, monthFirst)
		}
		return max(dayFirst, monthFirst), nil
	}
	return matchDate(strings.ReplaceAll(text, ",", "")), nil
}

func matchDate(text string) string {
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Format(time.DateOnly)
		}
	}
	return ""
}

// atClock joins a date and a match of clockSuffix, which may be nil.
func atClock(day string, clock []string, zone *time.Location) (time.Time, error) {
	if clock == nil {
		return time.ParseInLocation(time.DateOnly, day, zone)
	}
	digits, half, offset := clock[2], clock[3], clock[4]
	if strings.Count(digits, ":") == 1 {
		digits += ":00"
	}
	layout := "2006-01-02 15:04:05"
	if half != "" {
		layout = "2006-01-02 3:04:05PM"
	}
	switch offset {
	case "":
	case "Z", "UTC", "GMT":
		offset, zone = "", time.UTC
	default:
		offset = (strings.ReplaceAll(offset, ":", "") + "00")[:5]
		layout += "-0700"
	}
	return time.ParseInLocation(layout, day+" "+digits+half+offset, zone)
}
