package doctor

import (
	"regexp"
	"strings"
)

// particular matches the words in which findings of one kind differ: numbers, and most names of resources.
var particular = regexp.MustCompile(`\S*[0-9_-]\S*`)

// Grouped gathers the findings that say the same of different resources. It keeps the report's order.
func (r Report) Grouped() (groups [][]Finding) {
	places := map[[3]string]int{}
	for _, f := range r.Findings {
		words := f.Message + " " + f.Fix
		// The first word of a resource is its kind, and the others are names.
		_, names, _ := strings.Cut(f.Resource, " ")
		words = particular.ReplaceAllString(words, "*")
		for name := range strings.FieldsSeq(names) {
			words = strings.ReplaceAll(words, " "+name+" ", " * ")
		}
		key := [3]string{string(f.Status), string(f.Check), words}
		i, seen := places[key]
		if !seen {
			i, places[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], f)
	}
	return groups
}
