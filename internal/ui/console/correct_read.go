package console

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/reprise/reprise/internal/operator"
)

func beforeIn(form url.Values) ([]byte, error) {
	before, err := base64.RawURLEncoding.DecodeString(form.Get("before"))
	if err != nil {
		return nil, invalid("the content in the form is damaged; read it again")
	}
	return before, nil
}

func setBefore(form url.Values, content []byte) {
	form.Set("before", base64.RawURLEncoding.EncodeToString(content))
	form.Set("read", form.Get("part"))
}

// readPart reads the part that a correction's form is about, unless the dossier is no longer as it was seen.
func (c *Console) readPart(r *http.Request, seen sight, form url.Values) ([]byte, error) {
	part, _, err := partOf(form.Get("part"))
	if err != nil {
		return nil, err
	}
	content, _, err := c.operator.Payload(r.Context(), seen.target(r), part)
	return content, err
}

// readToEdit puts the content into the form, with any patch that was already typed.
func (c *Console) readToEdit(r *http.Request, seen sight, form url.Values) error {
	content, err := c.readPart(r, seen, form)
	if err != nil {
		return err
	}
	setBefore(form, content)
	if strings.TrimSpace(form.Get("value")) != "" {
		if content, err = editedIn(form, content); err != nil {
			return err
		}
	}
	form.Set("mode", "replace")
	form.Set("value", indented(content))
	return nil
}

// editedIn returns what the form's JSON, which is not empty, makes of some content.
func editedIn(form url.Values, content []byte) ([]byte, error) {
	value, err := jsonOf("the JSON", form.Get("value"))
	if err != nil || form.Get("mode") == "replace" {
		return value, err
	}
	if value, err = operator.ApplyPatch(content, value); err != nil {
		return nil, inputError{err}
	}
	return value, nil
}

// carryOver moves the form on to the dossier that its conflict showed, and returns that sight. What the operator
// edited is edited there too, and everything else is taken from there. After an error the form is as it was.
func (c *Console) carryOver(r *http.Request, seen sight, form url.Values) (_ sight, clashes []string, _ error) {
	now, err := parseSight(form.Get("conflict"))
	if err != nil {
		return seen, nil, err
	}
	read, typed := form.Get("read") != "", strings.TrimSpace(form.Get("value")) != ""
	if !read && (!typed || form.Get("mode") != "replace") {
		return now, nil, nil
	}
	// A replacement that was typed without reading is compared too, since it would undo the other correction unseen.
	theirs, err := c.readPart(r, now, form)
	if err != nil {
		return seen, nil, err
	}
	if read && typed {
		before, err := beforeIn(form)
		if err != nil {
			return seen, nil, err
		}
		mine, err := editedIn(form, before)
		if err != nil {
			return seen, nil, err
		}
		mine, clashes = operator.CarryOver(before, mine, theirs)
		form.Set("mode", "replace")
		form.Set("value", string(mine))
	}
	setBefore(form, theirs)
	return now, clashes, nil
}
