package sqsbatch

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// SQS's limits.
const (
	maxBytes      = 1 << 20
	maxEntries    = 10
	maxAttributes = 10
	maxDelay      = 900
)

var (
	attributeName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	reservedName  = regexp.MustCompile(`(?i)^(aws|amazon)\.`)
	queueToken    = regexp.MustCompile(`^[!-~]{1,128}$`)
)

// IsFIFO reports whether a queue keeps order.
func IsFIFO(queueURL string) bool { return strings.HasSuffix(queueURL, ".fifo") }

// size is what SQS counts against its limits.
func size(e *Entry) int {
	n := len(aws.ToString(e.MessageBody))
	for name, a := range e.MessageAttributes {
		n += len(name) + len(aws.ToString(a.DataType)) + len(aws.ToString(a.StringValue)) + len(a.BinaryValue)
	}
	return n
}

// validate finds what SQS would refuse, at times together with the rest of the batch. Its errors
// show no content.
func validate(e *Entry, fifo bool) error {
	const tokenRule = "must be 1 to 128 ASCII letters, digits and punctuation marks, without spaces"
	switch {
	case aws.ToString(e.MessageBody) == "":
		return errors.New("the body is empty")
	case size(e) > maxBytes:
		return fmt.Errorf("the body and attributes are %d bytes, and the limit is %d: store the content elsewhere and send a reference", size(e), maxBytes)
	case len(e.MessageAttributes) > maxAttributes:
		return fmt.Errorf("it has %d attributes in all, and the limit is %d", len(e.MessageAttributes), maxAttributes)
	case fifo && aws.ToString(e.MessageGroupId) == "":
		return errors.New("a FIFO queue needs a group")
	case e.MessageGroupId != nil && !queueToken.MatchString(*e.MessageGroupId):
		return errors.New("the group " + tokenRule)
	case e.MessageDeduplicationId != nil && !fifo:
		return errors.New("only a FIFO queue takes a deduplication id")
	case e.MessageDeduplicationId != nil && !queueToken.MatchString(*e.MessageDeduplicationId):
		return errors.New("the deduplication id " + tokenRule)
	case fifo && e.DelaySeconds != 0:
		return errors.New("a FIFO queue cannot delay one message")
	case e.DelaySeconds < 0 || e.DelaySeconds > maxDelay:
		return fmt.Errorf("the delay must be from 0 to %d seconds", maxDelay)
	}
	if err := validateText(*e.MessageBody); err != nil {
		return fmt.Errorf("the body %w", err)
	}
	for name, value := range e.MessageAttributes {
		if err := validateAttribute(name, value); err != nil {
			return fmt.Errorf("attribute %q %w", name, err)
		}
	}
	return nil
}

func validateAttribute(name string, a types.MessageAttributeValue) error {
	kind, _, _ := strings.Cut(aws.ToString(a.DataType), ".")
	switch {
	case len(name) > 256 || !attributeName.MatchString(name):
		return errors.New("needs a name of at most 256 ASCII letters, digits, - and _, with single dots between them")
	case reservedName.MatchString(name):
		return errors.New("has a prefix that AWS reserves")
	case kind != "String" && kind != "Number" && kind != "Binary":
		return errors.New("must have the type String, Number or Binary")
	case kind == "Binary" && len(a.BinaryValue) == 0, kind != "Binary" && aws.ToString(a.StringValue) == "":
		return errors.New("is empty")
	}
	return validateText(aws.ToString(a.StringValue))
}

func validateText(text string) error {
	if !utf8.ValidString(text) {
		return errors.New("is not UTF-8")
	}
	for at, r := range text {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return fmt.Errorf("holds the forbidden character %U at byte %d", r, at)
		}
	}
	return nil
}
