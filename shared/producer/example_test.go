package producer_test

import (
	"context"
	"fmt"

	"github.com/reprise/reprise/shared/producer"
)

func Example() {
	type Order struct {
		SKU string `json:"sku"`
	}
	client := &recorder{} // in production, sqs.NewFromConfig(cfg)
	orders := producer.New[Order](client, "https://sqs.eu-west-1.amazonaws.com/123456789012/orders.fifo")

	results, _ := orders.Send(context.Background(),
		producer.Message[Order]{ID: "order-1", Group: "customer-7", Body: Order{SKU: "lamp"}},
		producer.Message[Order]{ID: "order-2", Body: Order{SKU: "desk"}},
	)
	for _, r := range results {
		fmt.Println(r.ID, r.Err)
	}
	// Output:
	// order-1 <nil>
	// order-2 not a valid SQS message: a FIFO queue needs a group
}
