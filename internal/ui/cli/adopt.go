package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/adapter/aws/stack"
	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/kind/adopt"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
)

func init() {
	register(groupOperate, func(a *app) *cobra.Command {
		cmd := &cobra.Command{
			Use: "adopt", Short: "Preview an existing dead-letter queue, or give it back", Args: arguments(0, 0),
			RunE: func(*cobra.Command, []string) error { return usagef("say what to do: preview or release") },
		}
		cmd.AddCommand(adoptPreviewCommand(a), adoptReleaseCommand(a))
		return cmd
	})
}

func adoptPreviewCommand(a *app) *cobra.Command {
	var file string
	var limit int
	cmd := &cobra.Command{
		Use:   "preview WORKFLOW",
		Short: "Show what adopting a queue would find, and delete nothing",
		Long: `Reads an adopt workflow's dead-letter queue, groups what it finds, and makes every message visible
again. Run it before you deploy: it needs only reprise.yaml and your AWS credentials. Reading raises
the messages' receive counts. With --dir or REPRISE_DIR, it reads the local stack's queue, and with
--stack or REPRISE_STACK it takes that stack's settings.`,
		Example: "  reprise adopt preview orders --config reprise.yaml",
		Args:    arguments(1, 1),
	}
	cmd.Flags().StringVar(&file, "config", "reprise.yaml", "the settings `FILE` that names the queue")
	cmd.Flags().IntVar(&limit, "limit", 1000, "read at most `N` messages")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if limit < 1 {
			return usagef("--limit must be at least 1")
		}
		cfg, queues, err := a.adoptedQueues(file, cmd.Flags().Changed("config"))
		if err != nil {
			return err
		}
		name, err := operation.WorkflowNamed(cfg, args[0])
		if err != nil {
			return err
		}
		w := cfg.Workflows[name]
		if w.Parts().Worker {
			return fmt.Errorf("workflow %s has no adopt settings", name)
		}
		preview, err := adopt.MakePreview(a.ctx, queues, cfg, w, limit)
		if err != nil {
			return err
		}
		return a.print(preview, func(p *printer) { printAdoptPreview(p, preview) })
	}
	return cmd
}

func (a *app) adoptedQueues(file string, fileGiven bool) (*config.Config, port.Queues, error) {
	// A flag outranks the environment, so --config previews what REPRISE_STACK does not have yet. It never leads
	// away from a local stack, to a queue on AWS.
	beforeDeploying := fileGiven && a.dir+a.stack+a.Getenv("REPRISE_DIR") == ""
	if a.named() && !beforeDeploying {
		if _, err := a.connect(); err != nil {
			return nil, nil, err
		}
		return a.env.Config, a.env.Queues, nil
	}
	cfg, err := loadConfig(file)
	if err != nil {
		return nil, nil, err
	}
	queues, err := stack.ExternalQueues(a.ctx)
	return cfg, queues, err
}

func printAdoptPreview(p *printer, preview *adopt.Preview) {
	p.line("Read %d of about %s. Nothing was deleted.", preview.Read, count(preview.Waiting, "dead letter"))
	if preview.Read > 0 {
		p.line("The oldest was sent at %s.", moment(preview.Oldest))
	}
	for _, g := range preview.Groups {
		p.heading(fmt.Sprintf("%d × %s/%s", g.Count, g.Family, g.Code))
		p.field("envelope", g.Shape)
		p.field("error", g.Summary)
		p.field("no replay", g.NotReplayable)
	}
}

func adoptReleaseCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "release WORKFLOW",
		Short: "Stop draining an adopted queue, and return its dead letters",
		Long: `Pauses the draining of the queue, sends the dead letter of every open dossier back to it as it was
received, and abandons those dossiers. Run it again if it is cut short. reprise resume adopts the
queue again.`,
		Example: "  reprise adopt release orders --stack Reprise",
		Args:    arguments(1, 1), ValidArgsFunction: a.workflowThen(cobra.ShellCompDirectiveNoFileComp),
		RunE: func(_ *cobra.Command, args []string) error {
			w, err := a.workflow(args[0])
			if err != nil {
				return err
			}
			if err := a.confirm("Stop draining the queue of " + w.Name + "?"); err != nil {
				return err
			}
			if err := a.operator.StopAdopting(a.ctx, w.Name); err != nil {
				return err
			}
			giveBack := decision{
				verb: "Give back", done: "given back",
				prepare: func(*operator.Target, *operation.Filter) (action, error) { return a.operator.Release, nil },
			}
			return a.decideMany(giveBack, operator.Query{Filter: operation.Filter{Workflow: w.Name}}, "", false)
		},
	}
}
