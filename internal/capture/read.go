package capture

import (
	"io"

	"github.com/reprise/reprise/internal/config"
	"github.com/reprise/reprise/internal/userfile"
)

// Read returns the reports of a file: one, an array, or JSON Lines. If any cannot be recorded for
// the workflow, it returns none, and an error with the line.
func Read(name string, file io.Reader, c *config.Config, w *config.Workflow) ([]Report, error) {
	documents, err := userfile.Documents(name, file)
	if err != nil {
		return nil, err
	}
	reports := make([]Report, len(documents))
	for i, document := range documents {
		if reports[i], err = parse(document.JSON); err == nil {
			err = reports[i].check(c, w)
		}
		if err != nil {
			return nil, &userfile.Error{Name: name, Line: document.Line, Cause: err.Error()}
		}
	}
	return reports, nil
}
