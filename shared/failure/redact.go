package failure

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

// Redact returns a single-line summary of at most 300 bytes.
func Redact(text string, content ...[]byte) string {
	for _, c := range content {
		for _, v := range regexp.MustCompile(`:\s*"([^"]{4,})"`).FindAllSubmatch(c, 1000) {
			text = strings.ReplaceAll(text, string(v[1]), "[redacted]")
		}
	}
	text = strings.Join(strings.Fields(text), " ")
	return strings.ToValidUTF8(text[:min(len(text), 300)], "")
}

// Cause is an 8-hex-character fingerprint of a failure.
func Cause(workflow, step, code, message string) string {
	message = regexp.MustCompile(`\S*\d\S*`).ReplaceAllString(message, "")
	sum := sha256.Sum256([]byte(workflow + "\x00" + step + "\x00" + code + "\x00" + message))
	return fmt.Sprintf("%x", sum[:4])
}
