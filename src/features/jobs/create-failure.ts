import { shorten } from '../../base/text.js';
import { latest } from '../../base/time.js';
import { LABELS } from '../../model/names.js';
import type { PodEvent } from '../../model/objects.js';

export const FAILED_CREATE = 'FailedCreate';
export const NO_KNOWN_CAUSE = `no ${FAILED_CREATE} Event says why`;

/** A quota that is full, contended or not counted yet. One that asks for limits refuses for ever. */
const FULL_QUOTA = /exceeded quota|status unknown for quota|cannot be fulfilled on resourcequotas/i;
/** After ten different messages, a controller writes all that follow over one Event, whatever their causes. */
const COMBINED = '(combined from similar events): ';
/** The controller's lead-in names a pod that never was, and another at each try. */
const LEAD_IN = /^(\(combined from similar events\): )?(Error creating: )?(pods "[^"]*" is forbidden: )?/;

/** Why a Job's pods are refused. */
export interface CreateFailure {
  readonly text: string;
  /** What it waits for, if waiting is what ends it. */
  readonly queue: 'quota' | 'exclusive key' | undefined;
  /** The same at each try that fails for the same cause. */
  readonly id: string;
  /** The first and the last time that the Events show it. */
  readonly firstAt: number;
  readonly lastAt: number;
  /** When they last show another cause, or 0. */
  readonly otherAt: number;
}

export function createFailureIn(events: readonly PodEvent[]): CreateFailure | undefined {
  const failures = events.flatMap(({ reason, message, firstAt = 0, lastAt = 0 }) => {
    if (reason !== FAILED_CREATE || !message) return [];
    const text = message.replace(LEAD_IN, '');
    const isCombined = message.startsWith(COMBINED);
    return { text, id: idOf(text), firstAt: isCombined ? lastAt : firstAt, lastAt, isCombined };
  });
  const last = failures.at(-1);
  if (!last) return undefined;
  const { text, id, lastAt } = last;
  const same = failures.filter((each) => each.id === id);
  const others = failures.filter((each) => each.id !== id);
  // Where there has been another cause, a combined Event may hide that it went on until a moment ago.
  const hiding = others.length > 0 ? failures.filter(({ isCombined }) => isCombined) : [];
  const isTaken = text.includes(`${LABELS.exclusive}=`);
  return {
    text: shorten(text, 600),
    queue: FULL_QUOTA.test(text) ? 'quota' : isTaken ? 'exclusive key' : undefined,
    id,
    firstAt: latest([Math.min(...same.map((each) => each.firstAt)), ...hiding.map((each) => each.lastAt)]),
    lastAt,
    otherAt: latest(others.map((each) => each.lastAt)),
  };
}

/** Who refuses comes before the first colon. What follows may hold an address, a count or the pod's name. */
function idOf(text: string): string {
  return text.replace(/^(Internal error occurred: |Pod "[^"]*" )/, '').split(': ', 1)[0] ?? '';
}
