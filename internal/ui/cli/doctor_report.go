package cli

import (
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/operator/doctor"
)

// fewFindings is the most that are printed one by one although they say the same.
const fewFindings = 2

// diagnosis prints the verdict, and then the findings, worst first.
func (p *printer) diagnosis(report doctor.Report, all bool) {
	n := report.Counts
	verdict := p.paint(good, "Healthy:")
	if !report.Healthy {
		verdict = p.paint(bad, "Not healthy:")
	}
	p.line("%s %s, %s, %d could not be checked, %s, %d passed.", verdict,
		count(n[doctor.Problem], "problem"), count(n[doctor.Warning], "warning"), n[doctor.Unchecked], count(n[doctor.Note], "note"), n[doctor.OK])
	for _, group := range report.Grouped() {
		switch silent := group[0].Status == doctor.OK && group[0].Message == ""; {
		case silent && !all:
		case all || len(group) <= fewFindings:
			for one := range slices.Chunk(group, 1) {
				p.findings(one)
			}
		default:
			p.findings(group)
		}
	}
}

// findings explains the first of some that say the same, and names the others.
func (p *printer) findings(group []doctor.Finding) {
	const indent = "    "
	tones := map[doctor.Status]tone{doctor.Problem: bad, doctor.Warning: caution, doctor.Unchecked: caution, doctor.Note: faint, doctor.OK: good}
	f, heading := group[0], group[0].Resource
	var others []string
	for _, other := range group[1:] {
		others = append(others, other.Resource)
	}
	if len(others) > 0 {
		heading += " and " + count(len(others), "other")
	}
	if f.Message != "" {
		p.line("")
	}
	p.line("%s %s %s", p.paint(tones[f.Status], string(f.Status)+":"), p.paint(strong, heading), p.paint(faint, "["+string(f.Check)+"]"))
	if f.Message == "" {
		return
	}
	p.paragraph(indent, joined(" ", f.Message, f.Fix))
	for _, line := range f.Paste {
		p.line(indent+"  %s", p.paint(typed, line))
	}
	if len(others) > 0 {
		kind, _, _ := strings.Cut(f.Resource, " ")
		names := strings.ReplaceAll(", "+strings.Join(others, ", "), ", "+kind+" ", ", ")[len(", "):]
		p.paragraph(indent, "Likewise "+names+". --all has the figures and commands of each.")
	}
}
