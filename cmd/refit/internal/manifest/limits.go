package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxDepth is about twice that of the deepest CRD.
	maxDepth = 64
	// maxText is in bytes, with every alias written out.
	maxText = 2 << 20
	// maxItems is for a file of manifests. A megabyte of those has about half as many.
	maxItems = 200_000
)

var errTooDeep = fmt.Errorf("it nests deeper than the limit of %d levels", maxDepth)

// CheckSize refuses YAML that would take long to read, before any alias is written out. Items are keys, values, lists and maps.
func CheckSize(data []byte, items int) error {
	left := allowance{items: items, text: maxText}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && strings.Contains(err.Error(), "exceeded max depth"):
			return errTooDeep
		case err != nil:
			return fmt.Errorf("%.300s", err.Error())
		}
		switch {
		case !left.spend(&document, 0):
			return errTooDeep
		case left.items < 0:
			return fmt.Errorf("it has more than the limit of %d keys and values, counting each use of an alias", items)
		case left.text < 0:
			return fmt.Errorf("it is larger than the limit of %d MiB, counting each use of an alias", maxText>>20)
		}
	}
}

type allowance struct{ items, text int }

// spend stops once the allowance is used up. It returns false for a node that is too deep.
func (a *allowance) spend(node *yaml.Node, depth int) bool {
	if node.Alias != nil {
		node = node.Alias
	}
	a.items, a.text = a.items-1, a.text-len(node.Value)
	for _, child := range node.Content {
		if a.items < 0 {
			break
		}
		if depth > maxDepth || !a.spend(child, depth+1) {
			return false
		}
	}
	return true
}
