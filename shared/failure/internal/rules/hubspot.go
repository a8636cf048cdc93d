package rules

var hubSpot = table{"hubspot", []rule{
	{is: QuotaExhausted, stage: decisive, says: `reached your daily limit`},
	{is: RateLimited, codes: `RATE_LIMITS TEN_SECONDLY_ROLLING SECONDLY`, says: `secondly limit | ten_secondly_rolling limit`},
	{is: Unauthenticated, codes: `EXPIRED_AUTHENTICATION INVALID_AUTHENTICATION BAD_REFRESH_TOKEN`},
	{is: PermissionDenied, codes: `MISSING_SCOPES`, says: `granted all required scopes`},
	{is: Duplicate, codes: `CONTACT_EXISTS OBJECT_ALREADY_EXISTS`, says: `already has that value`},
	{is: InvalidInput, codes: `PROPERTY_DOESNT_EXIST INVALID_OPTION READ_ONLY_VALUE INVALID_EMAIL`, says: `property values were not valid`},
}}
