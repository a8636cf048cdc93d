package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/user"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/adapter/aws/stack"
	"github.com/reprise/reprise/internal/adapter/local"
	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store"
)

const defaultDir, defaultConfig = ".reprise", "reprise.yaml"

// app is the state of one command line.
type app struct {
	Process
	ctx context.Context

	// dir and stack are the flags as given. See where.
	dir, stack string
	json, yes  bool
	// begun is set once the command line has been parsed: any error before is wrong usage.
	begun bool

	// out is standard output, and log standard error.
	out, log *printer
	// answers reads standard input, from the first question on.
	answers *bufio.Reader

	// These are set by connect: env always, and one of local and deployed.
	env      *store.Env
	local    *local.Stack
	deployed *stack.Deployment
	operator *operator.Operator
}

func newApp(ctx context.Context, process Process) *app {
	return &app{
		Process: process, ctx: ctx,
		out: newPrinter(process.Stdout, process.Getenv), log: newPrinter(process.Stderr, process.Getenv),
	}
}

func (a *app) begin(cmd *cobra.Command) error {
	if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
		return err
	}
	// An unset shell variable must not select the default stack.
	if err := refuseEmpty(cmd, "dir", "stack"); err != nil {
		return err
	}
	if a.dir != "" && a.stack != "" {
		return usagef("give --dir for a local stack or --stack for a deployed one, not both")
	}
	a.begun = true
	return nil
}

// refuseEmpty refuses those of the named flags that were given without a value.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flag(name); flag != nil && flag.Changed {
			if value := strings.TrimSpace(flag.Value.String()); value == "" || value == "[]" && flag.Value.Type() != "string" {
				return usagef("--%s is empty: give it a value, or leave it out", name)
			}
		}
	}
	return nil
}

// where returns the directory or the deployed stack to work on. A flag outranks the environment.
func (a *app) where() (dir, stackName string, err error) {
	if a.dir != "" || a.stack != "" {
		return a.dir, a.stack, nil
	}
	dir, stackName = a.Getenv("REPRISE_DIR"), a.Getenv("REPRISE_STACK")
	switch {
	case stackName == "":
		return a.localDir(), "", nil
	case dir != "":
		return "", "", usagef("both REPRISE_DIR and REPRISE_STACK are set: choose with --dir or --stack")
	}
	return "", stackName, nil
}

// named reports whether a flag or the environment names a deployment.
func (a *app) named() bool {
	return a.dir+a.stack+a.Getenv("REPRISE_DIR")+a.Getenv("REPRISE_STACK") != ""
}

func (a *app) localDir() string { return cmp.Or(a.dir, a.Getenv("REPRISE_DIR"), defaultDir) }

// localName is who acts on a local stack.
func (a *app) localName() string {
	if name := strings.TrimSpace(a.Getenv("REPRISE_OPERATOR")); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil && current.Username != "" {
		return current.Username
	}
	return cmp.Or(a.Getenv("USER"), "operator")
}

// connect returns the operator of the chosen deployment.
func (a *app) connect() (*operator.Operator, error) {
	if a.operator != nil {
		return a.operator, nil
	}
	dir, stackName, err := a.where()
	if err != nil {
		return nil, err
	}
	name := a.localName()
	if stackName == "" {
		if a.local, err = local.Open(dir); errors.Is(err, local.ErrNoStack) {
			return nil, fmt.Errorf("%w, or name a deployed one with --stack", err)
		} else if err != nil {
			return nil, err
		}
		a.env = a.local.Env()
	} else {
		if a.deployed, err = stack.Open(a.ctx, stackName); err != nil {
			return nil, err
		}
		if name, err = stack.Identity(a.ctx); err != nil {
			return nil, err
		}
		a.env = a.deployed.Env
	}
	a.operator = operator.New(a.env, name)
	return a.operator, nil
}

// workflow connects, and finds a workflow by its name in any letter case.
func (a *app) workflow(name string) (*config.Workflow, error) {
	o, err := a.connect()
	if err != nil {
		return nil, err
	}
	return o.Workflow(a.ctx, name)
}

// connected adapts a command that needs the deployment.
func (a *app) connected(run func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if _, err := a.connect(); err != nil {
			return err
		}
		return run(cmd, args)
	}
}

func (a *app) close() error {
	if a.local == nil {
		return nil
	}
	return a.local.Close()
}

// idle reports whether the stack is a local one that nothing runs.
func (a *app) idle() bool {
	if a.local == nil {
		return false
	}
	_, running := a.local.Running()
	return !running
}

func (a *app) warnIfIdle(waiting string) {
	if a.idle() {
		a.warn(advice.Words("the local stack is not running, so " + waiting + " until you start ").Command("dev"))
	}
}

func (a *app) warn(message advice.Text) {
	a.log.advice(a.log.sprintf("%s ", a.log.paint(caution, "warning:")), a.advise(message))
}

// talk returns the printer for text other than the command's result. With
// --json that is standard error.
func (a *app) talk() *printer {
	if a.json {
		return a.log
	}
	return a.out
}

// print gives a command's result: as JSON, or else through forPeople.
func (a *app) print(result any, forPeople func(*printer)) error {
	if a.json {
		return a.out.json(result)
	}
	forPeople(a.out)
	return a.out.err
}

// deploymentFlag is the --stack or --dir that this command line was given. Its value may be empty.
func (a *app) deploymentFlag() (flag, value string) {
	if a.stack != "" {
		return "--stack", a.stack
	}
	return "--dir", a.dir
}

// advise points the commands of advice at this command line's deployment, so that they can be pasted.
func (a *app) advise(text advice.Text) advice.Text { return text.For(a.deploymentFlag()) }

// printNext says who acts next on a dossier, and what they do.
func (a *app) printNext(p *printer, d *operation.Dossier) {
	p.adviceField("next", advice.Words(d.NextOwner()+": ").Add(a.advise(d.Advice())))
}
