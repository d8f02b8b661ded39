package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/refit-operator/refit/bus"
)

// accounts keep agents and viewers apart from the streams. NATS answers to any reply subject that a
// client names, whatever its permissions, so nothing that they send may reach JetStream unchecked.
// What they may read is imported. What they send passes through the relay or the viewer filter.
type accounts struct {
	services, agents, viewers *natsserver.Account
}

func createAccounts(server *natsserver.Server) (accounts, error) {
	agents, agentsErr := server.RegisterAccount("agents")
	viewers, viewersErr := server.RegisterAccount("viewers")
	if err := errors.Join(agentsErr, viewersErr); err != nil {
		return accounts{}, fmt.Errorf("cannot create the bus's accounts: %w", err)
	}
	services := server.GlobalAccount()
	share := func(subject string, with *natsserver.Account) error {
		return errors.Join(
			services.AddStreamExport(subject, []*natsserver.Account{with}),
			with.AddStreamImport(services, subject, ""))
	}
	if err := errors.Join(
		share(bus.KindCommand.Wildcard(), agents),
		share(bus.Prefix+".>", viewers),
		share(bus.RoleViewer.InboxPrefix()+".>", viewers),
		services.AddServiceExportWithResponse(jetStreamPrefix+">", natsserver.Streamed, []*natsserver.Account{viewers}),
		viewers.AddServiceImport(services, vettedPrefix+">", jetStreamPrefix+">"),
	); err != nil {
		return accounts{}, fmt.Errorf("cannot link the bus's accounts: %w", err)
	}
	return accounts{services: services, agents: agents, viewers: viewers}, nil
}

func (a accounts) of(role bus.Role) *natsserver.Account {
	switch role {
	case bus.RoleAgent:
		return a.agents
	case bus.RoleViewer:
		return a.viewers
	default:
		return a.services
	}
}

// authenticator authenticates every connection to the embedded server.
type authenticator struct {
	ctx        context.Context
	tokenCheck *tokenCheck
	// secret admits the bus's own connections, which never leave the process.
	secret string
	// ready is closed once the streams exist, and accounts and connectionLimit are set.
	ready           chan struct{}
	connectionLimit *connectionLimit
	accounts        accounts
}

func newAuthenticator(ctx context.Context, tokenCheck *tokenCheck) *authenticator {
	return &authenticator{ctx: ctx, tokenCheck: tokenCheck, secret: rand.Text(), ready: make(chan struct{})}
}

// connectInProcess opens an unrestricted connection to the role's account.
func (a *authenticator) connectInProcess(server *natsserver.Server, role bus.Role) (*nats.Conn, error) {
	conn, err := nats.Connect("", nats.InProcessServer(server), nats.UserInfo(string(role), a.secret),
		nats.Name("refit-bus"), nats.CustomInboxPrefix(ownInboxPrefix), nats.Timeout(startTimeout),
		nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			server.Warnf("The bus's own connection has a problem: %v", err)
		}))
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the embedded server: %w", err)
	}
	return conn, nil
}

// Check implements natsserver.Authentication.
func (a *authenticator) Check(client natsserver.ClientAuthentication) bool {
	options, remote := client.GetOpts(), client.RemoteAddress()
	if remote != nil && remote.Network() == "pipe" && options.Password == a.secret {
		client.RegisterUser(&natsserver.User{Account: a.accounts.of(bus.Role(options.Username))})
		return true
	}
	select {
	case <-a.ready:
	case <-a.ctx.Done():
		return false
	}
	identity, refusal := a.tokenCheck.check(a.ctx, options.Token, fmt.Sprint(remote))
	if refusal != nil {
		return false
	}
	if identity.Role == bus.RoleAgent {
		a.connectionLimit.add(identity.Node, connection{id: client.GetID()})
	}
	permissions := identity.Permissions()
	client.RegisterUser(&natsserver.User{
		Account:            a.accounts.of(identity.Role),
		ConnectionDeadline: identity.Expires,
		Permissions: &natsserver.Permissions{
			Publish:   &natsserver.SubjectPermission{Allow: permissions.Publish},
			Subscribe: &natsserver.SubjectPermission{Allow: permissions.Subscribe},
		},
	})
	return true
}
