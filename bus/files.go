package bus

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// identity is who a token says its bearer is. Only the bus verifies that.
type identity struct {
	account string
	node    Node
}

// readToken never quotes the file in an error, since it holds a secret.
func readToken(path string, role Role) (string, identity, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", identity{}, fmt.Errorf("cannot read the token: %w", err)
	}
	token := strings.TrimSpace(string(data))
	var claims struct {
		Subject    string `json:"sub"`
		Kubernetes struct {
			Node Node `json:"node"`
		} `json:"kubernetes.io"`
	}
	unparsable := fmt.Errorf("cannot read the token: %s does not hold a ServiceAccount token", path)
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return "", identity{}, unparsable
	}
	body, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(body, &claims) != nil {
		return "", identity{}, unparsable
	}
	who := identity{account: claims.Subject}
	if role == RoleAgent {
		who.node = claims.Kubernetes.Node
		if who.node.Validate() != nil {
			return "", identity{}, fmt.Errorf("cannot use the token: %s names no node; an agent's token must be bound to a pod on an existing Node, on Kubernetes 1.30 or later", path)
		}
	}
	return token, who, nil
}

func readRoots(dir string) (*x509.CertPool, error) {
	path := filepath.Join(dir, CAFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the bus's CA: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("cannot read the bus's CA: %s holds no certificate", path)
	}
	return roots, nil
}

// readServerName returns nothing for the embedded server.
func readServerName(dir string) (string, error) {
	data, err := os.ReadFile(filepath.Join(dir, ServerNameFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("cannot read the bus's server name: %w", err)
	}
	return strings.TrimSpace(string(data)), nil
}

func readAddresses(dir string) ([]netip.AddrPort, error) {
	path := filepath.Join(dir, AddressesFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the bus's addresses: %w", err)
	}
	addresses, err := ParseAddresses(string(data))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return addresses, nil
}

// ParseAddresses reads IP:port pairs separated by commas, spaces or line ends.
// A # starts a comment. Host names are refused, as clients must not need DNS.
func ParseAddresses(text string) ([]netip.AddrPort, error) {
	var addresses []netip.AddrPort
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		for field := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			address, err := netip.ParseAddrPort(field)
			if err != nil {
				return nil, fmt.Errorf("%q is not an IP address and port, such as 10.0.0.1:4222 or [fd00::1]:4222", CleanText(field, maxName))
			}
			addresses = append(addresses, address)
		}
	}
	if len(addresses) == 0 {
		return nil, errors.New("no address is listed")
	}
	return addresses, nil
}
