package rules

var zendesk = table{"zendesk", []rule{
	{is: RateLimited, codes: `APIRateLimitExceeded TooManyJobs`},
	{is: Contention, codes: `DatabaseConflictError`, says: `database collision`},
	{is: Unauthenticated, says: `couldn't authenticate you`},
	{is: NotFound, codes: `RecordNotFound InvalidEndpoint`, says: `no help desk at`},
	{is: Duplicate, codes: `DuplicateValue`, says: `already being used by another`},
	{is: RuleViolated, codes: `UpdateConflict`, says: `closed prevents ticket update | required when solving | requester ... is suspended`},
	{is: InvalidInput, stage: generic, codes: `RecordInvalid`},
}}
