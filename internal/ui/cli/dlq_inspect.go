package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/content"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/held"
	"github.com/reprise/reprise/internal/operator/dlq"
)

func init() { dlqCommands = append(dlqCommands, dlqInspectCommand) }

func dlqInspectCommand(a *app) *cobra.Command {
	var groupBy string
	var limit int
	cmd := &cobra.Command{
		Use:   "inspect QUEUE",
		Short: "Say why a queue's messages failed, and remove nothing",
		Long: `Reads a dead-letter queue, given by its name, URL or ARN, and makes every message visible again. It
finds each one's error in the consumer's logs, groups them by cause, and says what each group has in
common. It needs only your AWS credentials. Reading raises the messages' receive counts.`,
		Example: `  reprise dlq inspect orders-dlq
  reprise dlq inspect orders-dlq --id-from order_id --group-by .tenant
  reprise dlq inspect orders-dlq --where '.amount > 1000' --json`,
		Args: arguments(1, 1),
	}
	cmd.Flags().StringVar(&groupBy, "group-by", "", "group by the value of this `JQ` expression, not by cause")
	flags := addDLQFlags(cmd)
	cmd.Flags().IntVar(&limit, "limit", held.Most, "read at most `N` messages")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := cmp.Or(refuseEmpty(cmd, "group-by"), checkExpression("group-by", groupBy, ".tenant", content.Check)); err != nil {
			return err
		}
		kept := &spool{}
		defer kept.close()
		d, reading, err := flags.look(a, args[0], limit, kept)
		if err == nil {
			err = flags.searchLogs(a, d, reading)
		}
		if err != nil {
			return err
		}
		found, err := reading.Inspect(a.ctx, flags.Selection, groupBy)
		if err != nil {
			return err
		}
		if a.json {
			a.warnOf(found.Gaps)
		}
		return a.print(found, func(p *printer) {
			printInspection(p, found)
			if found.Matched > 0 {
				p.line("")
				p.advice("Next: ", flags.redriveCommand(args[0], firstExplained(found.Groups), groupBy))
			}
		})
	}
	return cmd
}

// firstExplained prefers a group with an error of its own, since only that can be mended.
func firstExplained(groups []*dlq.Group) *dlq.Group {
	return groups[max(0, slices.IndexFunc(groups, func(g *dlq.Group) bool { return g.Code != operation.CodeNoCause && g.Code != operation.CodeBystander }))]
}

// redriveCommand previews a replay of exactly the messages of a group.
func (f *dlqFlags) redriveCommand(queue string, g *dlq.Group, groupBy string) advice.Text {
	args, cause := append([]string{advice.ShellWord(queue)}, f.args()...), f.Cause
	if groupBy == "" && g.Value == nil {
		cause = g.Cause.Cause
	}
	if cause != "" {
		args = append(args, "--cause", advice.ShellWord(cause))
	}
	if f.Where != "" {
		args = append(args, "--where", advice.ShellWord(f.Where))
	}
	return advice.Words("once the cause is mended, preview a replay with ").Command("dlq redrive", append(args, "--dry-run")...)
}

func printInspection(p *printer, in *dlq.Inspection) {
	const shownGroups = 20
	read := count(in.Read, "dead letter")
	if in.Matched != in.Read {
		read += fmt.Sprintf(", of which %d match", in.Matched)
	}
	p.line("%s: read %s. %s", p.paint(strong, in.Queue.Name), read, removedNothing(in.Queue))
	p.field("source", some(sourceNames(in.Queue)))
	p.field("oldest", moment(in.Oldest))
	p.field("it expires", moment(in.Expires))
	if l := in.Logs; l != nil && l.Events > 0 {
		p.field("logs", fmt.Sprintf("%s (%.1f MiB) of %s, since %s", count(l.Events, "event"), float64(l.Bytes)/(1<<20), some(l.Groups), moment(l.From)))
	}
	if in.Reports > 0 {
		p.field("also", count(in.Reports, "report")+" from a consumer to Reprise, which are no dead letters")
	}
	for _, g := range in.Groups[:min(len(in.Groups), shownGroups)] {
		printGroup(p, g)
	}
	if more := len(in.Groups) - shownGroups; more > 0 {
		p.line("\nand %s, which --json lists", count(more, "smaller group"))
	}
	unjoined := slices.ContainsFunc(in.Groups, func(g *dlq.Group) bool {
		return g.Code == operation.CodeNoCause || slices.ContainsFunc(g.Causes, func(c *dlq.Cause) bool { return c.Code == operation.CodeNoCause })
	})
	if unjoined && slices.ContainsFunc(in.Groups, func(g *dlq.Group) bool { return g.Code == operation.CodeBystander }) {
		p.line("")
		p.paragraph("", "One message fails a whole batch here. Those with no cause may have come after it in their batches, and never been reached.")
	}
	if len(in.OtherErrors) > 0 && unjoined {
		p.heading("Errors of that time that name none of these messages")
		for _, e := range in.OtherErrors {
			p.paragraph(p.sprintf("%7d  ", e.Count), e.Summary)
		}
		p.paragraph("  ", "If the logs name a message by one of its fields, give that field with --id-from.")
	}
	if len(in.Gaps) > 0 {
		p.heading("Not seen")
		for _, gap := range in.Gaps {
			p.paragraph("  - ", gap)
		}
	}
}

func printGroup(p *printer, g *dlq.Group) {
	title, about := g.Summary, "--cause "+g.Cause.Cause
	if g.Code == operation.CodeNoCause {
		title = "no cause was found"
	}
	if g.Value != nil {
		title, about = *g.Value, ""
	}
	p.line("")
	p.paragraph(p.paint(strong, fmt.Sprint(g.Count, " × ")), title)
	p.field("select by", about)
	for _, c := range g.Causes {
		p.field(fmt.Sprint(c.Count, " ×"), c.Summary+" (cause "+c.Cause+")")
	}
	p.field("in common", g.Common)
	for _, kind := range g.Kinds {
		p.field("among them", kind.Common)
		p.line("%s%s", pad("", 17), p.paint(typed, "--where "+advice.ShellWord(kind.Where)))
	}
	var joins []string
	for _, by := range largestFirst(g.JoinedBy) {
		joins = append(joins, fmt.Sprint(g.JoinedBy[by], " by ", strings.ReplaceAll(by, "_", " ")))
	}
	p.field("in the logs", strings.Join(joins, ", "))
	p.field("such as", joined(", ", "message "+g.Examples[0].MessageID, labelled("request", g.Examples[0].RequestID)))
}
