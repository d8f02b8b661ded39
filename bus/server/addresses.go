package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
)

const (
	serviceName     = "refit-bus"
	servicePortName = "nats"
	defaultListen   = ":4222"
)

func parseListen(listen string) (netip.AddrPort, error) {
	full := cmp.Or(listen, defaultListen)
	if strings.HasPrefix(full, ":") {
		full = "0.0.0.0" + full
	}
	address, err := netip.ParseAddrPort(full)
	if err != nil {
		return address, fmt.Errorf("cannot listen on %q: want a port with an optional IP address, such as :4222 or 127.0.0.1:4222", listen)
	}
	return address, nil
}

// fixedAddresses returns what to advertise, or nothing if it must be discovered.
func fixedAddresses(listen netip.AddrPort, advertise []string) ([]netip.AddrPort, error) {
	if len(advertise) == 0 {
		if listen.Addr().IsUnspecified() {
			return nil, nil
		}
		return []netip.AddrPort{listen}, nil
	}
	return dialable(advertise)
}

var bareIPv6 = regexp.MustCompile(`^([0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*):([0-9]+)$`)

func dialable(advertise []string) ([]netip.AddrPort, error) {
	if len(advertise) == 0 {
		return nil, nil
	}
	var list []string
	for _, entry := range advertise {
		// A manifest joins the host's IP to a port without knowing its family.
		list = append(list, bareIPv6.ReplaceAllString(entry, "[$1]:$2"))
	}
	addresses, err := bus.ParseAddresses(strings.Join(list, ","))
	if err != nil {
		return nil, fmt.Errorf("cannot advertise the bus: %w", err)
	}
	for _, address := range addresses {
		if address.Addr().IsUnspecified() {
			return nil, fmt.Errorf("cannot advertise the bus: %s is not an address that clients can dial", address)
		}
	}
	return addresses, nil
}

// findAddresses lists where clients can reach the bus, the most lasting first.
func (s *syncer) findAddresses(ctx context.Context) ([]netip.AddrPort, error) {
	addresses := slices.Clone(s.fixed)
	if len(addresses) == 0 {
		service, err := s.trust.kube.CoreV1().Services(s.trust.namespace).Get(ctx, serviceName, metav1.GetOptions{})
		if err == nil {
			addresses = serviceAddresses(service)
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("cannot read Service %s: %w", serviceName, err)
		}
		interfaces, err := net.InterfaceAddrs()
		if err != nil {
			return nil, fmt.Errorf("cannot list the pod's addresses: %w", err)
		}
		addresses = append(addresses, podAddresses(interfaces)...)
	}
	if addresses = append(addresses, s.also...); len(addresses) == 0 {
		return nil, errors.New("cannot find an address to advertise: the pod has no IP, and Service " + serviceName + " has no ClusterIP with a port named " + servicePortName)
	}
	for i, address := range addresses {
		if address.Port() == 0 {
			addresses[i] = netip.AddrPortFrom(address.Addr(), s.port)
		}
	}
	return addresses, nil
}

func serviceAddresses(service *corev1.Service) []netip.AddrPort {
	ip, err := netip.ParseAddr(service.Spec.ClusterIP)
	i := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Name == servicePortName })
	if err != nil || i < 0 {
		return nil
	}
	return []netip.AddrPort{netip.AddrPortFrom(ip, uint16(service.Spec.Ports[i].Port))}
}

// podAddresses picks the first routable address of each family, with port 0.
func podAddresses(interfaces []net.Addr) []netip.AddrPort {
	var addresses []netip.AddrPort
	for _, candidate := range interfaces {
		prefix, err := netip.ParsePrefix(candidate.String())
		ip := prefix.Addr()
		sameFamily := func(a netip.AddrPort) bool { return a.Addr().Is4() == ip.Is4() }
		if err == nil && ip.IsGlobalUnicast() && !slices.ContainsFunc(addresses, sameFamily) {
			addresses = append(addresses, netip.AddrPortFrom(ip, 0))
		}
	}
	return addresses
}
