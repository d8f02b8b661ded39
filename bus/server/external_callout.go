package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/jwt/v2"
	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/bus/server/access"
)

const (
	// calloutWorkers is well above the number of tokens that can be under review at once.
	calloutWorkers = 64
	// calloutTimeout is when the server first pings a client, which ends its
	// login. Answering older requests would only make the newer ones late too.
	calloutTimeout = 2 * time.Second
)

// externalAccount names the role's account in deploy/nats/refit.conf.
func externalAccount(role bus.Role) string {
	switch role {
	case bus.RoleAgent:
		return "REFIT_AGENTS"
	case bus.RoleViewer:
		return "REFIT_VIEWERS"
	default:
		return "REFIT"
	}
}

// callout authenticates every client of an external cluster.
type callout struct {
	keys            externalKeys
	tokenCheck      *tokenCheck
	connectionLimit *connectionLimit
	log             *slog.Logger
	logged          rate.Sometimes
}

type login struct {
	request *nats.Msg
	came    time.Time
}

// start answers until ctx ends.
func (c *callout) start(ctx context.Context, conn *nats.Conn, running *sync.WaitGroup) error {
	c.logged.Interval = 10 * time.Minute
	waiting := make(chan login, trackedNodes)
	for range calloutWorkers {
		running.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case next := <-waiting:
					c.handle(ctx, next)
				}
			}
		})
	}
	if _, err := conn.QueueSubscribe(natsserver.AuthCalloutSubject, replicasQueue, func(request *nats.Msg) {
		select {
		case waiting <- login{request, time.Now()}:
		default: // The client tries again.
		}
	}); err != nil {
		return fmt.Errorf("cannot answer the auth callout: %w", err)
	}
	return conn.Flush()
}

func (c *callout) handle(ctx context.Context, login login) {
	if time.Since(login.came) > calloutTimeout {
		return
	}
	answer, err := c.answer(ctx, login.request)
	if err == nil {
		err = login.request.Respond(answer)
	}
	if err != nil {
		c.logged.Do(func() { c.log.Warn("Cannot answer the auth callout", "error", err) })
	}
}

func (c *callout) answer(ctx context.Context, msg *nats.Msg) ([]byte, error) {
	serverKey := msg.Header.Get(natsserver.AuthRequestXKeyHeader)
	plain, err := c.keys.xkey.Open(msg.Data, serverKey)
	if err != nil {
		return nil, errors.New("the servers' auth_callout.xkey is not the public key of xkey.nk")
	}
	request, err := jwt.DecodeAuthorizationRequestClaims(string(plain))
	if err != nil || request.UserNkey == "" {
		return nil, errors.New("the request is not one of a NATS server")
	}
	if issuer, _ := c.keys.issuer.PublicKey(); request.Subject != issuer {
		return nil, errors.New("the servers' auth_callout.issuer is not the public key of issuer.nk")
	}
	response := jwt.NewAuthorizationResponseClaims(request.UserNkey)
	response.Audience = request.Server.ID
	identity, refusal := c.tokenCheck.check(ctx, request.ConnectOptions.Token, request.ClientInformation.Host)
	if refusal != nil {
		response.Error = "Refit refuses the token: " + string(refusal.Cause)
	} else if response.Jwt, err = userClaims(request.UserNkey, identity).Encode(c.keys.issuer); err != nil {
		return nil, err
	}
	if identity.Role == bus.RoleAgent {
		c.connectionLimit.add(identity.Node, connection{request.Server.ID, request.ClientInformation.ID})
	}
	signed, err := response.Encode(c.keys.issuer)
	if err != nil {
		return nil, err
	}
	return c.keys.xkey.Seal([]byte(signed), serverKey)
}

func userClaims(key string, identity access.Identity) *jwt.UserClaims {
	user, permissions := jwt.NewUserClaims(key), identity.Permissions()
	user.Name, user.Audience, user.Expires = userName(identity.Role, identity.Node), externalAccount(identity.Role), identity.Expires.Unix()
	user.Pub.Allow, user.Sub.Allow = permissions.Publish, permissions.Subscribe
	user.NatsLimits.Payload, user.Subs = bus.MaxPayload, maxSubscriptions
	return user
}

// userName is how the servers list a client.
func userName(role bus.Role, node bus.Node) string {
	if role == bus.RoleAgent {
		return string(role) + "." + node.UID + "." + node.Name
	}
	return string(role)
}
