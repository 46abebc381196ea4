// What the service has seen of an object's use. Times are milliseconds since the epoch.
import type { KubeObject } from './objects.js';

/** The last attach, exec or port-forward to one of its pods. The mark `last-session` stores it. */
export interface Session {
  readonly at: number;
  readonly pod: string;
}

/** The last deploy that counts for its `idle-ttl`. The mark `last-deploy` stores it. */
export interface Deploy {
  readonly at: number;
  /** What happened, as a clause. */
  readonly what: string;
  /** Of the specs and data that count for it. One that differs after a restart shows a deploy that nobody saw. */
  readonly digest?: number;
}

/** A run's pods and their nodes at one reading, summed. */
export interface Sample {
  /** By our clock, and by the kubelet's. */
  readonly readAt: number;
  readonly measuredAt: number;
  readonly cpuSeconds: number;
  readonly logBytes: number;
  /** The sessions on its nodes: now, and since their kubelets started. */
  readonly open: number;
  readonly begun: number;
}

/** What is known of a run. The mark `life` stores it. */
export interface Life {
  /** The last sign of life that its pods' status does not show, and what that was, as a clause. */
  readonly at?: number;
  readonly sign?: string;
  /** Admission has seen somebody connect to it. */
  readonly hadClient?: boolean;
  /** Somebody may have connected unseen. */
  readonly mayBeUsed?: boolean;
  /** The end of the last time in which it may have worked unobserved. */
  readonly unseenUntil?: number;
  /** The last good reading. */
  readonly sample?: Sample;
  /** Since when its nodes have had no session, and its CPU counter has not moved. Kept only while they matter. */
  readonly aloneSince?: number;
  readonly stillSince?: number;
  /** Why the last reading failed, as a clause. */
  readonly unread?: string;
}

/** A time in which no replica was there to see a use. */
export interface Outage {
  readonly from: number;
  readonly to: number;
}

/** The leader answers from memory, and the commands from the marks. */
export interface Evidence {
  /** Oldest first. */
  readonly outages: readonly Outage[];
  lifeOf(run: KubeObject): Life;
  /** Undefined if the commands find no mark. */
  deployOf(object: KubeObject): Deploy | undefined;
  /** When we put it to sleep, unless we have woken it since. */
  asleepSince(object: KubeObject): number | undefined;
}
