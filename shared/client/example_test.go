package client_test

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/reprise/reprise/shared/client"
)

func Example() {
	type Decision struct {
		Accept bool `json:"accept"`
	}
	var booking struct {
		RecordID string `json:"record_id"`
	}
	gatewayURL, token := os.Getenv("GATEWAY"), os.Getenv("TOKEN")
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	invoices := client.New(gatewayURL, "invoices", client.Token(token)) // or client.IAM(cfg)

	receipt, err := invoices.Signal(ctx, "INV-7", "validation", Decision{Accept: true})
	if err == nil && !receipt.Counts() {
		log.Println("not taken:", receipt.Result, receipt.By)
	}

	answer, err := invoices.Wait(ctx, "INV-7") // or Result, which does not wait
	if err == nil && answer.Status == client.Completed {
		err = answer.Decode(&booking)
	}
	log.Println(answer.Status, booking, err)
}
