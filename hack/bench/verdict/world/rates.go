package world

import "time"

// This file has the world's rates, and docs/internals/verdict.md lists them. They are estimates of real
// clusters. Change one only because it is unlike reality, never because a rule does badly with it.

const day = 24 * time.Hour

// fleetSizes leans to small fleets, since a run's cost grows with the square of its size.
var fleetSizes = []weighted[[2]int]{{30, [2]int{3, 5}}, {35, [2]int{6, 12}}, {25, [2]int{13, 30}}, {9, [2]int{31, 100}}, {1, [2]int{101, 300}}}

// Noise multiplies each rate that is marked "noisy" below.
type Noise struct {
	Name   string
	Factor float64
}

var noiseLevels = []weighted[Noise]{{25, Noise{"quiet", 0.2}}, {40, Noise{"ordinary", 1}}, {25, Noise{"noisy", 3}}, {10, Noise{"very noisy", 10}}}

// Nodes.
const (
	fullClusters = 0.15
	spotClusters = 0.25
	spotNodes    = 0.3
	// spotWithNotice is the share of reclaimed nodes that something drains first.
	spotWithNotice = 0.5
	spotLife       = day      // noisy
	hostCrashEvery = 90 * day // noisy
)

var (
	instanceTypeCounts = []weighted[int]{{40, 1}, {35, 2}, {25, 3}}
	instanceTypes      = []instanceType{{"medium", 10}, {"small", 8}, {"large", 12}}
	usualFill          = [2]float64{0.4, 0.7}
	fullFill           = [2]float64{0.85, 0.95}
	rebootTakes        = span{time.Minute, 3 * time.Minute}
	crashedHostIsOff   = span{2 * time.Minute, 10 * time.Minute}
	spotReplacedAfter  = span{2 * time.Minute, 5 * time.Minute}
)

// Workloads. Each rate is a share of the workloads to which it can apply.
const (
	withBudget            = 0.3
	budgetLetsUnreadyGo   = 0.25
	pinned                = 0.3
	operatorOnFailure     = 0.3
	operatorAwaitsCordon  = 0.3
	alwaysPulls           = 0.3
	waitsForDependency    = 0.3
	exitsUncleanly        = 0.5
	autoscaled            = 0.2
	flaky                 = 0.03     // noisy
	flakyInReadinessOnly  = 0.33     // of the flaky ones
	crashesAtStart        = 0.04     // noisy
	startsThatCrash       = 0.5      // of their pods
	alwaysBroken          = 0.01     // noisy
	healthyPodCrashesEach = 30 * day // noisy
)

var (
	serviceKinds   = []weighted[controller]{{75, deployment}, {15, statefulSet}, {10, operator}}
	replicaCounts  = []weighted[[2]int]{{30, [2]int{1, 1}}, {45, [2]int{2, 3}}, {20, [2]int{4, 8}}, {5, [2]int{9, 30}}}
	daemonSetCount = [2]int{2, 4}
	// A workload without a readiness probe is ready at once.
	startTimes = []weighted[span]{
		{25, span{}}, {64, span{2 * time.Second, 30 * time.Second}}, {10, span{time.Minute, 5 * time.Minute}}, {1, span{8 * time.Minute, 15 * time.Minute}},
	}
	daemonStartTime   = span{2 * time.Second, 20 * time.Second}
	pullTakes         = span{2 * time.Second, 20 * time.Second}
	stopTakes         = span{time.Second, 30 * time.Second}
	crashComesAfter   = span{time.Second, 5 * time.Second}
	flakyPodFailsEach = span{20 * time.Minute, 6 * time.Hour}
	unreadyFor        = span{10 * time.Second, time.Minute}
	startCrashesFor   = span{5 * time.Second, time.Minute}
)

// CronJobs.
const (
	clustersWithJobs = 0.7
	servicesPerJob   = 5
	maxCronJobs      = 20
	jobsOnFailure    = 0.3
	flakyJobs        = 0.05 // noisy
)

var (
	jobPeriods     = []weighted[time.Duration]{{20, 5 * time.Minute}, {30, 15 * time.Minute}, {40, time.Hour}, {10, 6 * time.Hour}}
	jobTakes       = span{10 * time.Second, 3 * time.Minute}
	backoffLimits  = []weighted[int]{{60, 6}, {20, 2}, {20, 0}}
	flakyRunsShare = [2]float64{0.05, 0.4}
)

// Episodes of noise.
const (
	dependencyFailsEach = day     // noisy
	registryFailsEach   = 2 * day // noisy
	deployEach          = 3 * day // noisy, for each workload
	badDeploys          = 0.1
	scaleEach           = 2 * time.Hour // noisy, for each autoscaled workload
)

var (
	outageLengths   = []weighted[span]{{80, span{2 * time.Minute, 20 * time.Minute}}, {20, span{time.Hour, 4 * time.Hour}}}
	dependantsShare = [2]float64{0.05, 0.4}
	rolledBackAfter = span{5 * time.Minute, time.Hour}
	scaledTo        = [2]float64{0.5, 1.5}
	scaledFor       = span{10 * time.Minute, time.Hour}
)

// Bad releases.
const (
	lateFaults = 0.25
	// daemonSetsToo is the share of AllPods releases that also break DaemonSets.
	daemonSetsToo = 0.5
	// stickyShares is the share of ShareOfStarts releases in which a restart does not help a pod.
	stickyShares = 0.5
	// hostsThatRestart is the share of HostUnderLoad releases whose hosts panic and boot again. The others hang.
	hostsThatRestart = 0.33
)

var (
	symptoms        = []weighted[symptom]{{45, crashes}, {25, crashesOnceReady}, {15, cannotRun}, {15, neverReady}}
	lateFaultAfter  = span{15 * time.Minute, 90 * time.Minute}
	crashAfterReady = span{3 * time.Second, time.Minute}
	brokenStarts    = [2]float64{0.2, 0.6}
	podsThatAreLoad = [2]int{2, 4}
	hostFailsAfter  = span{30 * time.Second, 5 * time.Minute}
)
