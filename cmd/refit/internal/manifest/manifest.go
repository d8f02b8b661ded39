// Package manifest parses YAML with several documents, within limits of size and depth. It does no I/O.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v2"
)

// Object is a document of any kind, as YAML gives it.
type Object = map[any]any

// Read returns the objects in data. It replaces a List by its items, and skips documents that are not maps.
func Read(data []byte) ([]Object, error) {
	if err := CheckSize(data, maxItems); err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.SetStrict(true)
	var objects []Object
	for {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, fmt.Errorf("%.300s", err.Error())
		}
		object, _ := document.(Object)
		items, isList := object["items"].([]any)
		if !isList {
			items = []any{document}
		}
		for _, item := range items {
			if object, ok := item.(Object); ok {
				objects = append(objects, object)
			}
		}
	}
}
