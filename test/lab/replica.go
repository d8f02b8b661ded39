package lab

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/test/lab/process"
)

// Replica is one process of a service.
type Replica struct {
	*process.Process
	pod types.UID
}

// Get fetches a path from the replica's metrics address, and fails unless the answer is 200.
func (r *Replica) Get(path string) (string, error) {
	var address string
	for line := range strings.Lines(r.Output()) {
		var entry struct{ Msg, Address string }
		if json.Unmarshal([]byte(line), &entry) == nil && strings.EqualFold(entry.Msg, "serving metrics") {
			address = entry.Address
			break
		}
	}
	if address == "" {
		return "", fmt.Errorf("cannot get %s: the process has logged no metrics address", path)
	}
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get("http://" + address + path)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("cannot get %s: %s: %s", path, response.Status, body)
	}
	return string(body), err
}

// Ready is true if /readyz says so.
func (r *Replica) Ready() bool {
	_, err := r.Get("/readyz")
	return err == nil
}

// Metric adds up the samples of a metric that have all the labels, each
// written as in the exposition: kind="state". It fails if there is none.
func (r *Replica) Metric(name string, labels ...string) (sum float64, err error) {
	page, err := r.Get("/metrics")
	if err != nil {
		return 0, err
	}
	err = fmt.Errorf("there is no sample of %s%q", name, labels)
	for line := range strings.Lines(page) {
		if !strings.HasPrefix(line, name+" ") && !strings.HasPrefix(line, name+"{") ||
			slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(line, label) }) {
			continue
		}
		var value float64
		if value, err = strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64); err != nil {
			return 0, err
		}
		sum += value
	}
	return sum, err
}
