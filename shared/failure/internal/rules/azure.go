package rules

var azure = table{"azure-openai", []rule{
	{is: RateLimited, stage: decisive, says: `exceeded token rate limit | exceeded call rate limit | exceeded the ... rate limit ... pricing tier`},
	{is: Unavailable, codes: `NoCapacity ServerBusy`},
	{is: Filtered, codes: `content_filter ResponsibleAIPolicyViolation contentFilter`, says: `content management policy`},
	{is: NotFound, codes: `DeploymentNotFound`, says: `deployment for this resource does not exist`},
	{is: Unauthenticated, codes: `InvalidAuthenticationToken`, says: `invalid subscription key | missing subscription key | aadsts*`},
	{is: PermissionDenied, codes: `AuthenticationTypeDisabled`, says: `virtual network firewall rules | public access is disabled`},
	{is: QuotaExhausted, codes: `InsufficientQuota`},
	{is: QuotaExhausted, stage: general, says: `out of call volume quota`},
	{is: Misconfigured, codes: `OperationNotSupported`, says: `api version not supported`},
}}
