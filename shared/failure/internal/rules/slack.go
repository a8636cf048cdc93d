package rules

var slack = table{"slack", []rule{
	{is: RateLimited, codes: `ratelimited rate_limited`, says: `ratelimited`},
	{is: Unavailable, codes: `service_unavailable team_added_to_org org_login_required`},
	// Slack warns that part of the operation may have succeeded.
	{is: ServerError, codes: `fatal_error internal_error rollup_error`},
	{is: Timeout, codes: `request_timeout`},
	{is: Unauthenticated, codes: `invalid_auth not_authed token_revoked token_expired account_inactive invalid_token not_allowed_token_type`},
	{is: PermissionDenied, codes: `missing_scope no_permission not_in_channel restricted_action* ekm_access_denied action_prohibited
	posting_to_general_channel_denied cant_update_message cant_delete_message team_access_not_granted
	cant_delete_file user_is_restricted compliance_exports_prevent_deletion`},
	{is: NotFound, codes: `channel_not_found user_not_found users_not_found message_not_found thread_not_found no_service no_team
	no_active_hooks is_archived channel_is_archived file_comment_not_found no_reaction not_pinned`},
	{is: InvalidInput, codes: `invalid_blocks* invalid_arguments invalid_payload invalid_attachments msg_too_long no_text too_many_attachments expired_trigger_id
	invalid_channel invalid_ts_latest invalid_ts_oldest bad_timestamp no_item_specified`},
	{is: Duplicate, codes: `name_taken already_reacted already_in_channel already_pinned already_invited already_in_team`},
	{is: RuleViolated, codes: `edit_window_closed cant_invite_self already_archived not_archived cant_archive_general cant_kick_* cant_leave_general
	too_many_emoji too_many_reactions`},
	{is: QuotaExhausted, codes: `message_limit_exceeded`},
}}
