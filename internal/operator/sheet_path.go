package operator

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/internal/core/userfile"
)

// column is a field that a sheet's title names: lines.0.sku, a\.b for a key with a dot, and zip:text to give a type.
type column struct {
	title string
	path  []string
	as    userfile.CellType
}

var (
	typedTitle = regexp.MustCompile(`(?i)^(.*[^\\]):\s*(text|number|boolean|json)$`)
	bracketed  = regexp.MustCompile(`\[(\d+)\]`)
	pathPiece  = regexp.MustCompile(`(?s)\\.|.`)
	keyFold    = strings.NewReplacer(" ", "", "_", "", "-", "")
)

func parseColumn(title string) (column, error) {
	c, text := column{title: title, path: []string{""}}, title
	if typed := typedTitle.FindStringSubmatch(title); typed != nil {
		text, c.as = strings.TrimSpace(typed[1]), userfile.CellType(strings.ToLower(typed[2]))
	}
	// People who know jq write .lines[0].sku.
	text = strings.TrimPrefix(bracketed.ReplaceAllString(strings.TrimPrefix(text, "."), ".$1"), ".")
	for _, piece := range pathPiece.FindAllString(text, -1) {
		if piece == "." {
			c.path = append(c.path, "")
		} else {
			c.path[len(c.path)-1] += strings.TrimPrefix(piece, `\`)
		}
	}
	if slices.Contains(c.path, "") || len(c.path) > userfile.MaxDepth {
		return c, fmt.Errorf(`%q is not a dotted path, such as address.zip or lines.0.sku; write \. for a dot in a key`, title)
	}
	return c, nil
}

// parseColumns also refuses two that would write to one place.
func parseColumns(titles []string) ([]column, error) {
	var columns []column
	for _, title := range titles {
		c, err := parseColumn(title)
		if err != nil {
			return nil, err
		}
		for _, other := range columns {
			if n := min(len(c.path), len(other.path)); slices.Equal(c.path[:n], other.path[:n]) {
				return nil, fmt.Errorf("the columns %q and %q are the same field, or one is inside the other: keep one", other.title, title)
			}
		}
		columns = append(columns, c)
	}
	if len(columns) == 0 {
		return nil, errors.New("a sheet needs a column for at least one field, such as address.zip")
	}
	return columns, nil
}

// child finds a member or an element. Of a repeated key it takes the last, as decoders do.
func child(parent, key string) (found gjson.Result) {
	gjson.Parse(parent).ForEach(func(k, v gjson.Result) bool {
		if k.String() == key {
			found = v
		}
		return true
	})
	return found
}

// valueIn returns the JSON at the path, or nothing for a field that can be added. Its errors say why there can be no such field.
func (c column) valueIn(value string) (string, error) {
	for i, key := range c.path {
		parent, found := gjson.Parse(value), child(value, key)
		_, notIndex := strconv.ParseUint(key, 10, 31)
		switch {
		case parent.IsObject():
			if err := checkKey(parent, c.path[i:], found.Exists() || c.as != ""); err != nil {
				return "", err
			}
		case parent.IsArray() && !found.Exists():
			return "", fmt.Errorf("%s is not in an array of %d, whose elements count from 0; to add one, give the whole array as JSON", key, len(parent.Array()))
		case parent.Type == gjson.Null && notIndex == nil:
			return "", fmt.Errorf("there is no array that could have an element %s; give the whole array as JSON", key)
		case parent.Type != gjson.Null && !parent.IsArray():
			return "", fmt.Errorf("%s would be inside a value that is not an object", key)
		}
		value = found.Raw
	}
	return value, nil
}

// keyError refuses a path that may well mean another of an object's keys.
type keyError struct{ error }

// checkKey takes the spelling as meant if the key exists, or if its title has a type.
func checkKey(object gjson.Result, path []string, meant bool) (err error) {
	rest, folded := strings.Join(path, ".")+".", keyFold.Replace(path[0])
	object.ForEach(func(k, _ gjson.Result) bool {
		switch key := k.Str; {
		case len(key) > len(path[0]) && strings.HasPrefix(rest, key+"."):
			err = &keyError{fmt.Errorf("there is a key with a dot in it, which a title writes as %s", strings.ReplaceAll(key, ".", `\.`))}
		case !meant && strings.EqualFold(keyFold.Replace(key), folded):
			err = &keyError{fmt.Errorf("there is no field %s, but there is %s: spell the title like that, or end it with a type such as :text to add another field", path[0], key)}
		}
		return err == nil
	})
	return err
}

// withValue sets a path that valueIn has accepted. Every other byte stays, so order and long numbers are kept.
func withValue(document string, path []string, value string) string {
	if len(path) == 0 {
		return value
	}
	if document = strings.TrimSpace(document); gjson.Parse(document).Type == gjson.Null {
		document = "{}"
	}
	if found := child(document, path[0]); found.Exists() {
		return document[:found.Index] + withValue(found.Raw, path[1:], value) + document[found.Index+len(found.Raw):]
	}
	start := strings.TrimSpace(strings.TrimSuffix(document, "}"))
	if start != "{" {
		start += ","
	}
	return start + userfile.Quote(path[0]) + ":" + withValue("", path[1:], value) + "}"
}
