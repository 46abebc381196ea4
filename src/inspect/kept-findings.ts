import { NEVER } from '../base/duration.js';
import { nameOf } from '../base/text.js';
import { formatTime } from '../base/time.js';
import { endsOf } from '../features/planners.js';
import { ignoredIn } from '../features/ttl/own-lifetime.js';
import type { End } from '../lifetimes/end.js';
import { applyEdit } from '../model/metadata-edit.js';
import { ObjectIndex } from '../model/object-index.js';
import { kubectl, type KubeObject } from '../model/objects.js';
import { describeSource } from '../model/plan-text.js';
import { profileBehind } from '../model/profiles.js';
import { resolve, type Scope } from '../model/scope.js';
import { KEYS } from '../model/settings.js';
import { factsIn, type Sign, type Snapshot } from './snapshot.js';

/** An end that is overdue, and that a `keep-until` or an `ignore` holds off. */
export function keptPastItsEnd(scope: Scope, snapshot: Snapshot): Sign | undefined {
  const { object, mode } = scope;
  if (mode === 'off') return undefined;
  const { now, index } = snapshot;
  const ignore = resolve(scope, 'ignore');
  const inside = object.kind === 'Namespace' ? ignoredIn(scope, index) : undefined;
  const ignoredBy = ignore.value === 'false' ? inside : ignore.source;
  const heeded = ignoredBy ? applyEdit(object, { annotations: { [KEYS.ignore]: 'false' } }) : object;
  const facts = { ...factsIn(snapshot), index: inside ? withoutIgnores(index.inNamespace(object.name)) : index };
  const wasDue = ({ kept, due }: End): number => kept?.was ?? due;
  const plan = endsOf({ ...scope, object: heeded }, facts).find(
    (end) => wasDue(end) <= now && !end.sleep?.since && (ignoredBy ?? end.due > now),
  );
  const by = ignoredBy ?? plan?.kept?.by;
  if (!plan || !by) return undefined;

  const key = ignoredBy ? 'ignore' : 'keep-until';
  const until = ignoredBy || plan.at === NEVER ? '' : ` until ${formatTime(plan.at)}`;
  const holder = typeof by === 'string' ? "the server's --ignore" : `the ${key} of ${describeSource(by, key)}`;
  const why = `its ${plan.setting.key} ended at ${formatTime(wasDue(plan))}, and ${holder} keeps it${until}`;
  // Lifting it from something above would reach more than this object.
  const isOwn = typeof by !== 'string' && !profileBehind(by, key) && (by === object || by === inside || !ignoredBy);
  const command = isOwn
    ? kubectl(by, 'annotate', nameOf(by), `${KEYS[key]}-`)
    : kubectl(object, 'annotate', '--overwrite', nameOf(object), `${KEYS.ignore}=false`);
  return { why, command };
}

function withoutIgnores(objects: readonly KubeObject[]): ObjectIndex {
  return new ObjectIndex(objects.map((each) => applyEdit(each, { annotations: { [KEYS.ignore]: undefined } })));
}
