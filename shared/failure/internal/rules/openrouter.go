package rules

var openRouter = table{"openrouter", []rule{
	{is: RateLimited, stage: decisive, says: `rate-limited upstream | free-models-per-min`},
	{is: QuotaExhausted, stage: decisive, says: `requires more credits | can only afford | key limit exceeded | free-models-per-day`},
	{is: Misconfigured, stage: decisive, says: `no endpoints found | no allowed providers | not a valid model id`},
	{is: Unauthenticated, says: `no auth credentials found | no cookie auth credentials`},
	{is: Filtered, says: `requires moderation | input was flagged`},
	{is: Unavailable, says: `no instances available`},
}}
