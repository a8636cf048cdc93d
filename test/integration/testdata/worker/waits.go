package main

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/reprise/reprise/shared/workflow"
)

// trip is the input of the workflow that waits in every way. Without parts it only answers.
type trip struct {
	Parts []string `json:"parts"`
	// Padding makes the message, and so the result, as large as a test needs.
	Padding string `json:"padding"`
}

var part = &workflow.Item[string, string]{
	Name: "part", ID: func(name string) string { return name },
	Do: func(ctx context.Context, name string) (string, error) {
		if name == "late" {
			if err := workflow.Sleep(ctx, "delay", time.Second); err != nil {
				return "", err
			}
		}
		_, err := book.Run(ctx, name)
		return name, err
	},
}

func exists(ctx context.Context, document string) (status string, done bool, err error) {
	status, err = call(ctx, http.MethodGet, "/source/"+document, "", "")
	if strings.HasPrefix(status, "404") {
		return "", false, nil
	}
	return status, true, err
}

func travel(ctx context.Context, t trip) (map[string]any, error) {
	result := map[string]any{"padding": t.Padding}
	if len(t.Parts) == 0 {
		return result, nil
	}
	if err := workflow.Sleep(ctx, "rest", 2*time.Second); err != nil {
		return nil, err
	}
	document, err := workflow.Await[string](ctx, "permit", time.Hour)
	if err != nil {
		return nil, err
	}
	if _, err := workflow.Poll(ctx, "issued", document, exists, workflow.Polling{Every: time.Second, Within: time.Hour}); err != nil {
		return nil, err
	}
	outcomes, err := workflow.Map(ctx, "parts", t.Parts, part, workflow.Limits{MaxFailures: 1})
	var booked []string
	for _, outcome := range outcomes {
		booked = append(booked, outcome.Value)
	}
	result["booked"], result["by"] = booked, workflow.SignalledBy(ctx, "permit")
	return result, err
}
