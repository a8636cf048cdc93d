package rules

var pythonNetwork = table{"python-network", []rule{
	{is: Misconfigured, stage: opening, says: `CERTIFICATE_VERIFY_FAILED | MissingSchema | InvalidSchema | UnsupportedProtocol | WRONG_VERSION_NUMBER`},
	{is: ConnectionFailed, stage: opening, says: `handshake operation timed out | unable to connect to proxy | cannot connect to proxy | cannot connect to host`},
	{is: ConnectionLost, stage: broken, says: `RemoteDisconnected | remote end closed connection | connection aborted | IncompleteRead | ChunkedEncodingError
	RemoteProtocolError | server disconnected | httpx.ReadError | httpx.WriteError | httpcore.ReadError | peer closed connection
	response ended prematurely | ClientPayloadError | connection was closed before we received`},
	{is: ConnectionFailed, stage: unsent, says: `NewConnectionError | failed to establish a new connection | NameResolutionError | gaierror
	ConnectError | all connection attempts failed | could not connect to the endpoint | connect call failed`},
	{is: Unconfirmed, stage: decisive, unanswered: true, says: `unexpected keyword argument | object has no attribute`},
	{is: Unconfirmed, stage: vague, unanswered: true, says: `JSONDecodeError | expecting value: line | KeyError | AttributeError`},
}}
