package cli

import (
	"strings"

	"github.com/reprise/reprise/internal/operator"
)

func (a *app) printChanges(target operator.Target) error {
	changes, err := a.operator.Changes(a.ctx, target)
	if err != nil {
		return err
	}
	return a.print(changes, func(p *printer) {
		if changes.Earlier > 0 {
			p.line("Left out: %s.", count(changes.Earlier, "earlier correction"))
		}
		for _, c := range changes.Corrections {
			p.line("%s, by %s: %s", p.paint(strong, p.sprintf("Correction %d", c.Number)), c.Author, c.Note)
			switch {
			case c.After == "":
				p.line("It changes no content.")
			case c.Step != "":
				p.line("It changes the output of %s:", c.Step)
			default:
				p.line("It changes the input:")
			}
			p.diff(c.Diff)
			if c.Lost {
				p.line("One of its two versions is no longer stored.")
			}
			if len(c.Rerun) > 0 {
				p.line("It runs %s again.", strings.Join(c.Rerun, ", "))
			}
			p.line("")
		}
		p.line("This is revision %d.", changes.Revision)
	})
}

func (p *printer) diff(lines []operator.DiffLine) {
	for _, line := range lines {
		switch line.Kind {
		case "added":
			p.line("%s", p.paint(good, "+ "+line.Text))
		case "removed":
			p.line("%s", p.paint(bad, "- "+line.Text))
		default:
			p.line("  %s", line.Text)
		}
	}
}
