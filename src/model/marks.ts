import { MINUTE, SECOND } from '../base/duration.js';
import { timeOf } from '../base/time.js';
import type { KubeObject } from './objects.js';

/** A stamp this close to the truth is kept: admission may see its own output again. */
export const TOLERANCE_MS = 5 * SECOND;
/** Admission stamps a pod before it has a creation time, and other webhooks may be slow. */
const ADMISSION_MS = MINUTE;

export function markOf(object: KubeObject, key: string): number | undefined {
  return timeOf(object.annotations?.[key]);
}

/** A mark of something that has happened to the object. Anybody can write one, so a time outside its life is no mark. */
export function pastMarkOf(object: KubeObject, key: string, now: number): number | undefined {
  const mark = markOf(object, key);
  const possible = mark !== undefined && mark >= (object.createdAt ?? 0) - ADMISSION_MS && mark <= now + TOLERANCE_MS;
  return possible ? mark : undefined;
}
