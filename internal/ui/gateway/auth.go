package gateway

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/store"
)

// Auth returns nil for a request that may be served.
type Auth func(*http.Request) error

// minToken keeps a placeholder from guarding a public URL.
const minToken = 16

// Configured returns the authentication that the deployment's settings ask for.
func Configured(env *store.Env) Auth {
	if g := env.Config.Gateway; g != nil && g.Auth == config.GatewayToken {
		return bearer(func(ctx context.Context) (string, error) { return Token(ctx, env) })
	}
	return iam
}

// Token reads the bearer token from the secret that the settings name.
func Token(ctx context.Context, env *store.Env) (string, error) {
	references := env.Config.Gateway.SecretReferences()
	if len(references) != 1 {
		return "", fmt.Errorf("gateway.token names %d secrets, and must name one", len(references))
	}
	token, err := env.Secrets.Secret(ctx, references[0])
	if token = strings.TrimSpace(token); err == nil && len(token) < minToken {
		return "", fmt.Errorf("the gateway's token in %s %w", references[0], ErrShortToken)
	}
	return token, err
}

// ErrShortToken is wrapped by Token.
var ErrShortToken = fmt.Errorf("must have at least %d characters", minToken)

// Bearer lets in the requests that carry the token.
func Bearer(token string) Auth {
	return bearer(func(context.Context) (string, error) { return token, nil })
}

func bearer(token func(context.Context) (string, error)) Auth {
	return func(r *http.Request) error {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if given = strings.TrimSpace(given); !strings.EqualFold(scheme, "Bearer") || given == "" {
			return problemf(http.StatusUnauthorized, "unauthenticated", "send the header `Authorization: Bearer TOKEN`")
		}
		want, err := token(r.Context())
		if err != nil {
			return err
		}
		// Digests of equal length are compared, so that the time taken does not reveal the token's length.
		givenSum, wantSum := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(want))
		if subtle.ConstantTimeCompare(givenSum[:], wantSum[:]) != 1 {
			return problemf(http.StatusUnauthorized, "unauthenticated", "the token is not the gateway's")
		}
		return nil
	}
}

type signedKey struct{}

// Signed marks a request whose signature Lambda has checked, with the signer's ARN. The mark is in the context,
// where a caller cannot set it.
func Signed(ctx context.Context, by string) context.Context {
	return context.WithValue(ctx, signedKey{}, by)
}

// callerOf names who made a request. All who have the token share one name.
func callerOf(ctx context.Context) string {
	if signer, signed := ctx.Value(signedKey{}).(string); signed {
		return signer
	}
	return actor
}

// iam leaves the check to Lambda, and fails closed if the URL was opened to all by mistake.
func iam(r *http.Request) error {
	if r.Context().Value(signedKey{}) == nil {
		return problemf(http.StatusForbidden, "unauthenticated", "sign the request with AWS Signature Version 4")
	}
	return nil
}
