// A worker that misbehaves on request.
package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/reprise/reprise/shared/worker"
	"github.com/reprise/reprise/shared/workflow"
)

type job struct {
	ID string `json:"id"`
	// First is what to do on the first attempt.
	First string `json:"first"`
	// Witness is dialled before hanging, so that a test sees when this process ends.
	Witness string `json:"witness"`
}

var key = os.Getenv("KEY")

func init() { fmt.Print(`{"reply":{"error":"printed by init"}}`) }

func handle(_ context.Context, j job) (string, error) {
	fmt.Println(`{"reply":{}}`, "printed by", j.ID, key)
	marker, err := os.OpenFile(filepath.Join(os.Getenv("MARKERS"), j.ID), os.O_CREATE|os.O_EXCL, 0o600)
	if os.IsExist(err) {
		return "again", nil
	} else if err != nil {
		return "", err
	}
	defer marker.Close()
	switch j.First {
	case "crash":
		os.Exit(3)
	case "hang":
		witness, err := net.Dial("tcp", j.Witness)
		if err != nil {
			return "", err
		}
		defer witness.Close()
		fmt.Fprintln(witness, os.Getpid())
		time.Sleep(time.Hour)
	}
	return "first", nil
}

func main() {
	var definitions []workflow.Definition
	for _, name := range []string{"healthy", "crashes", "hangs"} {
		definitions = append(definitions, workflow.New(workflow.Spec{Name: name, Version: "1"}, handle))
	}
	worker.Main(definitions...)
}
