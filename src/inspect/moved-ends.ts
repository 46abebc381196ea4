import { NEVER } from '../base/duration.js';
import { affectedBy } from '../features/affected.js';
import { endsOf } from '../features/planners.js';
import { type End, sleepEndIn } from '../lifetimes/end.js';
import type { KubeObject } from '../model/objects.js';
import { factsIn, scopeIn, type Snapshot } from './snapshot.js';

export interface MovedEnd {
  readonly object: KubeObject;
  readonly wakes: boolean;
  /** Undefined for an end that is never to come. */
  readonly before: End | undefined;
  readonly after: End | undefined;
}

/** Whose next end an edit moves: the object's, and those above and below it. The snapshot has the edited version. */
export function endsMovedBy(old: KubeObject, edited: KubeObject, snapshot: Snapshot): MovedEnd[] {
  function endsWith(version: KubeObject, object: KubeObject): End[] {
    const supposed = { ...snapshot, index: snapshot.index.supposing(version) };
    return endsOf(scopeIn(supposed, object === edited ? version : object), factsIn(supposed));
  }
  const nextOf = (ends: readonly End[]): End | undefined =>
    ends.filter(({ earliest }) => earliest < NEVER).sort((a, b) => a.earliest - b.earliest)[0];

  return [...new Set(affectedBy(old, edited, snapshot.index))].flatMap((object) => {
    const [earlier, ends] = [endsWith(old, object), endsWith(edited, object)];
    const [before, after, wakes] = [nextOf(earlier), nextOf(ends), !!sleepEndIn(earlier) && !sleepEndIn(ends)];
    return wakes || before?.earliest !== after?.earliest ? { object, wakes, before, after } : [];
  });
}
