package operator_test

import (
	"io"
	"testing"

	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/shared/failure"
)

func TestAGroupIsDescribedByMoreThanEOF(t *testing.T) {
	for err, want := range map[error]string{
		io.EOF:                               "the connection was closed before the whole answer had come (EOF)",
		failure.Permanent("bad_file", "EOF"): "something that was being read was empty, or ended early (EOF)",
		io.ErrUnexpectedEOF:                  "the connection was closed before the whole answer had come (unexpected EOF)",
	} {
		w, s := world.NewShop(t, "")
		s.Fail("quote", err)
		w.Order("a")
		w.Pump()
		status, err := w.Operator.Status(w.Ctx, "")
		w.OK(err)
		world.Equal(t, "the summaries", []string{status.Groups[0].Summary, w.Show("a").ErrorSummary}, []string{want, want})
	}
}
