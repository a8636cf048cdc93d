package rules

// SQLite, SQL Server, MongoDB, Redis, Elasticsearch and connection pools.
var datastores = table{"datastores", []rule{
	{is: Contention, stage: unsent, says: `database is locked | SQLITE_BUSY | deadlock victim | WriteConflict | write conflict`},
	{is: Unavailable, stage: unsent, says: `connection pool timeout | new connection from the connection pool | QueuePool limit | pool timeout
	timeout acquiring a connection | obtaining a connection from the pool | connection is not available, request timed out | pool exhausted
	server selection timeout | server selection timed out | server selection error | can't reach database server | loading the dataset in memory`},
	{is: RateLimited, codes: `es_rejected_execution_exception circuit_breaking_exception`, says: `request rate is large`},
	{is: InvalidInput, codes: `mapper_parsing_exception document_parsing_exception WRONGTYPE`, says: `not null constraint failed`},
}}
