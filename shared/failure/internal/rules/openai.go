package rules

// OpenAI, and the many APIs and servers that copy its errors.
var openAI = table{"openai", []rule{
	{is: QuotaExhausted, codes: `insufficient_quota billing_hard_limit_reached billing_not_active insufficient_user_quota budget_exceeded`},
	{is: QuotaExhausted, stage: decisive, says: `exceeded your current quota | billing hard limit | account is not active ... billing`},
	{is: RateLimited, codes: `rate_limit_exceeded slow_down`, says: `rate limit reached for`},
	{is: Unavailable, stage: decisive, stepOnly: true, says: `timeout while downloading`},
	{is: Unavailable, codes: `engine_overloaded server_is_overloaded`, says: `currently overloaded`},
	{is: ServerError, codes: `server_error`, says: `server had an error | error occurred while processing your request`},
	{is: Unauthenticated, codes: `invalid_api_key invalid_organization account_deactivated mismatched_organization`,
		says: `incorrect api key | didn't provide an api key | must be a member of an organization`},
	{is: PermissionDenied, codes: `unsupported_country_region_territory access_terminated ip_not_authorized data_residency_mismatch`,
		says: `organization must be verified | does not have access to model`},
	{is: NotFound, codes: `model_not_found`, says: `model ... does not exist | model ... has been deprecated`},
	{is: InvalidInput, codes: `unsupported_parameter unsupported_value unknown_parameter missing_required_parameter invalid_json_schema
	invalid_function_parameters invalid_image* image_parse_error image_too_large image_too_small image_file_too_large
	invalid_base64_image empty_image_file image_file_not_found unsupported_image_media_type`},
	{is: InvalidInput, stage: decisive, says: `invalid schema for | max_tokens is too large | must contain the word json`},
	{is: InvalidInput, stage: generic, codes: `invalid_request_error BadRequestError UnprocessableEntityError`},
	{is: ContextTooLong, codes: `context_length_exceeded string_above_max_length max_tokens_per_request tokens_limit_reached`},
	{is: Filtered, codes: `content_policy_violation image_content_policy_violation moderation_blocked bio_policy
	misalignment_policy_violation ContentFilterFinishReasonError`,
		says: `our safety system | violating our usage polic* | limited access to this content for safety`},
	{is: Truncated, codes: `LengthFinishReasonError`, says: `length limit was reached | max_tokens or model output limit was reached`},
	{is: Timeout, codes: `vector_store_timeout`},
}}
