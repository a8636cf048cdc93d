// Package operator lets a program do what an operator does: read dossiers, decide on them, and redrive them, on a
// local stack or a deployed one.
//
// An action takes dossiers, and never a filter. It touches those or fewer: one that has moved, failed again or been
// corrected since it was read is left alone.
package operator

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/reprise/reprise/internal/adapter/aws/stack"
	"github.com/reprise/reprise/internal/adapter/local"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

var (
	// ErrNotFound marks a dossier or a run that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrRefused marks an action that a dossier does not allow as it stands, or that came too late.
	ErrRefused = errors.New("refused")
)

// Client acts on one stack under one name, which the history records. It is safe for concurrent use.
type Client struct {
	env      *store.Env
	operator *operator.Operator
	// poll is the pause between two looks at a run.
	poll  time.Duration
	close func() error
}

// OpenDir joins the local stack in a directory, such as ".reprise". Name is who the history says acted.
// Checking a correction and replaying need `reprise dev` to be running there.
func OpenDir(dir, name string) (*Client, error) {
	if name = strings.TrimSpace(name); dir == "" || name == "" {
		return nil, errors.New("a local stack needs its directory, and a name for the history")
	}
	s, err := local.Open(dir)
	if err != nil {
		return nil, err
	}
	return &Client{env: s.Env(), operator: operator.New(s.Env(), name), poll: 100 * time.Millisecond, close: s.Close}, nil
}

// OpenStack connects to a deployed stack, as "NAME" or "NAME@ENVIRONMENT". The usual AWS settings apply, under any
// options. The history records the caller's IAM identity.
func OpenStack(ctx context.Context, name string, options ...func(*config.LoadOptions) error) (*Client, error) {
	if strings.TrimSpace(name) == "" {
		return nil, errors.New("a deployed stack needs its name")
	}
	env, err := stack.Connect(ctx, name, options...)
	if err != nil {
		return nil, err
	}
	identity, err := stack.Identity(ctx, options...)
	if err != nil {
		return nil, err
	}
	return &Client{env: env, operator: operator.New(env, identity), poll: 2 * time.Second, close: func() error { return nil }}, nil
}

// Close releases the client. Runs that it has started go on.
func (c *Client) Close() error { return c.close() }

// marked is an error that errors.Is takes for one of this package's.
type marked struct {
	error
	mark error
}

func (m marked) Unwrap() []error { return []error{m.error, m.mark} }

func public(err error) error {
	if _, refused := errors.AsType[*operator.Refusal](err); refused {
		return marked{err, ErrRefused}
	}
	if errors.Is(err, port.ErrNotFound) {
		return marked{err, ErrNotFound}
	}
	return err
}
