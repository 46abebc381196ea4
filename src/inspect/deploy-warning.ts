import { nameOf } from '../base/text.js';
import { endsOf } from '../features/planners.js';
import { deployIn, idlersOver } from '../features/ttl/deploys.js';
import { adviceFor, describeEnd, isAnnounced, warnedFrom } from '../lifetimes/announce.js';
import { sleepEndIn } from '../lifetimes/end.js';
import type { Admission, Verdict } from '../model/admission.js';
import { markedAbove } from '../model/asleep.js';
import { isNamedKind } from '../model/kinds.js';
import { MARKS } from '../model/names.js';
import { controllerOf, isPod, type KubeObject } from '../model/objects.js';
import { describeSleep } from '../model/plan-text.js';
import type { Facts } from '../model/plan.js';
import { ownText } from '../model/scope.js';
import { factsIn, scopeIn, type Snapshot } from './snapshot.js';

/** Tells whoever deploys that it stays asleep, or that its Namespace is about to end, unless this write changes that. */
export function warnOfDeploy(admission: Admission, snapshotOf: () => Snapshot): Verdict {
  const { old, namespace, now, dryRun } = admission;
  if (controllerOf(admission.object) || (old && isPod(old))) return {};
  const isMortal =
    isNamedKind('Namespace') && (ownText(namespace, 'ttl') ?? ownText(namespace, 'idle-ttl')) !== undefined;
  const isMarked = old?.annotations?.[MARKS.asleep] !== undefined;
  const above = markedAbove(admission);
  if (!isMortal && !isMarked && above.length === 0) return {};

  const object = { ...admission.object, createdAt: admission.object.createdAt ?? now };
  const deploy = deployIn(old, object, now);
  // `kubectl diff` of what is unchanged stays silent.
  if (dryRun && !deploy) return {};
  const known = snapshotOf();
  const snapshot = { ...known, index: known.index.supposing(object) };
  const [facts, redeployed] = [factsIn(snapshot), deploy ? idlersOver(object, known.index).map(({ uid }) => uid) : []];
  const supposed: Facts = {
    ...facts,
    deployOf: (each) => (redeployed.includes(each.uid) ? deploy : facts.deployOf(each)),
  };

  function warningAbout(subject: KubeObject): string | [] {
    const scope = scopeIn(snapshot, subject);
    const ends = endsOf(scope, supposed);
    const [asleep, next] = [sleepEndIn(ends), ends.find(isAnnounced)];
    if (asleep?.sleep) {
      const sleep = { ...asleep.sleep, wake: adviceFor(scope, asleep, [object]) };
      return `this does not wake ${nameOf(subject)}. ${describeSleep(subject, sleep).replace(nameOf(subject), 'It')}`;
    }
    const isNear = deploy && next && subject.kind === 'Namespace' && warnedFrom(scope, next) <= now;
    return isNear ? describeEnd(scope, next, [object]) : [];
  }
  const subjects = new Set([...(isMarked ? [object] : []), ...above, ...(isMortal && namespace ? [namespace] : [])]);
  return { warnings: [...subjects].flatMap(warningAbout) };
}
