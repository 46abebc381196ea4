import { nameOf, shorten } from '../../src/base/text.js';
import type { Line } from './side.js';
import type { Sighting } from './sightings.js';

export interface Entry {
  /** Since the user's first step. */
  readonly seconds: number;
  readonly text: string;
}

/** Pods that do the same within this time share a line. */
const TOGETHER_MS = 1500;
const EVENT_LENGTH = 180;

/** What the user did, and each change of state that the watches showed from then on. */
export function timelineOf(
  said: readonly Line[],
  sightings: readonly Sighting[],
  events: readonly string[] = [],
): Entry[] {
  const start = said[0]?.at ?? 0;
  const changes: { at: number; subjects: Sighting[]; state: string }[] = [];
  const states = new Map<string, string | undefined>();
  for (const sighting of inOrder(sightings)) {
    const state = stateOf(sighting, events);
    // The first Event stands for those like it, on other pods and on parents.
    const isEvent = sighting.kind === 'Event';
    const [key, seen] = isEvent ? [sighting.object.reason ?? '', 'seen'] : [nameOf(sighting), state];
    const isNews = state !== undefined && states.get(key) !== seen;
    states.set(key, seen);
    if (!isNews || sighting.at < start) continue;

    const last = changes.at(-1);
    const joins = last?.state === state && [sighting, ...last.subjects].every(({ kind }) => kind === 'Pod');
    if (joins && sighting.at - last.at < TOGETHER_MS) Object.assign(last, { at: sighting.at }).subjects.push(sighting);
    else changes.push({ at: sighting.at, subjects: [sighting], state });
  }
  return [...said, ...changes.map(({ at, subjects, state }) => ({ at, text: sentenceOf(subjects, state) }))]
    .sort((a, b) => a.at - b.at)
    .map(({ at, text }) => ({ seconds: Math.round((at - start) / 100) / 10, text }));
}

/** In the order in which things happened. One watch may lag, but nothing happened after a later change was seen. */
function inOrder(sightings: readonly Sighting[]): Sighting[] {
  let latest = Infinity;
  return sightings
    .toSorted((a, b) => b.revision - a.revision)
    .map((sighting) => ({ ...sighting, at: (latest = Math.min(latest, sighting.at)) }))
    .reverse();
}

function stateOf({ kind, gone, object }: Sighting, events: readonly string[]): string | undefined {
  const { metadata, status, reason, message } = object;
  if (kind === 'Event') return events.includes(reason ?? '') ? message : undefined;
  if (gone) return 'gone';
  if (metadata?.deletionTimestamp) return 'terminating';
  if (kind === 'Job') return status?.conditions?.find(({ type }) => type === 'Failed')?.type;
  if (kind !== 'Pod') return undefined;
  const waiting = status?.containerStatuses?.[0]?.state?.waiting?.reason;
  return status?.phase === 'Pending' ? waiting && `Pending (${waiting})` : status?.phase;
}

function sentenceOf([first, ...others]: readonly Sighting[], state: string): string {
  if (!first || first.kind === 'Event') return `Event: ${shorten(state, EVENT_LENGTH)}`;
  return others.length > 0 ? `${others.length + 1} pods are ${state}` : `${nameOf(first)} is ${state}`;
}
