import { NEVER } from '../base/duration.js';
import { nameOf, quote, shorten, withArticle } from '../base/text.js';
import { formatTime } from '../base/time.js';
import { workloadKindOf } from './kinds.js';
import { controllerOf, isPod, type KubeObject } from './objects.js';
import type { Plan } from './plan.js';
import { missingProfileOf, profileBehind } from './profiles.js';
import type { Mode, Origin } from './scope.js';
import type { SettingKey } from './settings.js';

const OUTCOMES = {
  delete: 'deleted',
  'force-delete': 'failed and force-deleted',
  fail: 'failed',
  report: 'reported',
  sleep: 'put to sleep',
};

/** The sentence for the Event and the log. */
export function describePlan(object: KubeObject, plan: Plan, audit: boolean): string {
  const { action } = plan;
  // A pod on a node is failed by its kubelet, which may be slow to obey, or never do so.
  const tense = audit ? 'would be' : action === 'fail' && isPod(object) && object.nodeName ? 'is being' : 'was';
  const outcome = action === 'report' ? 'is stuck:' : `${tense} ${outcomeFor(object, plan)} because`;
  return `${audit ? 'Audit: ' : ''}${nameOf(object)} ${outcome} ${ending(object, plan, 'is')}`;
}

/** "deleted at TIME", or the sleep and the delete. It reads after "will be". */
export function describeFate({ action, at, sleep }: Pick<Plan, 'action' | 'at' | 'sleep'>): string {
  if (action !== 'sleep') return `deleted at ${formatTime(at)}`;
  return `put to sleep at ${formatTime(at)}${sleep && sleep.until < NEVER ? ` and deleted at ${formatTime(sleep.until)}` : ''}`;
}

/** For an Event, a refusal or a warning. */
export function describeSleep(object: KubeObject, { since = 0, until, wake }: NonNullable<Plan['sleep']>): string {
  const end = until < NEVER ? `, and will be deleted at ${formatTime(until)}` : '';
  return `${nameOf(object)} has been asleep since ${formatTime(since)}${end}. ${describeWaking(wake)}`;
}

export function describeWaking(command: string | undefined): string {
  return command ? `To wake it: ${command}` : 'It has reached a ceiling, so tether keep cannot wake it.';
}

/** The same, said beforehand. */
export function foretellPlan(object: KubeObject, plan: Plan, audit: boolean): string {
  const will = audit && plan.action !== 'report' ? 'would, under enforce,' : 'will';
  const proviso = plan.unless ? `Unless ${plan.unless}, ` : '';
  return `${proviso}${nameOf(object)} ${will} be ${outcomeFor(object, plan)} because ${ending(object, plan, 'will be')}`;
}

/** Without the object and the action, for a table. */
export function describeCause(object: KubeObject, plan: Plan): string {
  return `${plan.unless ? `unless ${plan.unless}, ` : ''}${ending(object, plan, 'will be')}`;
}

/** `because` is what holds it, and how that ends. */
export function describeHold(object: KubeObject, plan: Plan, because: string): string {
  const brief = { ...plan, sleep: undefined, because: shorten(plan.because, 400) };
  return `${nameOf(object)} is due to be ${outcomeFor(object, plan)} because ${ending(object, brief, 'is')} It is held, since ${because}.`;
}

export function describeOrigin({ key, source, cappedBy }: Origin): string {
  const cap = cappedBy ? `, and capped by ${describeSource(cappedBy, 'ceilings')}` : '';
  return source === 'default'
    ? `Its ${key} is the default${cap}.`
    : `Its ${key} is set by ${describeSource(source, key)}${cap}.`;
}

/** For the log, and for `-o json`. */
export function fieldsOf(origin: Origin | undefined): { setting?: string; source?: string; cappedBy?: string } {
  if (!origin) return {};
  const { key, source, cappedBy } = origin;
  return { setting: key, source: placeOf(source, key), cappedBy: cappedBy && placeOf(cappedBy, 'ceilings') };
}

/** "deployment/web", "profile/preview", "flag" or "default". */
export function placeOf(source: Origin['source'], key: SettingKey): string {
  if (typeof source === 'string') return source;
  const profile = profileBehind(source, key);
  return nameOf(profile ? { kind: 'profile', name: profile.name } : source);
}

export function describeSource(source: KubeObject | 'flag', key: SettingKey): string {
  if (source === 'flag') return `the server's --${key}`;
  const profile = profileBehind(source, key);
  return `${key === 'ceilings' ? 'the ceilings of ' : ''}${profile ? `the profile ${profile.name}` : nameOf(source)}`;
}

export function describeCeiling(by: KubeObject | 'flag'): string {
  return `the most that ${describeSource(by, 'ceilings')} allow${by === 'flag' ? 's' : ''}`;
}

/** Why no lifetime ends anything in this Namespace, if its profile has been removed. A clause. */
export function describeMissingProfile(namespace: KubeObject | undefined): string | undefined {
  const name = missingProfileOf(namespace);
  return namespace && name !== undefined
    ? `the profile ${quote(name)} of ${nameOf(namespace)} does not exist`
    : undefined;
}

/** Why a key that is for top objects does nothing on this one, if it has a controller. It reads after the key's name. */
export function describeControlled(object: KubeObject, proviso = ''): string | undefined {
  const controller = controllerOf(object);
  if (!controller) return undefined;
  const remedy = workloadKindOf(controller)
    ? 'put it on the top parent'
    : `it goes when its ${controller.kind} is deleted`;
  return `means nothing on ${withArticle(object.kind)} that has a controller${proviso}: ${remedy}`;
}

export function willIn(mode: Mode): string {
  return mode === 'audit' ? 'would' : 'will';
}

function outcomeFor(object: KubeObject, { action }: Plan): string {
  const keepsItsPhase = action === 'force-delete' && isPod(object) && object.phase === 'Succeeded';
  return keepsItsPhase ? 'force-deleted' : OUTCOMES[action];
}

function ending(object: KubeObject, { action, because, spared, setting, sleep }: Plan, tense: string): string {
  // An Event has room for 1,024 characters.
  const cause = `${shorten(because.replace(/[.\s]+$/, ''), 700)}.`;
  const left = spared && `It ${tense} left ${isPod(object) ? 'Pending' : 'to wait'}: ${spared}.`;
  const sequel =
    action === 'sleep' && sleep && sleep.until < NEVER && `The delete follows at ${formatTime(sleep.until)}.`;
  return [cause, left, setting && describeOrigin(setting), sequel].filter(Boolean).join(' ');
}
