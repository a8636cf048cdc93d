package workflow_test

import (
	"context"
	"strconv"
	"strings"

	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/workflow"
)

type (
	Order struct {
		Document string `json:"document"`
	}
	Invoice struct {
		Cents int `json:"cents"`
	}
	Payment struct {
		ID string `json:"id"`
	}
)

var (
	model    fakeModel
	payments = fakePayments{}
)

type fakeModel struct{}

func (fakeModel) Extract(_ context.Context, document string) (Invoice, error) {
	_, total, _ := strings.Cut(document, "Total: ")
	cents, err := strconv.Atoi(total)
	if err != nil {
		return Invoice{}, failure.Insufficient("total")
	}
	return Invoice{cents}, nil
}

// fakePayments keeps every charge by its key, and does not deduplicate.
type fakePayments map[string][]Invoice

func (p fakePayments) Charge(_ context.Context, key string, invoice Invoice) (Payment, error) {
	p[key] = append(p[key], invoice)
	return Payment{"pay-" + key}, nil
}

func (p fakePayments) Find(_ context.Context, key string, invoice Invoice) (Payment, workflow.Finding, error) {
	switch found := p[key]; {
	case len(found) == 0:
		return Payment{}, workflow.Absent, nil
	case len(found) > 1:
		return Payment{}, workflow.Duplicated, nil
	case found[0] != invoice:
		return Payment{"pay-" + key}, workflow.Different, nil
	}
	return Payment{"pay-" + key}, workflow.Matching, nil
}

func (p fakePayments) Counts() map[string]int {
	counts := map[string]int{}
	for _, charges := range p {
		counts["charges"] += len(charges)
	}
	return counts
}
