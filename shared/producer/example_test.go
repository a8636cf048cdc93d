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
	client, queueURL := &recorder{}, "https://sqs.eu-west-1.amazonaws.com/123456789012/orders.fifo"

	orders := producer.New[Order](client, queueURL) // client is sqs.NewFromConfig(cfg)
	results, err := orders.Send(context.Background(),
		producer.Message[Order]{ID: "order-1", Group: "customer-7", Body: Order{SKU: "lamp"}},
		producer.Message[Order]{ID: "order-2", Body: Order{SKU: "desk"}},
	)
	fmt.Println(err != nil)
	for _, r := range results {
		fmt.Println(r.ID, r.Err)
	}
	// Output:
	// true
	// order-1 <nil>
	// order-2 not a valid SQS message: a FIFO queue needs a group
}
