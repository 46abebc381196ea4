import { HOUR } from '../../base/duration.js';
import { parseRecord } from '../../base/text.js';
import { timeOf } from '../../base/time.js';
import { NAME } from '../../model/names.js';
import type { KubeObject, Strings } from '../../model/objects.js';
import type { Plan } from '../../model/plan.js';

/** In the service's namespace, with an entry for each `tether approve`. */
export const APPROVALS_MAP = `${NAME}-approvals`;

/** By then the leader has taken it into each object's mark. */
const KEPT_FOR_MS = HOUR;
/** Two of these fit in a ConfigMap. */
export const MOST_APPROVED = 10_000;

/** By UID: when it was last approved. That covers the changes of terms until then. */
export type Approvals = ReadonlyMap<string, number>;

export function storedApproval(deletes: readonly { object: KubeObject; plan: Plan }[], now: number): string {
  const uids: Record<string, string[]> = {};
  for (const { object, plan } of deletes) (uids[plan.reason] ??= []).push(object.uid);
  return JSON.stringify({ at: new Date(now).toISOString(), uids });
}

/** What cannot be read approves nothing. */
export function approvalsIn(data: Strings | undefined): Approvals {
  const approvals = new Map<string, number>();
  for (const text of Object.values(data ?? {})) {
    const { at, uids } = parseRecord(text) ?? {};
    const time = timeOf(String(at)) ?? 0;
    for (const uid of Object.values(uids ?? {})
      .flat()
      .map(String))
      approvals.set(uid, Math.max(time, approvals.get(uid) ?? 0));
  }
  return approvals;
}

export function hasLapsed(text: string, now: number): boolean {
  return (timeOf(String(parseRecord(text)?.at)) ?? 0) + KEPT_FOR_MS <= now;
}
