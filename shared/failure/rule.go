package failure

// Rule classifies the failures that meet all of its conditions.
type Rule struct {
	// Name is reported as the rule that decided.
	Name string `json:"name,omitempty"`
	// Status lists HTTP statuses, of which one must match.
	Status []int `json:"status,omitempty"`
	// ProviderCode is the provider's own code, in any letter case.
	ProviderCode string `json:"provider_code,omitempty"`
	// Match is a regular expression, sought in the error's text and the body.
	Match  string `json:"match,omitempty"`
	Family Family `json:"family"`
	Code   string `json:"code"`
}
