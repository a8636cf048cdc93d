// Package docs tests the documentation.
package docs

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var goBlock = regexp.MustCompile("(?ms)^[ \t]*```go\\b[^\n]*\n(.*?)^[ \t]*```")

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// tracedWorker needs OpenTelemetry's SDK, which this module must not pass on to its users. Its own tests build it.
const tracedWorker = "../test/worker/testdata/traced/main.go"

// compiledSources returns, without whitespace, tracedWorker and every file that `go vet ./...` compiles.
func compiledSources(t *testing.T) (sources []string) {
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == ".." {
			return err
		}
		name := entry.Name()
		if entry.IsDir() {
			_, noModule := os.Stat(filepath.Join(path, "go.mod"))
			if noModule == nil || name[0] == '.' || name[0] == '_' || name == "testdata" || name == "node_modules" {
				return filepath.SkipDir
			}
			return nil
		}
		if filepath.Ext(name) != ".go" {
			return nil
		}
		if compiled, err := build.Default.MatchFile(filepath.Dir(path), name); !compiled {
			return err
		}
		source, err := os.ReadFile(path)
		sources = append(sources, squeeze(string(source)))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	traced, err := os.ReadFile(tracedWorker)
	if err != nil {
		t.Fatal(err)
	}
	return append(sources, squeeze(string(traced)))
}

func TestEveryGoBlockIsCompiled(t *testing.T) {
	pages, err := filepath.Glob("*.md")
	if err != nil {
		t.Fatal(err)
	}
	sources, blocks := compiledSources(t), 0
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Error(err)
		}
		for _, at := range goBlock.FindAllSubmatchIndex(text, -1) {
			blocks++
			block := squeeze(string(text[at[2]:at[3]]))
			if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, block) }) {
				t.Errorf("%s:%d: this block is in no compiled file; put it in an example test", page, strings.Count(string(text[:at[2]]), "\n"))
			}
		}
	}
	if blocks == 0 {
		t.Error("no Go block was found")
	}
}
