package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// credential matches every token that the API server issues, a header that
// carries one, and a URL with a password.
var credential = regexp.MustCompile(`eyJ[\w-]{8,}\.eyJ|(Bearer|Basic) [\w+/=.-]{20,}|://[^/\s:@"]+:[^/\s@"]+@`)

// Leaks names each log, status and Event that holds a credential.
func (l *Lab) Leaks() error {
	var leaks []error
	search := func(where string, text []byte, err error) {
		if at := credential.FindIndex(text); at != nil {
			err = fmt.Errorf("a credential is in %s, after %q", where, text[max(0, at[0]-80):at[0]])
		}
		leaks = append(leaks, err)
	}
	logs, err := os.ReadDir(l.LogDir())
	leaks = append(leaks, err)
	for _, log := range logs {
		text, err := os.ReadFile(l.path("logs", log.Name()))
		search(log.Name(), text, err)
	}
	text, err := json.Marshal(l.Ledger())
	search("the ledger", text, err)
	for _, host := range l.Hosts() {
		text, err := json.Marshal(l.Status(host.Name))
		search("the status of "+host.Name, text, err)
	}
	policies, _ := l.refit.Refit().V1().UpdatePolicies().Lister().List(labels.Everything())
	for _, policy := range policies {
		text, err := json.Marshal(policy.Status)
		search("the status of policy "+policy.Name, text, err)
	}
	events, err := l.Kube.CoreV1().Events(metav1.NamespaceDefault).List(l.ctx, metav1.ListOptions{})
	if err != nil {
		return errors.Join(append(leaks, fmt.Errorf("cannot search the Events: %w", err))...)
	}
	for _, event := range events.Items {
		search("Event "+event.Name, []byte(event.Message), nil)
	}
	return errors.Join(leaks...)
}

// RotateToken replaces the bus token of each replica, as a kubelet does before it expires.
func (s *Service) RotateToken() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.replicas {
		s.lab.check(s.lab.writeBusToken(s.lab.path("services", fmt.Sprintf("%s-%d", s.name, i+1), "token"), s.name.Account(), nil))
	}
}
