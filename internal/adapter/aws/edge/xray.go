package edge

import (
	"regexp"
	"strings"

	"github.com/reprise/reprise/internal/core/message"
)

var (
	xrayRoot   = regexp.MustCompile(`\bRoot=1-([0-9a-f]{8})-([0-9a-f]{24})\b`)
	xrayParent = regexp.MustCompile(`\bParent=([0-9a-f]{16})\b`)
)

// addTraceParent restates an X-Ray header as the W3C attribute, which is stored with the message. Lambda gives even
// untraced calls a header that says "not sampled", and to follow that would silence the worker's spans.
func addTraceParent(m *message.Incoming, header string) {
	if _, has := m.Attributes[message.TraceParent]; has || !strings.Contains(header, "Sampled=1") {
		return
	}
	root, parent := xrayRoot.FindStringSubmatch(header), xrayParent.FindStringSubmatch(header)
	if root == nil || parent == nil {
		return
	}
	if m.Attributes == nil {
		m.Attributes = map[string]message.Attribute{}
	}
	m.Attributes[message.TraceParent] = message.StringAttribute("00-" + root[1] + root[2] + "-" + parent[1] + "-01")
}
