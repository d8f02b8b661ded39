package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/refit-operator/refit/test/lab"
)

// A kept cluster's update repository lives in the demo's process, so
// publish-release reaches it through a socket.

const publishCommand = "publish-release"

// The repository panics at a version that it cannot parse.
var releaseVersion = regexp.MustCompile(`^(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8})){2}$`)

// serveReleases calls publish for each release that is sent to the socket, until stop.
func serveReleases(socket string, publish func(version string, bad bool)) (stop func(), err error) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for %s: %w", publishCommand, err)
	}
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		version := r.FormValue("version")
		if !releaseVersion.MatchString(version) {
			http.Error(w, fmt.Sprintf("%q is not a version; write one like 1.22.0", version), http.StatusBadRequest)
			return
		}
		publish(version, r.FormValue("bad") == "true")
	})}
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }, nil
}

func offerRelease(l *lab.Lab, version string, bad bool) {
	if bad {
		crashShopOn(l, version)
	}
	l.Repository.Publish(version)
}

// publishRelease is the command. Its first argument, the socket, comes from the script that runs it.
func publishRelease(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet(publishCommand, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	bad := flags.Bool("bad", false, "")
	if len(args) == 0 || flags.Parse(args[1:]) != nil || flags.NArg() != 1 {
		return errors.New("give one version, after --bad if the shop's pods are to crash on it")
	}
	version := flags.Arg(0)
	query := url.Values{"version": {version}, "bad": {strconv.FormatBool(*bad)}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", args[0])
		},
	}}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("the demo does not answer; it takes releases once its own scenario has ended: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal, err := io.ReadAll(response.Body)
		return errors.Join(errors.New(strings.TrimSpace(string(refusal))), err)
	}
	message := "The hosts' repository now offers " + version + "."
	if *bad {
		message += " The shop's pods crash on it."
	}
	_, err = fmt.Fprintln(out, message)
	return err
}
