package nodehistory

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// maxDecodedBytes is far above what Refit writes. It keeps a damaged object from filling the memory.
const maxDecodedBytes = 32 << 20

func lineOf(r v1.NodeRecord) []byte {
	// A NodeRecord has no field that JSON cannot hold.
	line, _ := json.Marshal(r)
	return append(line, '\n')
}

// Encode returns records as a NodeHistory holds them.
func Encode(records []v1.NodeRecord) []byte {
	if len(records) == 0 {
		return nil
	}
	var data bytes.Buffer
	// Writes to a buffer do not fail.
	compressor := gzip.NewWriter(&data)
	for _, r := range records {
		_, _ = compressor.Write(lineOf(r))
	}
	_ = compressor.Close()
	return data.Bytes()
}

// Decode hands over each record of the nodes with that name, or of all nodes if name is empty.
func Decode(data []byte, name string, handle func(v1.NodeRecord)) error {
	if len(data) == 0 {
		return nil
	}
	decompressor, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: decompressor, N: maxDecodedBytes}
	lines, wanted := bufio.NewScanner(limited), []byte(name)
	lines.Buffer(nil, maxDecodedBytes)
	for lines.Scan() {
		// Parsing takes most of the time, so the lines of other nodes are skipped before it.
		if !bytes.Contains(lines.Bytes(), wanted) {
			continue
		}
		var r v1.NodeRecord
		if err := json.Unmarshal(lines.Bytes(), &r); err != nil {
			return err
		}
		if name == "" || r.Name == name {
			handle(r)
		}
	}
	if limited.N == 0 {
		return errors.New("the records are larger than any that Refit writes")
	}
	return lines.Err()
}

// storedBytes is the room that data takes in etcd, which keeps a custom resource as JSON.
func storedBytes(data []byte) int { return base64.StdEncoding.EncodedLen(len(data)) }
