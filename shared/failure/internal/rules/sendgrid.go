package rules

var sendGrid = table{"sendgrid", []rule{
	{is: QuotaExhausted, says: `maximum credits exceeded | exceeded your messaging limits`},
	{is: Misconfigured, says: `verified sender identity`},
	{is: Unauthenticated, says: `authorization grant is invalid`},
	{is: InvalidInput, says: `does not contain a valid address | personalization block should be unique | must be a valid guid`},
}}
