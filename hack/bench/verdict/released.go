package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/refit-operator/refit/hack/bench/verdict/world"
)

const lastRelease = "42866cb"

// buildReleased puts this program into the release's source tree, with the release's product.go, and builds it there.
// With -trimpath, Go's build cache serves any later directory too.
const buildReleased = `set -e
cd "$(git rev-parse --show-toplevel)"
git archive -o "$2/release.tar" "$1"
tar -x -f "$2/release.tar" -C "$2"
mkdir -p "$2/hack/bench"
cp -R hack/bench/verdict "$2/hack/bench/"
cd "$2/hack/bench/verdict"
cp world/testdata/product.go world/
go build -trimpath -buildvcs=false -o "$2/verdict" .`

// runReleased runs the same world around the planner of the last release.
func runReleased(o options, out io.Writer) error {
	dir, err := os.MkdirTemp("", "refit-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if output, err := exec.Command("sh", "-c", buildReleased, "sh", lastRelease, dir).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build release %s, which needs a clone with its history; --rule current does without it: %w\n%s", lastRelease, err, output)
	}
	program := exec.Command(filepath.Join(dir, "verdict"), "--rule=current", "--only="+o.only,
		fmt.Sprint("--first=", o.first), fmt.Sprint("--count=", o.count), fmt.Sprint("--max-nodes=", o.maxNodes),
		fmt.Sprint("--trace=", o.trace), fmt.Sprint("--json=", o.json))
	program.Stdout, program.Stderr = out, os.Stderr
	if err := program.Run(); err != nil {
		return fmt.Errorf("the run of release %s failed: %w", lastRelease, err)
	}
	return nil
}

func releasedOutcomes(o options) (outcomes []world.Outcome, _ error) {
	var out bytes.Buffer
	o.json = true
	if err := runReleased(o, &out); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(out.Bytes(), &outcomes); err != nil {
		return nil, fmt.Errorf("cannot read the outcomes of release %s: %w", lastRelease, err)
	}
	return outcomes, nil
}
