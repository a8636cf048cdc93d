package rules

var twilio = table{"twilio", []rule{
	{is: RateLimited, codes: `twilio:20429 twilio:14107 twilio:63018 twilio:30022`},
	{is: Unavailable, codes: `twilio:20503 twilio:30001 twilio:21611`},
	{is: ServerError, codes: `twilio:20500`},
	{is: Unauthenticated, codes: `twilio:20003 twilio:20005 twilio:30002`},
	{is: PermissionDenied, codes: `twilio:21408 twilio:21608 twilio:21215 twilio:21210 twilio:21219 twilio:30034`, says: `permission to send an sms has not been enabled`},
	{is: NotFound, codes: `twilio:20404`},
	{is: QuotaExhausted, codes: `twilio:63038`},
	{is: InvalidInput, codes: `twilio:21211 twilio:21212 twilio:21602 twilio:21604 twilio:21606 twilio:21612 twilio:21660 twilio:21614 twilio:21617 twilio:60200`,
		says: `not a valid phone number | invalid ... phone number`},
	{is: RuleViolated, codes: `twilio:21610 twilio:63016 twilio:30004 twilio:60202 twilio:60203 twilio:60410`,
		says: `violates a blacklist rule | outside the allowed window | max send attempts reached`},
}}
