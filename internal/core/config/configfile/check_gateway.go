package configfile

import (
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/core/config"
)

var gatewayAuths = []string{string(config.GatewayIAM), string(config.GatewayToken)}

// checkGateway fills in and checks the gateway, and what workflows expect of it. It never prints the token.
func (r *reader) checkGateway(k key, c *config.Config) {
	for _, name := range c.Names() {
		w, at := c.Workflows[name], top.at("workflows").at(name)
		if w.HTTP == nil || !strings.EqualFold(string(w.HTTP.Evidence.By), string(config.ProofReport)) {
			continue
		}
		r.require(c.Gateway != nil, at.at("http").at("evidence"), "waits for a report, which only the gateway can take: add `gateway:` at the top level")
		if w.HTTP.Lookup == nil {
			// Without a lookup URL there is nothing to ask again, so the dossier goes to its owner after the
			// first wait.
			orDefault(r, at.at("lookups"), &w.Lookups, 1)
		}
	}
	g := c.Gateway
	if g == nil {
		return
	}
	usual := config.GatewayIAM
	if r.given(k.at("token")) {
		usual = config.GatewayToken
		r.require(g.Token != "" && config.SecretReference.FindString(g.Token) == g.Token, k.at("token"),
			"must name a secret and not hold one: use %s", config.SecretForms)
	}
	orDefault(r, k.at("auth"), &g.Auth, usual)
	g.Auth = config.GatewayAuth(strings.ToLower(string(g.Auth)))
	r.require(slices.Contains(gatewayAuths, string(g.Auth)), k.at("auth"), "must be iam or token: the gateway is always authenticated")
	r.require(g.Auth != config.GatewayToken || g.Token != "", k.at("token"), "is required with `auth: token`: use %s", config.SecretForms)
	r.require(g.Auth != config.GatewayIAM || g.Token == "", k.at("token"), "is not used with `auth: iam`: remove one of them")
	positive(r, k.at("concurrency"), g.Concurrency)
	r.checkOpened(k.at("signals"), g.Signals, c)
	r.checkOpened(k.at("results"), g.Results, c)
}

// checkOpened checks the workflows that a route of the gateway is opened to.
func (r *reader) checkOpened(k key, names []string, c *config.Config) {
	for _, name := range names {
		w := c.Workflows[name]
		r.require(w != nil, k, "names no workflow %q: %s", name, config.Suggest(name, c.Names()))
		r.require(w == nil || w.Adopt == nil, k, "cannot name %s, which is adopted: Reprise sees only its failures", name)
	}
}
