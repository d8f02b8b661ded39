package controlplane

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Request is one entry of the audit log. The administrator's are there only
// if they write a Node.
type Request struct {
	// User is empty if the API server did not accept the credentials.
	User                        string
	Verb, Resource, Subresource string
	Namespace, Name, URI        string
	Code                        int
	Received, Answered          time.Time
	DryRun                      bool
	// UID is the precondition of an eviction or a deletion.
	UID types.UID
	// NodeVersion is the resourceVersion that a write to a Node returned.
	NodeVersion string
}

// Account is the name of the ServiceAccount that asked, if it is in the namespace.
func (r Request) Account(namespace string) string {
	if account, ok := strings.CutPrefix(r.User, "system:serviceaccount:"+namespace+":"); ok {
		return account
	}
	return ""
}

type auditEntry struct {
	AuditID, Verb, RequestURI string
	User                      struct{ Username string }
	ObjectRef                 struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus            struct{ Code int }
	RequestObject             json.RawMessage
	ResponseObject            struct {
		Metadata struct{ ResourceVersion string }
	}
	RequestReceivedTimestamp, StageTimestamp time.Time
}

func (e auditEntry) request() Request {
	r := Request{
		User: e.User.Username, Verb: e.Verb, Resource: e.ObjectRef.Resource, Subresource: e.ObjectRef.Subresource,
		Namespace: e.ObjectRef.Namespace, Name: e.ObjectRef.Name, URI: e.RequestURI, Code: e.ResponseStatus.Code,
		Received: e.RequestReceivedTimestamp, Answered: e.StageTimestamp, NodeVersion: e.ResponseObject.Metadata.ResourceVersion,
	}
	if uri, err := url.Parse(e.RequestURI); err == nil {
		r.DryRun = uri.Query().Has("dryRun")
	}
	// An Eviction wraps the options that a deletion sends bare.
	options := &metav1.DeleteOptions{}
	eviction := struct{ DeleteOptions *metav1.DeleteOptions }{options}
	if e.ObjectRef.Resource == "pods" && json.Unmarshal(e.RequestObject, options) == nil && json.Unmarshal(e.RequestObject, &eviction) == nil {
		r.DryRun = r.DryRun || len(options.DryRun) > 0
		if p := options.Preconditions; p != nil && p.UID != nil {
			r.UID = *p.UID
		}
	}
	return r
}

// Audit reads the audit log from the moment that it was opened.
type Audit struct {
	plane  *ControlPlane
	opened time.Time

	mu       sync.Mutex
	offset   int64
	seen     map[string]bool
	marks    map[string]bool
	requests []Request
}

// OpenAudit starts reading at the log's present end.
func (c *ControlPlane) OpenAudit() (*Audit, error) {
	a := &Audit{plane: c, opened: time.Now(), seen: map[string]bool{}, marks: map[string]bool{}}
	info, err := os.Stat(c.path("audit.log"))
	if err != nil {
		return nil, fmt.Errorf("cannot open the audit log: %w", err)
	}
	a.offset = info.Size()
	return a, nil
}

// Requests returns what has been logged so far, without asking the API server.
func (a *Audit) Requests() ([]Request, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	err := a.read()
	return slices.Clone(a.requests), err
}

const markPrefix = "/version?mark="

// Flush waits until a request of its own is in the log. An entry is written
// after its answer is sent, so a reader could otherwise miss the last ones.
func (a *Audit) Flush(ctx context.Context) error {
	mark := rand.Text()
	if err := a.plane.Kube.Discovery().RESTClient().Get().RequestURI(markPrefix + mark).Do(ctx).Error(); err != nil {
		return fmt.Errorf("cannot mark the audit log: %w", err)
	}
	return wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		a.mu.Lock()
		defer a.mu.Unlock()
		err := a.read()
		return a.marks[markPrefix+mark], err
	})
}

func (a *Audit) read() error {
	file, err := os.Open(a.plane.path("audit.log"))
	if err != nil {
		return fmt.Errorf("cannot read the audit log: %w", err)
	}
	defer func() { _ = file.Close() }()
	reader := bufio.NewReader(io.NewSectionReader(file, a.offset, 1<<62))
	for {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		var entry auditEntry
		if err == nil {
			err = json.Unmarshal(line, &entry)
		}
		if err != nil {
			return fmt.Errorf("cannot read the audit log: %w", err)
		}
		a.offset += int64(len(line))
		switch {
		case strings.HasPrefix(entry.RequestURI, markPrefix):
			a.marks[entry.RequestURI] = true
		// A watch is logged when it starts, and again when it ends.
		case !a.seen[entry.AuditID] && entry.RequestReceivedTimestamp.After(a.opened):
			a.seen[entry.AuditID] = true
			a.requests = append(a.requests, entry.request())
		}
	}
}
