package v1

// Reason is a CamelCase identifier for why a node or a policy is in its current
// state.
type Reason string

// Why a node is not managed, or could not be checked.
const (
	ReasonNoPolicy        Reason = "NoPolicy"
	ReasonIgnored         Reason = "Ignored"
	ReasonNoAgentPossible Reason = "NoAgentPossible"
	ReasonAgentAbsent     Reason = "AgentAbsent"
	ReasonChecking        Reason = "Checking"
	ReasonCheckFailed     Reason = "CheckFailed"
	ReasonUnsupported     Reason = "Unsupported"
)

// Why a node needs nothing, or has not started.
const (
	ReasonUpToDate              Reason = "UpToDate"
	ReasonHostLocked            Reason = "HostLocked"
	ReasonNotOffered            Reason = "NotOffered"
	ReasonNextRollout           Reason = "NextRollout"
	ReasonPolicyConflict        Reason = "PolicyConflict"
	ReasonInvalidPolicy         Reason = "InvalidPolicy"
	ReasonPaused                Reason = "Paused"
	ReasonHalted                Reason = "Halted"
	ReasonStageQueued           Reason = "StageQueued"
	ReasonDownloading           Reason = "Downloading"
	ReasonStageFailed           Reason = "StageFailed"
	ReasonNodeNotReady          Reason = "NodeNotReady"
	ReasonCordoned              Reason = "CordonedByOthers"
	ReasonOtherUpdater          Reason = "OtherUpdater"
	ReasonNodeLeaving           Reason = "NodeLeaving"
	ReasonWaitingForSlot        Reason = "WaitingForSlot"
	ReasonHeld                  Reason = "Held"
	ReasonTooNew                Reason = "TooNew"
	ReasonVersionDenied         Reason = "VersionDenied"
	ReasonBarred                Reason = "Barred"
	ReasonWindowClosed          Reason = "WindowClosed"
	ReasonWindowClosing         Reason = "WindowClosing"
	ReasonFrozen                Reason = "Frozen"
	ReasonGateClosed            Reason = "GateClosed"
	ReasonWaitingForCanary      Reason = "WaitingForCanary"
	ReasonSoaking               Reason = "Soaking"
	ReasonReleaseSuspect        Reason = "ReleaseSuspect"
	ReasonNoEvidence            Reason = "NoEvidence"
	ReasonMovedPodsDown         Reason = "MovedPodsDown"
	ReasonAwaitingApproval      Reason = "AwaitingApproval"
	ReasonControlPlaneBusy      Reason = "ControlPlaneBusy"
	ReasonOtherDomain           Reason = "OtherDomain"
	ReasonWorkloadAtRisk        Reason = "WorkloadAtRisk"
	ReasonPackageManagerRunning Reason = "PackageManagerRunning"
	ReasonLedgerFull            Reason = "LedgerFull"
	ReasonNotConverging         Reason = "NotConverging"
)

// Why a host with the apt or dnf driver is not up to date.
const (
	// ReasonAwaitingPatchSet (phase Waiting): the host is offered updates that the policy takes, and
	// that are in no patch set yet. The next set follows after spec.packages.newSetEvery, or an expedite.
	ReasonAwaitingPatchSet Reason = "AwaitingPatchSet"
	// ReasonRebootRequired (phase Waiting): the host needs a reboot for what is already installed. It
	// gets one with its next patch set, or with refit reboot.
	ReasonRebootRequired Reason = "RebootRequired"
	// ReasonSecurityUpdateHeld (phase Blocked): the host will not install a security update, because of a
	// hold, a pin or an exclusion in its own settings, or because a package would have to be removed.
	ReasonSecurityUpdateHeld Reason = "SecurityUpdateHeld"
	// ReasonNoAdvisories (phase Unknown): the policy takes security updates only, and no repository of
	// the host says which those are.
	ReasonNoAdvisories Reason = "NoAdvisories"
	// ReasonPatchSetTooLarge (phase Blocked): the hosts are offered more updates than one set can hold.
	ReasonPatchSetTooLarge Reason = "PatchSetTooLarge"
	// ReasonPatchSetsUnavailable (phase Blocked): the scheduler cannot read or create PatchSets, since
	// their CRD or its right to them is missing.
	ReasonPatchSetsUnavailable Reason = "PatchSetsUnavailable"
	// ReasonInstallFailed (phase Failed): the package manager failed, or its result could not be proven,
	// and the host may be half updated. It halts the rollout, until a rollback or a retry.
	ReasonInstallFailed Reason = "InstallFailed"
)

// What a node that is being updated waits for.
const (
	ReasonCordoning            Reason = "Cordoning"
	ReasonEvicting             Reason = "Evicting"
	ReasonDisruptionBudget     Reason = "DisruptionBudget"
	ReasonEvictionRefused      Reason = "EvictionRefused"
	ReasonOwnerlessPod         Reason = "OwnerlessPod"
	ReasonPodReturns           Reason = "PodReturns"
	ReasonNoAnswer             Reason = "NoAnswer"
	ReasonLeavingLoadBalancers Reason = "LeavingLoadBalancers"
	ReasonLabelsRefused        Reason = "LabelsRefused"
	ReasonDrainDelay           Reason = "DrainDelay"
	ReasonPodMustFinish        Reason = "PodMustFinish"
	ReasonVolumeAttached       Reason = "VolumeAttached"
	ReasonDrained              Reason = "Drained"
	ReasonRebootDelay          Reason = "RebootDelay"
	ReasonRebootRequested      Reason = "RebootRequested"
	ReasonInstalling           Reason = "Installing"
	ReasonCancelling           Reason = "Cancelling"
	ReasonAwaitingAgent        Reason = "AwaitingAgent"
	ReasonDaemonSetNotReady    Reason = "DaemonSetNotReady"
	ReasonStaticPodNotReady    Reason = "StaticPodNotReady"
	ReasonNodeTakesNoPods      Reason = "NodeTakesNoPods"
	ReasonProbeFailed          Reason = "ProbeFailed"
	ReasonUncordoning          Reason = "Uncordoning"
	ReasonWorkloadNotReady     Reason = "WorkloadNotReady"
	ReasonPodUnschedulable     Reason = "PodUnschedulable"
	ReasonPodMissing           Reason = "PodMissing"
	ReasonNewTemplateNotReady  Reason = "NewTemplateNotReady"
	ReasonCoolingDown          Reason = "CoolingDown"
	ReasonAPIError             Reason = "APIError"
)

// What a node waits for, or why it has stopped, when Refit works with other programs.
const (
	ReasonHookRunning       Reason = "HookRunning"
	ReasonHookFailed        Reason = "HookFailed"
	ReasonSilencing         Reason = "Silencing"
	ReasonAwaitingSpareRoom Reason = "AwaitingSpareRoom"
	ReasonSurging           Reason = "Surging"
	ReasonNotPromoted       Reason = "NotPromoted"
	ReasonInvalidBudget     Reason = "InvalidBudget"
)

// Reasons of a MaintenanceRequest and of its node, beside those of any other drain.
const (
	ReasonBorrowed           Reason = "Borrowed"
	ReasonMaintenanceOverdue Reason = "MaintenanceOverdue"
	ReasonReturned           Reason = "Returned"
	ReasonRequestWithdrawn   Reason = "RequestWithdrawn"
	ReasonNodeNotFound       Reason = "NodeNotFound"
	ReasonNodeBusy           Reason = "NodeBusy"
	ReasonNotOverdue         Reason = "NotOverdue"
)

// How an attempt ended, beside the reasons above that can end one.
const (
	ReasonUpdated         Reason = "Updated"
	ReasonPlainReboot     Reason = "PlainReboot"
	ReasonDrainTimeout    Reason = "DrainTimeout"
	ReasonUncordoned      Reason = "UncordonedByOthers"
	ReasonPolicyGone      Reason = "PolicyGone"
	ReasonTargetChanged   Reason = "TargetChanged"
	ReasonUnplannedReboot Reason = "UnplannedReboot"
	ReasonRebootRefused   Reason = "RebootRefused"
	ReasonDidNotReboot    Reason = "DidNotReboot"
	ReasonDidNotReturn    Reason = "DidNotReturn"
	ReasonWrongVersion    Reason = "WrongVersion"
	ReasonBadRelease      Reason = "BadRelease"
	ReasonRolledBack      Reason = "RolledBack"
	ReasonResumed         Reason = "Resumed"
	ReasonRetried         Reason = "Retried"
	ReasonNodeDeleted     Reason = "NodeDeleted"
)

// Reasons of a policy's conditions, beside those above.
const (
	ReasonValid              Reason = "Valid"
	ReasonVersionsIgnored    Reason = "VersionsIgnored"
	ReasonTopologyKeyMissing Reason = "TopologyKeyMissing"
	ReasonOnPace             Reason = "OnPace"
	ReasonTooFewWindows      Reason = "TooFewWindows"
	ReasonNoDeadline         Reason = "NoDeadline"
	ReasonWithinDeadline     Reason = "WithinDeadline"
	ReasonDeadlinePassed     Reason = "DeadlinePassed"
	ReasonTooSlowForDeadline Reason = "TooSlowForDeadline"
	ReasonStuckNearDeadline  Reason = "StuckNearDeadline"
	ReasonNoneSeen           Reason = "NoneSeen"
	ReasonStaleLaunchImage   Reason = "StaleLaunchImage"
	ReasonNoNodes            Reason = "NoNodes"
	ReasonRollingOut         Reason = "RollingOut"
	ReasonBudgetSpent        Reason = "BudgetSpent"
	ReasonNodesWaiting       Reason = "NodesWaiting"
	ReasonNoFailure          Reason = "NoFailure"
	ReasonInvestigating      Reason = "Investigating"
	ReasonSuspicionLasts     Reason = "SuspicionLasts"
	ReasonNodeFailed         Reason = "NodeFailed"
	ReasonNodesLost          Reason = "NodesLost"
	ReasonLedgerLost         Reason = "LedgerLost"
	ReasonLedgerUnusable     Reason = "LedgerUnusable"
	ReasonCacheStale         Reason = "CacheStale"
	ReasonCRDOutdated        Reason = "CRDOutdated"
)

// ConditionCRDOutdated is on a policy or a NodeUpdate only while its CRD cannot hold its status.
const ConditionCRDOutdated = "CRDOutdated"

// AwaitsWorkloadOwner reports whether a node that is back in service waits for a
// pod that is down for a cause other than the node. A retry ends that wait.
func (r Reason) AwaitsWorkloadOwner() bool {
	return r == ReasonPodUnschedulable || r == ReasonPodMissing || r == ReasonNewTemplateNotReady
}
