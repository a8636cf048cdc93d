package rules

var lambda = table{"lambda", []rule{
	{is: Timeout, stage: broken, says: `task timed out after | Sandbox.Timedout | States.Timeout | States.HeartbeatTimeout`},
	{is: Misconfigured, stage: opening, says: `Runtime.ImportModuleError | Runtime.HandlerNotFound | Runtime.UserCodeSyntaxError
	Runtime.InvalidEntrypoint | Runtime.MalformedHandlerName | unable to import module`},
	{is: ServerError, stage: broken, says: `Runtime.ExitError | runtime exited | Runtime.OutOfMemory | signal: killed | Lambda.Unknown
	process exited before completing request`},
	{is: Unconfirmed, stage: broken, says: `Function.ResponseSizeTooLarge | response payload size exceeded | Runtime.MarshalError
	malformed lambda proxy response | States.DataLimitExceeded | failed to post handler success response`},
}}
