// Package principal tells whether two of the names in a history may be one person.
package principal

import "strings"

// identity is what an IAM or STS ARN says of who is behind it.
type identity struct {
	// role is the account and name of an assumed role, or empty.
	role string
	// name is a user's name, or a role session's.
	name string
}

func parse(arn string) identity {
	parts := strings.SplitN(arn, ":", 6)
	if len(parts) < 6 || parts[0] != "arn" || !strings.Contains(parts[5], "/") {
		return identity{name: arn}
	}
	path := strings.Split(parts[5], "/")
	id := identity{name: path[len(path)-1]}
	if path[0] == "assumed-role" {
		id.role = parts[4] + "/" + path[1]
	}
	return id
}

// personal reports whether a session is named after a person, as identity providers name them.
// SDKs make up a new name for each session, which therefore tells nobody apart.
func (i identity) personal() bool {
	return strings.Contains(i.role, "/AWSReservedSSO_") || strings.Contains(i.name, "@")
}

// Same errs towards yes: equal names are one person whatever the role or account, and so are two
// sessions of one role, unless both are named after people.
func Same(a, b string) bool {
	x, y := parse(a), parse(b)
	return strings.EqualFold(x.name, y.name) || x.role != "" && x.role == y.role && (!x.personal() || !y.personal())
}
