package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/adapter/aws"
	"github.com/reprise/reprise/internal/adapter/aws/inspect"
	"github.com/reprise/reprise/internal/adapter/aws/stack"
	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/operator/doctor"
)

func init() { register(groupOperate, doctorCommand) }

type doctorFlags struct {
	queue, function, file string
	skip                  []string
	all, tryLookups       bool
}

func doctorCommand(a *app) *cobra.Command {
	var flags doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find the settings that lose or repeat messages, in a stack or on any queue",
		Long: `Checks a Reprise stack, or any SQS queue and its Lambda consumers, and says how to mend what it
finds. It changes no setting. It exits 1 on a problem, a warning, or anything that it could not check.`,
		Example: "  reprise doctor --stack Prod\n  reprise doctor --queue orders\n  reprise doctor --function orders-consumer --skip dlq_drained",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := refuseEmpty(cmd, "queue", "function", "config", "skip"); err != nil {
				return err
			}
			return a.doctor(flags)
		},
	}
	cmd.Flags().StringVar(&flags.queue, "queue", "", "check any `QUEUE`, by its name, URL or ARN")
	cmd.Flags().StringVar(&flags.function, "function", "", "check any `FUNCTION` and the queues that it reads, by its name or ARN")
	cmd.Flags().StringVar(&flags.file, "config", "", "the `FILE` to compare a stack with (default reprise.yaml, if it is there)")
	cmd.Flags().StringSliceVar(&flags.skip, "skip", nil, "leave out a `CHECK`, such as encryption")
	cmd.Flags().BoolVar(&flags.tryLookups, "try-lookups", false, "first have each lookup ask its target for work that is known to be done")
	cmd.Flags().BoolVar(&flags.all, "all", false, "list every finding by itself, and the checks that passed")
	_ = cmd.RegisterFlagCompletionFunc("skip", cobra.FixedCompletions(checkNames(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func checkNames() (names []string) {
	for _, check := range doctor.Checks {
		names = append(names, string(check))
	}
	return names
}

func (a *app) doctor(flags doctorFlags) error {
	var skip []doctor.Check
	for _, name := range flags.skip {
		if name = strings.TrimSpace(name); !slices.Contains(checkNames(), name) {
			return usagef("there is no check %q: %s", name, config.Suggest(name, checkNames()))
		} else if name == "exists" {
			return usagef("exists cannot be skipped: the other checks depend on it")
		}
		skip = append(skip, doctor.Check(name))
	}
	examine := a.examineDeployment
	if flags.queue != "" || flags.function != "" {
		examine = a.examineExisting
	}
	findings, err := examine(flags)
	if err = cmp.Or(err, a.ctx.Err()); err != nil {
		return err
	}
	report := doctor.NewReport(findings, skip...)
	report.For(a.deploymentFlag())
	if err := a.print(report, func(p *printer) { p.diagnosis(report, flags.all) }); err != nil || report.Healthy {
		return err
	}
	return exitStatus(exitFailed)
}

func (a *app) examineExisting(flags doctorFlags) (_ []doctor.Finding, err error) {
	if a.dir != "" || a.stack != "" || flags.file != "" {
		return nil, usagef("--queue and --function check resources outside Reprise: leave out --stack, --dir and --config")
	} else if flags.tryLookups {
		return nil, usagef("--try-lookups is for a Reprise stack: leave out --queue and --function")
	}
	var queue, function inspect.Ref
	if flags.queue != "" {
		if queue, err = inspect.ParseQueue(flags.queue); err != nil {
			return nil, usageError{err}
		}
	}
	if flags.function != "" {
		if function, err = inspect.ParseFunction(flags.function); err != nil {
			return nil, usageError{err}
		}
	}
	if queue.Region != "" && function.Region != "" && queue.Region != function.Region {
		return nil, usagef("the queue is in %s and the function in %s, but Lambda reads only queues of its own Region", queue.Region, function.Region)
	}
	settings, err := a.accountSettings(cmp.Or(queue.Region, function.Region), "give an ARN, ")
	if err != nil {
		return nil, err
	}
	return doctor.Existing(inspect.Existing(a.ctx, settings, queue, function), queue.Name, function.Name), nil
}

// accountSettings is for a command that needs AWS and no deployment. A Region that is given outranks the profile's.
// otherWay starts the advice for when there is neither.
func (a *app) accountSettings(region, otherWay string) (sdk.Config, error) {
	settings, err := aws.LoadSettings(a.ctx)
	if err != nil {
		return settings, err
	}
	if settings.Region = cmp.Or(region, settings.Region); settings.Region == "" {
		return settings, fmt.Errorf("no AWS Region is set: %sset AWS_REGION, or give your profile a region", otherWay)
	}
	if _, err := settings.Credentials.Retrieve(a.ctx); err != nil {
		return settings, fmt.Errorf("found no AWS credentials (set AWS_PROFILE, or log in again): %w", err)
	}
	return settings, nil
}

func (a *app) examineDeployment(flags doctorFlags) ([]doctor.Finding, error) {
	dir, stackName, err := a.where()
	if err != nil {
		return nil, err
	}
	path, file := cmp.Or(flags.file, defaultConfig), doctor.Fact[*config.Config]{Missing: true}
	if _, err := os.Stat(path); flags.file != "" || !errors.Is(err, fs.ErrNotExist) {
		settings, err := loadConfig(path)
		if err != nil {
			return nil, err
		}
		file = doctor.Seen(settings)
	}
	var untried map[string]string
	if flags.tryLookups {
		if _, err := a.connect(); err != nil {
			return nil, err
		}
		untried = a.operator.TryLookups(a.ctx)
	}
	if stackName == "" {
		return a.examineLocal(dir, doctor.Deployment{File: file, Path: path, Untried: untried})
	}
	deployment, err := stack.Open(a.ctx, stackName)
	if err != nil {
		return nil, err
	}
	survey, seen := inspect.Stack(a.ctx, deployment, file, path)
	seen.Untried = untried
	return doctor.Deployed(survey, seen), nil
}
