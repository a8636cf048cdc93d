package rules

var shopify = table{"shopify", []rule{
	{is: RateLimited, codes: `THROTTLED`, says: `calls per second | exceeded order api rate limit`},
	{is: Contention, says: `currently being modified`},
	{is: InvalidInput, codes: `MAX_COST_EXCEEDED undefinedField argumentLiteralsIncompatible`, says: `doesn't exist on type`},
	{is: PermissionDenied, codes: `SHOP_INACTIVE`, says: `requires merchant approval | unavailable shop | shop is unavailable`},
	{is: Duplicate, codes: `TAKEN`, says: `has already been taken`},
	{is: RuleViolated, says: `unable to reserve inventory | cannot refund more | unfulfillable status | inventory tracking enabled | not stocked at`},
}}
