import { DAY, formatDuration, MINUTE } from '../base/duration.js';
import { commandLine, count, nameOf } from '../base/text.js';
import { wholeSecond } from '../base/time.js';
import { affectedBy } from '../features/affected.js';
import { liveObjectsIn } from '../features/brake/brake.js';
import { type End, isEnd, promisedBy } from '../lifetimes/end.js';
import { soonerKeys } from '../lifetimes/notice.js';
import { type Admission, type Verdict, warn } from '../model/admission.js';
import { keepCommand } from '../model/keep-advice.js';
import { isLive, type KubeObject, namespaceOf } from '../model/objects.js';
import { describeFate, willIn } from '../model/plan-text.js';
import type { Plan } from '../model/plan.js';
import type { Past } from '../model/terms.js';
import { factsIn, plansFor, scopeIn, type Snapshot } from './snapshot.js';

const SOON_MS = 10 * MINUTE;

/** Tells whoever edits an object, or a Namespace, what that brings to an earlier end. */
export function warnOfChange({ object, old }: Admission, snapshot: Snapshot): Verdict {
  const { mode } = scopeIn(snapshot, object);
  const [name, isNamespace] = [namespaceOf(object), object.kind === 'Namespace'];
  const see = `tether plan -n ${name}`;
  if (!old || mode === 'off') return {};
  if (isNamespace && !snapshot.hasAll('Pod', name)) {
    return warn(`the pods have not been listed yet, so what this change makes due is not known. To see: ${see}`);
  }

  const { early, due } = effectOf(old, object, snapshot);
  const thisChange = (verb: string): string =>
    `this change ${mode === 'audit' ? `would, under enforce, ${verb}` : `${verb}s`}`;
  const tell = (what: string, subject: string, end: End): string =>
    `${thisChange('bring')} forward the end of ${what}. ${subject} ${willIn(mode)} be ${describeFate({ ...end, at: end.earliest })}${end.at > end.earliest ? ' at the earliest' : ''}.`;
  const warnings = early.flatMap(([each, end]) =>
    each.kind === 'Namespace'
      ? tell(
          `${nameOf(each)} itself, with the ${count(liveObjectsIn(each, snapshot.index).length, 'live object')} in it`,
          'It',
          end,
        )
      : [],
  );
  const inside = early.filter(([{ kind }]) => kind !== 'Namespace');
  const [first, second] = inside;
  if (first && (second ?? isNamespace)) {
    const days = Math.ceil(((inside.at(-1)?.[1].earliest ?? 0) - wholeSecond(snapshot.now)) / DAY);
    const within = days > 1 ? ` --within ${days}d` : '';
    warnings.push(
      `${tell(`${count(inside.length, 'live object')} in ${name}`, 'The first', first[1])} To see which: ${see}${within}`,
    );
  } else if (first) {
    warnings.push(
      `${tell(nameOf(first[0]), 'It', first[1])} To keep it: ${commandLine(...keepCommand(first[0], first[1].earliest))}`,
    );
  }
  if (due > 0 && isNamespace) {
    const fate = `due to be deleted or failed within ${formatDuration(SOON_MS)}`;
    warnings.push(`${thisChange('make')} ${count(due, 'object')} in ${name} ${fate}. To see which: ${see}`);
  }
  return { warnings };
}

/** The live objects that end sooner, earliest first, and how many others are now due soon. */
function effectOf(
  old: KubeObject,
  edited: KubeObject,
  snapshot: Snapshot,
): { early: [KubeObject, End][]; due: number } {
  const { index, now } = snapshot;
  const { mode } = scopeIn(snapshot, edited);
  function plannerWith(version: KubeObject): (object: KubeObject, past?: Past) => Plan[] {
    const supposed = { ...snapshot, index: index.supposing(version) };
    const facts = factsIn(supposed);
    return (object, past) => {
      const scope = scopeIn(supposed, object === edited ? version : object);
      // An audit is told what `enforce` would do. On the way to `enforce`, all of that is new.
      return scope.mode === mode || scope.mode === 'enforce'
        ? plansFor({ ...scope, mode: 'enforce' }, past ? { ...facts, pastOf: () => past } : facts)
        : [];
    };
  }
  const [before, after] = [plannerWith(old), plannerWith(edited)];
  const isSoon = ({ action, at }: Plan): boolean => action !== 'report' && at <= now + SOON_MS;

  const early: [KubeObject, End][] = [];
  let due = 0;
  for (const object of new Set(
    affectedBy(old, edited, index).map((each) => (each.uid === edited.uid ? edited : each)),
  )) {
    const earlier = before(object);
    const plans = after(object, { promised: promisedBy(earlier), unedited: object === edited ? old : undefined });
    const { terms, typed } = promisedBy(plans);
    const sooner = isLive(object) ? soonerKeys(terms, promisedBy(earlier).terms, now, now) : [];
    const ends = plans.filter(isEnd).sort((a, b) => a.earliest - b.earliest);
    const end = ends.find(({ id }) => sooner.includes(id));
    if (!end) due += Number(plans.some(isSoon) && !earlier.some(isSoon));
    // Whoever types a `ttl` knows what it does, though perhaps not all that is in a Namespace.
    else if (end.terms.span !== typed || object.kind === 'Namespace') early.push([object, end]);
  }
  return { early: early.sort((a, b) => a[1].earliest - b[1].earliest), due };
}
