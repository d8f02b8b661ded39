package planner

import (
	"fmt"
	"hash/fnv"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// maxSpelledOut is how many nodes' requests the ledger holds as text.
const maxSpelledOut = 500

// digestMark begins a request that is known only by its digest.
const digestMark = "\x00"

// HandledRequests is the last retry and reboot request that was acted on for each node. No request
// may be forgotten, or it would run again, so the ledger stores a long record as digests.
type HandledRequests struct {
	byUID    map[types.UID]v1.NodeRequests
	byDigest map[string]v1.NodeRequests
}

// ReadHandledRequests indexes a ledger's record.
func ReadHandledRequests(ledger *v1.UpdateLedgerSpec) HandledRequests {
	r := HandledRequests{map[types.UID]v1.NodeRequests{}, map[string]v1.NodeRequests{}}
	for _, requests := range ledger.Requests {
		r.byUID[requests.NodeUID] = requests
	}
	for _, entry := range ledger.RequestDigests {
		node, requests, _ := strings.Cut(entry, ".")
		retry, reboot, _ := strings.Cut(requests, ".")
		r.byDigest[node] = v1.NodeRequests{Retry: marked(retry), Reboot: marked(reboot)}
	}
	return r
}

// Of returns a node's last handled requests. Compare them with RequestPending.
func (r HandledRequests) Of(node types.UID) v1.NodeRequests {
	requests, found := r.byUID[node]
	if !found && len(r.byDigest) > 0 {
		requests = r.byDigest[digest(string(node), 16)]
		requests.NodeUID = node
	}
	return requests
}

// RequestPending reports whether a request is one that has not been handled.
func RequestPending(request, last v1.Token) bool {
	return request != "" && request != last && (!isDigest(last) || digestOf(request) != digestOf(last))
}

// writeHandledRequests stores the record, which lists only nodes that have had a request.
func writeHandledRequests(ledger *v1.UpdateLedgerSpec, all []v1.NodeRequests) {
	for _, requests := range all {
		if len(all) <= maxSpelledOut && !isDigest(requests.Retry) && !isDigest(requests.Reboot) {
			ledger.Requests = append(ledger.Requests, requests)
		} else {
			ledger.RequestDigests = append(ledger.RequestDigests, digest(string(requests.NodeUID), 16)+"."+digestOf(requests.Retry)+"."+digestOf(requests.Reboot))
		}
	}
}

func isDigest(request v1.Token) bool { return strings.HasPrefix(string(request), digestMark) }

func marked(digest string) v1.Token {
	if digest == "" {
		return ""
	}
	return v1.Token(digestMark + digest)
}

func digestOf(request v1.Token) string {
	if request == "" || isDigest(request) {
		return strings.TrimPrefix(string(request), digestMark)
	}
	return digest(string(request), 8)
}

// digest keeps the last digits, which FNV mixes with the last letters.
func digest(text string, digits int) string {
	sum := fnv.New64a()
	_, _ = io.WriteString(sum, text)
	return fmt.Sprintf("%016x", sum.Sum64())[16-digits:]
}
