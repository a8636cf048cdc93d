package rules

var mail = table{"smtp", []rule{
	{is: Unavailable, codes: `smtp:4*`},
	{is: Unauthenticated, codes: `smtp:5.7.8 EAUTH`, says: `username and password not accepted`},
	{is: QuotaExhausted, codes: `smtp:5.4.5`},
	{is: PermissionDenied, codes: `smtp:5.7*`},
	{is: InvalidInput, stage: generic, codes: `smtp:5*`},
}}
