package rules

var mistral = table{"mistral", []rule{
	{is: Unavailable, stage: decisive, codes: `service_tier_capacity_exceeded`, says: `service tier capacity exceeded`},
	{is: ContextTooLong, says: `too large for model with | too many tokens overall | too many tokens in batch`},
	{is: NotFound, codes: `invalid_model`},
	{is: InvalidInput, codes: `invalid_request_message_order invalid_request_assistant_message`, says: `expected last role`},
}}
