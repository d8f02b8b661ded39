package nodehistory

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const etcdLimit = 1536 << 10

// realistic is an EC2 node that joined during the day before now, lacks some packages, and has had that many updates.
func realistic(random *rand.Rand, now time.Time, attempts int) v1.NodeRecord {
	lately := func() time.Time { return now.Add(-time.Duration(random.IntN(86400)) * time.Second) }
	midnight, version := now.Truncate(day), now.Format("2006.1.2-1")
	status := v1.NodeUpdateStatus{Stamp: v1.Stamp{Term: midnight.UnixMilli(), Sequence: random.Int64N(1e6)}, NodeFacts: v1.NodeFacts{
		Policy: []string{"workers", "batch", "gpu"}[random.IntN(3)], Phase: v1.PhaseWaiting, Reason: v1.ReasonNodeLeaving, Driver: "dnf", Version: version, Target: version,
		Joined: v1.TimestampOf(lately()), OS: "Red Hat Enterprise Linux 9.4 (Plow)", Kernel: "5.14.0-427.13.1.el9_4.x86_64", Packages: v1.PackageFacts{Group: "dnf/rhel-9/x86_64"},
		Compliance: v1.Compliance{
			State: v1.CompliancePending, Lacks: fmt.Sprintf("%d updates, 5 for security: curl, glibc, kernel and 3 more", 6+random.IntN(4)),
			Since: v1.OfferedSince{Important: v1.TimestampOf(midnight), Other: v1.TimestampOf(midnight)}, Due: v1.TimestampOf(midnight.Add(7 * day)),
			List: fmt.Sprintf("%024x", midnight.Unix()+random.Int64N(4)),
		},
	}}
	for range attempts {
		finished, seconds := lately(), v1.StepSeconds{Drain: random.Int32N(300), Reboot: random.Int32N(200), Verify: random.Int32N(60), Settle: random.Int32N(90)}
		status.Compliance.LastPatched = v1.TimestampOf(finished)
		status.History = append(status.History, v1.Attempt{
			Grant: fmt.Sprintf("%015x", random.Uint64()>>4), Policy: status.Policy, From: "2026.12.1-1", Target: version, Seconds: seconds, Rebooted: true,
			Started: metav1.NewTime(finished.Add(-time.Duration(seconds.Total()) * time.Second)), Finished: metav1.NewTime(finished),
			Cause: v1.Cause{Reason: v1.ReasonUpdated, Message: "Updated from 2026.12.1-1 to " + version + ", and back in service"},
		})
	}
	uid := fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", random.Uint32(), random.Uint32()>>16, random.Uint32()>>16, random.Uint32()>>16, random.Uint64()>>16)
	return RecordOf(fmt.Sprintf("ip-10-%d-%d-%d.eu-west-1.compute.internal", random.IntN(4), random.IntN(256), random.IntN(256)), types.UID(uid), status)
}

func (s *store) currentBytes() int {
	data, _ := json.Marshal(s.current)
	return len(data)
}

func TestTheCurrentObjectFitsEtcdForAnyFleet(t *testing.T) {
	for _, size := range []int{500, 5000, 20000} {
		s, random := newStore(t), rand.New(rand.NewPCG(1, 2))
		var nodes []v1.NodeRecord
		for range size {
			node := realistic(random, start, 1)
			node.Recorded, node.Attempts = node.Attempts[0].Grant, nil
			nodes = append(nodes, node)
		}
		s.current.Present = Encode(nodes)
		s.write()
		present := len(Open(s.current, s.limits, start).present)
		t.Logf("%d present nodes: %d are listed, in %d kB", size, present, s.currentBytes()/1000)
		// The index has up to 100 bytes a part. Records are counted as if they did not compress at all.
		if worst := s.currentBytes() + storedBytes(make([]byte, s.limits.PartBytes+8<<10)) + 100*s.limits.Parts; worst > etcdLimit || size <= 5000 && present != size {
			t.Errorf("with %d nodes, %d are listed, and the object can reach %d bytes", size, present, worst)
		}
	}
}

func TestManyDeletionsAtOnceFillSeveralParts(t *testing.T) {
	s, random := newStore(t), rand.New(rand.NewPCG(1, 2))
	var nodes []v1.NodeRecord
	for range 1500 {
		nodes = append(nodes, deleted(realistic(random, start, 1), start))
	}
	if s.write(nodes...); len(s.lines()) != len(nodes) || len(s.parts) < 2 || s.writes != len(s.parts)+1 {
		t.Errorf("%d records in %d parts, after %d writes", len(s.lines()), len(s.parts), s.writes)
	}
}

// BenchmarkFourHundredDays replaces 500 nodes a day, each after one update, and then reads the whole record.
func BenchmarkFourHundredDays(b *testing.B) {
	s, random := newStore(b), rand.New(rand.NewPCG(1, 2))
	for range 400 {
		s.pass(day)
		var nodes []v1.NodeRecord
		for range 500 {
			nodes = append(nodes, deleted(realistic(random, s.now, 1), s.now.Add(-time.Duration(random.IntN(86400))*time.Second)))
		}
		s.write(nodes...)
	}
	total := s.currentBytes()
	for _, part := range s.current.Index.Parts {
		total += int(part.Bytes)
	}
	b.Logf("%d objects, %.1f MB, complete for %.0f days", len(s.parts)+1, float64(total)/1e6, s.now.Sub(s.current.Index.Since.Time).Hours()/24)
	for _, name := range []string{"", "one-node"} {
		b.Run("read "+name, func(b *testing.B) {
			for b.Loop() {
				records := Records{}
				for _, data := range s.parts {
					if err := Decode(data, name, records.Add); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
