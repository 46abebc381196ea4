/** The reasons of our Events. docs/events.md has a row for each, in this order. */
export const EVENT_REASONS = [
  'TearingDown',
  'WouldHold',
  'WaitingForPods',
  'TeardownTimedOut',
  'PodsLeftBehind',
  'ReleaseRefused',
  'PendingDeadlineExceeded',
  'NodeGone',
  'ScratchExpired',
  'DetachedExpired',
  'KubeletUnreadable',
  'CreatorEnded',
  'FinishedExpired',
  'JobExpired',
  'TtlSet',
  'ExpiresSoon',
  'Asleep',
  'Woken',
  'TtlExpired',
  'Paused',
  'Braked',
  'WaitingToSee',
  'ActionRefused',
  'InvalidSetting',
  'OneAtATimeBreached',
] as const;

/** Why a pod or Job did not start: the reasons in the condition that we give it. */
export const CAUSES = [
  'ImagePullFailed',
  'InvalidImageName',
  'ConfigError',
  'InitContainerCrashing',
  'VolumeNotMounted',
  'ContainerNotStarted',
  'Unschedulable',
  'KubeletSilent',
  'InitContainerRunning',
  'OutdatedRevision',
  'JobCannotStart',
  'NoPodCreated',
] as const;

export type Reason = (typeof EVENT_REASONS | typeof CAUSES)[number];
