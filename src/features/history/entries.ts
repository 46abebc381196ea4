// The history: JSON, one entry a line, oldest first. Anybody who may edit it may have, so nothing is decided by it.
import { DAY, MINUTE, SECOND } from '../../base/duration.js';
import { nameOf, parseRecord, printable, shorten } from '../../base/text.js';
import { formatTime, timeOf } from '../../base/time.js';
import { isLive, namespaceOf } from '../../model/objects.js';
import { createdBy, setBy } from '../../model/people.js';
import { describePlan, fieldsOf } from '../../model/plan-text.js';
import type { Plan } from '../../model/plan.js';
import type { RawConfigMap } from '../../model/raw.js';
import { type Freed, freedOf, type Requests } from '../../model/requests.js';
import type { Scope } from '../../model/scope.js';

export const ENTRIES_KEY = 'entries';
export const KEPT_FOR_MS = 30 * DAY;
/** Finished pods and Jobs have room of their own, so that they never crowd out what was live. */
export const MOST_ENTRIES = { live: 1000, finished: 100 };
/** A ConfigMap takes 1 MiB. */
const MOST_BYTES = 800_000;
/** Twice what we write. Half a million short lines that are no JSON would stall the leader for seconds. */
const MOST_LINES_READ = 2 * (MOST_ENTRIES.live + MOST_ENTRIES.finished);
const LONGEST = { message: 1024, other: 400 };

export interface Entry {
  readonly at: string;
  readonly namespace: string;
  readonly object: string;
  readonly action: string;
  readonly reason: string;
  readonly message: string;
  readonly setting?: string;
  readonly source?: string;
  readonly createdBy?: string;
  readonly setBy?: string;
  readonly freed: Freed;
  /** It was a finished pod or Job. */
  readonly finished?: true;
}

export function entryFor(scope: Scope, plan: Plan, freed: Requests, now: number): Entry {
  const { object } = scope;
  const { setting, source } = fieldsOf(plan.setting);
  return {
    at: formatTime(now),
    namespace: namespaceOf(object),
    object: nameOf(object),
    action: plan.action,
    reason: plan.reason,
    message: shorten(printable(describePlan(object, plan, false)), LONGEST.message),
    setting,
    source,
    createdBy: createdBy(scope),
    setBy: setBy(plan.setting),
    freed: freedOf(freed),
    finished: isLive(object) ? undefined : true,
  };
}

/** A line that is no entry is passed over. Only the service's own ConfigMap can speak of other namespaces. */
export function entriesIn(map: RawConfigMap | undefined, ownNamespace: string, now: number): Entry[] {
  const home = map?.metadata?.namespace;
  const lines = map?.data?.[ENTRIES_KEY]?.match(/\{[^\n]*/g) ?? [];
  return lines.slice(-MOST_LINES_READ).flatMap((line) => {
    const entry = entryIn(parseRecord(line));
    const at = timeOf(entry?.at) ?? 0;
    const isPossible = at > now - KEPT_FOR_MS && at < now + MINUTE && [ownNamespace, entry?.namespace].includes(home);
    return entry && isPossible ? entry : [];
  });
}

/** The newest of each sort, oldest first. */
export function bounded(entries: readonly Entry[]): Entry[] {
  const newest = (isFinished: boolean, most: number): Entry[] =>
    inOrder(entries.filter(({ finished = false }) => finished === isFinished)).slice(-most);
  return [...newest(true, MOST_ENTRIES.finished), ...newest(false, MOST_ENTRIES.live)];
}

/** Where the bytes do not suffice, the finished go first. A write whose answer was lost is repeated, and adds nothing. */
export function textOf(entries: readonly Entry[]): string {
  const lines = new Map(entries.map((entry) => [JSON.stringify(entry), entry]));
  const kept: Entry[] = [];
  let bytes = 0;
  for (const entry of bounded([...lines.values()]).reverse()) {
    if ((bytes += Buffer.byteLength(JSON.stringify(entry)) + 1) > MOST_BYTES) break;
    kept.push(entry);
  }
  return inOrder(kept.reverse())
    .map((entry) => `${JSON.stringify(entry)}\n`)
    .join('');
}

export function inOrder(entries: readonly Entry[]): Entry[] {
  return entries.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

/** A few entries are written within seconds. A wave is written once it is over, or after a minute. */
export function writeTimeOf({ firstAt, lastAt, size }: { firstAt: number; lastAt: number; size: number }): number {
  return Math.min(lastAt + 2 * SECOND, firstAt + Math.min(2 * SECOND + size * 100, MINUTE));
}

function entryIn(fields: Record<string, unknown> = {}): Entry | undefined {
  const text = (name: string, most = LONGEST.other): string | undefined => {
    const value = fields[name];
    return typeof value === 'string' ? shorten(value, most) : undefined;
  };
  const amount = (name: keyof Freed): number => {
    const value = (fields.freed as Partial<Record<string, unknown>> | null | undefined)?.[name];
    return typeof value === 'number' && value > 0 && value <= Number.MAX_SAFE_INTEGER ? value : 0;
  };
  const [at, namespace, object, action] = [timeOf(text('at')), text('namespace'), text('object'), text('action')];
  if (!at || !namespace || !object || !action) return undefined;
  return {
    at: formatTime(at),
    namespace,
    object,
    action,
    reason: text('reason') ?? '',
    message: text('message', LONGEST.message) ?? '',
    setting: text('setting'),
    source: text('source'),
    createdBy: text('createdBy'),
    setBy: text('setBy'),
    freed: { cpuCores: amount('cpuCores'), memoryBytes: amount('memoryBytes') },
    finished: fields.finished === true ? true : undefined,
  };
}
