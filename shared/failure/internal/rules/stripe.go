package rules

var stripe = table{"stripe", []rule{
	{is: RateLimited, codes: `rate_limit`},
	{is: Contention, stage: unsent, codes: `lock_timeout`, says: `object cannot be accessed right now`},
	{is: Declined, codes: `card_error CardError StripeCardError card_declined card_decline_rate_limit_exceeded expired_card incorrect_cvc
	incorrect_number incorrect_zip incorrect_address invalid_cvc invalid_expiry_month invalid_expiry_year insufficient_funds
	balance_insufficient authentication_required bank_account_declined bank_account_unusable account_closed debit_not_authorized
	do_not_honor generic_decline payment_intent_authentication_failure payment_intent_payment_attempt_failed
	payment_method_provider_decline payment_method_customer_decline setup_intent_authentication_failure`,
		says: `your card | your card's`},
	{is: RuleViolated, codes: `amount_too_small amount_too_large charge_already_captured charge_already_refunded charge_disputed
	charge_expired_for_capture charge_not_refundable charge_exceeds_source_limit capture_charge_authorization_expired
	refund_disputed_payment coupon_expired customer_max_* invoice_not_editable invoice_no_* invoice_upcoming_none
	payment_intent_unexpected_state payment_method_unexpected_state setup_intent_unexpected_state intent_invalid_state
	out_of_inventory product_inactive payouts_limit_exceeded instant_payouts_limit_exceeded bank_account_unverified`,
		says: `amount must be at least | amount must be no more than | amount must convert to at least | greater than unrefunded amount
	greater than charge amount | has been charged back | because it has a status of | canceled subscription
	because it has already | can only be ... draft | invoice is already | has no attached payment source`},
	{is: Duplicate, codes: `resource_already_exists bank_account_exists`},
	{is: NotFound, codes: `resource_missing`, says: `no such customer | no such charge | no such price | no such payment* | no such subscription`},
	{is: Unauthenticated, codes: `api_key_expired platform_api_key_expired secret_key_required`},
	{is: Misconfigured, codes: `livemode_mismatch testmode_charges_only account_invalid platform_account_required`},
	{is: InvalidInput, codes: `parameter_invalid_* parameter_missing parameter_unknown parameters_exclusive email_invalid url_invalid`,
		says: `missing required param | received unknown parameter*`},
	{is: InvalidInput, stage: generic, codes: `InvalidRequestError StripeInvalidRequestError`},
}}
