package operator

import (
	"context"
	"strings"
	"unicode"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
)

// Approve allows one replay of a corrected or ready operation. Whoever prepared it may not.
func (o *Operator) Approve(ctx context.Context, t Target) (*Result, error) {
	_, result, err := o.change(ctx, t, func(r *operation.Record) error {
		if err := o.allowed(ActionApprove, r); err != nil {
			return err
		}
		if o.prepared(r) {
			return refuseWith(r, ownWork)
		}
		if r.Approved() {
			return store.ErrUnchanged
		}
		r.Approve(o.act())
		return nil
	})
	return result, err
}

const maxOwner = 100

// CheckOwner refuses a name that is wrong for any dossier.
func CheckOwner(owner string) error {
	if strings.TrimSpace(owner) == "" || len(owner) > maxOwner || strings.ContainsFunc(owner, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return usagef("an owner is 1 to %d bytes of printable text", maxOwner)
	}
	return nil
}

// Assign gives an open dossier another owner.
func (o *Operator) Assign(ctx context.Context, t Target, owner string) (*Result, error) {
	if err := CheckOwner(owner); err != nil {
		return nil, err
	}
	owner = strings.TrimSpace(owner)
	_, result, err := o.change(ctx, t, func(r *operation.Record) error {
		if err := o.allowed(ActionAssign, r); err != nil {
			return err
		}
		if r.Owner() == owner {
			return store.ErrUnchanged
		}
		r.Assign(owner, o.act())
		return nil
	})
	return result, err
}
