package rules

// Google APIs, and the gRPC codes that they share.
var google = table{"google", []rule{
	{is: Unauthenticated, stage: decisive, codes: `dailyLimitExceededUnreg authError UNAUTHENTICATED invalid_grant invalid_client unauthorized_client keyInvalid`,
		says: `limit for unauthenticated use | could not find default credentials | default credentials were not found`},
	{is: RateLimited, stage: decisive, codes: `rateLimitExceeded userRateLimitExceeded sharingRateLimitExceeded concurrentLimitExceeded`,
		says: `quota exceeded for ... per minute | quota exceeded for ... per second | quota exceeded for ... per 100 seconds | exceeded rate limits`},
	{is: QuotaExhausted, stage: decisive, says: `quota exceeded for ... per day`},
	{is: QuotaExhausted, codes: `dailyLimitExceeded quotaExceeded storageQuotaExceeded billingNotEnabled BILLING_DISABLED OVER_DAILY_LIMIT`},
	{is: RateLimited, codes: `OVER_QUERY_LIMIT`},
	// A gRPC client says UNAVAILABLE also when the connection broke during the call.
	{is: ConnectionLost, stage: vague, says: `code = Unavailable | 14 UNAVAILABLE | StatusCode.UNAVAILABLE`},
	{is: Timeout, stage: vague, codes: `DEADLINE_EXCEEDED`, says: `DeadlineExceeded | code = Canceled | deadline expired`},
	{is: ServerError, stage: vague, codes: `backendError internalError INTERNAL DATA_LOSS`, says: `code = Internal | code = Unknown`},
	{is: Contention, says: `code = Aborted | too much contention | transaction was aborted`},
	{is: PermissionDenied, codes: `PERMISSION_DENIED insufficientPermissions insufficientFilePermissions ACCESS_TOKEN_SCOPE_INSUFFICIENT domainPolicy REQUEST_DENIED`},
	{is: Misconfigured, codes: `accessNotConfigured SERVICE_DISABLED UNIMPLEMENTED`, says: `has not been used in project`},
	{is: InvalidInput, says: `unable to parse range | exceeds grid limits`},
	{is: InvalidInput, stage: generic, codes: `INVALID_ARGUMENT InvalidArgument FAILED_PRECONDITION failedPrecondition OUT_OF_RANGE badRequest`},
	// Drive answers 400 when it shared a file and could not send word of it.
	{is: Unconfirmed, stage: decisive, says: `successfully shared but`},
	{is: Duplicate, says: `code = AlreadyExists`},
	{is: PermissionDenied, says: `code = PermissionDenied`},
}}
