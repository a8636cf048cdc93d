package rules

var goNetwork = table{"go-network", []rule{
	{is: ConnectionFailed, stage: opening, says: `tls handshake timeout | proxyconnect | while waiting for connection | dial tcp: lookup`},
	{is: Misconfigured, stage: opening, says: `x509 | unsupported protocol scheme | server gave http response to https client | no host in request url
	first record does not look like a tls handshake | invalid header field`},
	{is: ConnectionLost, stage: broken, says: `read tcp | write tcp | server closed idle connection | http2: server sent goaway | stream error: stream id
	client connection lost | use of closed network connection | transport connection broken | transport is closing | RST_STREAM`},
	{is: ConnectionLost, stage: broken, unanswered: true, says: `eof`},
	{is: ConnectionFailed, stage: unsent, says: `dial tcp* | dial udp | dial unix | no such host | server misbehaving | error while dialing | remote error: tls`},
	{is: Timeout, stage: vague, says: `deadline exceeded | context canceled | context cancelled | request canceled`},
	{is: Redirected, stage: broken, says: `stopped after ... redirects`},
	{is: Unconfirmed, stage: vague, unanswered: true, says: `looking for beginning of value | cannot unmarshal | deserialization failed | panic`},
}}
