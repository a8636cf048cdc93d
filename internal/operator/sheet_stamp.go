package operator

import (
	"strings"

	"github.com/reprise/reprise/internal/core/operation"
)

// stampTitle names the column in which an export notes what each row held.
const stampTitle = "as_exported"

func isStampTitle(title string) bool { return strings.EqualFold(keyFold.Replace(title), "asexported") }

// stamp is a digest of whose row it is, and then for each field a dash, a digest of its path and one of its cell. It tells a
// cell that somebody has edited from one that is only out of date, wherever the columns have been moved.
type stamp string

const stampDigits = 8

// newStamp starts with a letter, so that no spreadsheet takes it for a number.
func newStamp(r *operation.Record, step string) stamp {
	return stamp("x" + operation.Digest(r.Workflow(), r.ID(), step)[:stampDigits])
}

func (c column) stampKey() string { return "-" + operation.Digest(c.path...)[:stampDigits] }

// Spaces around a cell do not count, since some tools trim them.
func (c column) stamp(cell string) stamp {
	return stamp(c.stampKey() + operation.Digest(strings.TrimSpace(cell))[:stampDigits])
}

// belongsTo reports whether the stamp is whole, and is that of this operation's input or step.
func (s stamp) belongsTo(r *operation.Record, step string) bool {
	fields, ok := strings.CutPrefix(string(s), string(newStamp(r, step)))
	return ok && fields != "" && len(fields)%(1+2*stampDigits) == 0
}

func (s stamp) covers(c column) bool { return strings.Contains(string(s), c.stampKey()) }

// held reports whether the export had this cell in the column.
func (s stamp) held(c column, cell string) bool {
	return strings.Contains(string(s), string(c.stamp(cell)))
}
