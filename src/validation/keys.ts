import { alternatives, nameOf, nearestTo, quote, withArticle } from '../base/text.js';
import { whyNotScratch } from '../features/scratch/runs.js';
import type { Admission, Verdict } from '../model/admission.js';
import { fullName } from '../model/kind-lists.js';
import { CHILD_KIND, isNamedKind, type Kind, workloadKindOf } from '../model/kinds.js';
import { FOREIGN_LABELS, isOurKey, LABELS, MARKS, PREFIX } from '../model/names.js';
import { controllerOf, type Strings, type KubeObject } from '../model/objects.js';
import { hasScratchLabel, mayBeScratch } from '../model/pod-roles.js';
import type { RawMetadata, RawObject, RawParent } from '../model/raw.js';
import { isNamed, namedOwner, referenceTo } from '../model/references.js';
import { holdsCopiedSettings, MODES, neverManaged, ownText, type Scope } from '../model/scope.js';
import { meansChoice } from '../model/setting-forms.js';
import { appliesTo, describeBadValue, KEYS, SETTING_KEYS, type SettingKey, SETTINGS } from '../model/settings.js';
import { trim } from '../model/trim.js';
import { whyCapped, whyNotOnKind, whyPartial, whyVoid } from './void.js';

const LABEL_KINDS = new Map<string, Kind | undefined>([
  [LABELS.mode, 'Namespace'],
  [LABELS.profile, 'Namespace'],
  [LABELS.scratch, 'Pod'],
  [LABELS.exclusive, 'Pod'],
  [LABELS.awaitsOwner, undefined],
]);
const MARK_KEYS = new Set<string>(Object.values(MARKS));

/** Only what is typed now is refused for it: a stored value, or a flag, goes on meaning what it has always meant. */
const SIGNED = 'a duration takes no sign, since it replaces the old value and is not added to it';

/** A place where a user can type our keys: an object's own metadata, or a template's. */
interface Place {
  readonly where: string;
  /** For a template, of an object that is made from it. */
  readonly scope: Scope;
  readonly stored?: KubeObject;
}

interface Remark {
  readonly text: string;
  readonly denies?: boolean;
}

/** What a controller makes has its keys from a template. Denying it would stop the workload, and tell nobody. */
export function isTypedByUser({ object, old }: Admission): boolean {
  return old !== undefined || !(controllerOf(object) ?? object.labels?.[FOREIGN_LABELS.deployerFor]);
}

/** Judges the keys that this request sets or changes. What is already stored never blocks it. */
export function judgeKeys(admission: Admission): Verdict {
  const typedByUser = isTypedByUser(admission);
  const controller = controllerOf(admission.object);
  // A built-in parent's template was judged where it was typed. An operator's was not.
  if (!typedByUser && (!controller || workloadKindOf(controller))) return {};

  const remarks = [...remarksOn(admission), judgeOwner(admission), judgeSelector(admission)];
  const all = remarks.filter((each) => each !== undefined);
  const denials = all.filter(({ denies }) => denies && typedByUser);
  return {
    warnings: all.filter((each) => !denials.includes(each)).map(({ text }) => text),
    denial: denials.length > 0 ? { message: denials.map(({ text }) => text).join(' ') } : undefined,
  };
}

/** For a kind on which none of our keys means anything until it is named. */
export function warnOfUnnamedKind({ object, old, raw, rawOld, resource }: Admission): Verdict {
  const [metadata = {}, stored] = [raw.metadata, rawOld?.metadata];
  if (!resource || (!old && controllerOf(object))) return {};
  const { kind } = resource;
  const annotations = typed(metadata.annotations, stored?.annotations).filter(([key]) => !MARK_KEYS.has(key));
  const warnings = [...annotations, ...typed(metadata.labels, stored?.labels)].map(([key]) => {
    const setting = settingNamed(key);
    if (setting) return `${key} ${whyNotOnKind(kind, setting, fullName(resource))}`;
    return `${quote(key)} ${LABEL_KINDS.has(key) ? `means nothing on ${withArticle(kind)}` : describeUnknown(key)}`;
  });
  return { warnings };
}

function remarksOn(admission: Admission): (Remark | undefined)[] {
  const { old, raw, rawOld } = admission;
  const before = old && rawOld ? placesIn({ ...admission, object: old }, rawOld) : [];
  // A Namespace is under its own ceilings, and a `ttl` that is a time is measured from the object's creation.
  const created = { ...admission.object, createdAt: admission.object.createdAt ?? admission.now };
  const namespace = created.kind === 'Namespace' ? created : admission.namespace;
  return placesIn({ ...admission, object: created, namespace }, raw).flatMap(({ where, scope }) => {
    const { object } = scope;
    const stored = before.find((each) => each.where === where)?.scope.object;
    const place = { where, scope, stored };
    const handedDown = where ? undefined : copiedFromNamedOwner(scope);
    const annotations = holdsCopiedSettings(object)
      ? []
      : typed(object.annotations, stored?.annotations).filter(([key, value]) => handedDown?.[key] !== value);
    // A Job or ReplicationController without labels is given its template's.
    const known = where
      ? stored?.labels
      : { ...(raw as RawParent).spec?.template?.metadata?.labels, ...stored?.labels };
    return [
      ...annotations.map(([key, value]) => judgeAnnotation(place, key, value)),
      ...typed(object.labels, known).map(([key, value]) => judgeLabel(place, key, value)),
      ...newlyShadowed(place, annotations),
    ];
  });
}

/** What an operator copies to its children was judged on the resource that it comes from. */
function copiedFromNamedOwner({ object, owners: [owner] }: Scope): Strings | undefined {
  return owner && controllerOf(object) && isNamedKind(owner.kind) ? owner.annotations : undefined;
}

function placesIn(top: Scope, raw: RawObject): Place[] {
  const { jobTemplate, template = jobTemplate?.spec?.template } = (raw as RawParent).spec ?? {};
  const job = jobTemplate && madeBy(top, 'Job', jobTemplate.metadata);
  const childKind = CHILD_KIND[top.object.kind];
  const pod = template && madeBy(job ?? (childKind ? madeBy(top, childKind) : top), 'Pod', template.metadata);
  return [
    { where: '', scope: top },
    ...(job ? [{ where: ' in the job template', scope: job }] : []),
    ...(pod ? [{ where: ' in the pod template', scope: pod }] : []),
  ];
}

function madeBy(parent: Scope, kind: Kind, metadata?: RawMetadata): Scope {
  const ownerReferences = [{ ...referenceTo(parent.object), controller: true }];
  const object = trim(kind, { metadata: { ...metadata, ownerReferences } });
  return { ...parent, object, owners: [parent.object, ...parent.owners] };
}

function typed(entries: Strings | undefined, stored: Strings | undefined): [string, string][] {
  return Object.entries(entries ?? {}).filter(([key, value]) => isOurKey(key) && stored?.[key] !== value);
}

function settingNamed(key: string): SettingKey | undefined {
  return SETTING_KEYS.find((each) => KEYS[each] === key);
}

function judgeAnnotation({ where, scope, stored }: Place, key: string, text: string): Remark | undefined {
  if (MARK_KEYS.has(key)) return undefined;
  const name = settingNamed(key);
  if (!name) return misplaced(key, where, LABEL_KINDS.has(key) ? 'must be a label, not an annotation' : undefined);

  const { parse, accepted } = SETTINGS[name];
  const problem = parse(text).problem ?? (text.trim().startsWith('+') ? SIGNED : undefined);
  if (problem && appliesTo(name, scope.object.kind)) {
    return { text: describeBadValue(key + where, text, problem, accepted), denies: true };
  }
  const why = whyVoid(scope, name, stored) ?? whyCapped(scope, name) ?? whyPartial(scope, name);
  return why ? { text: `${key}${where} ${why}` } : undefined;
}

/** A new `owner` voids settings that the request does not touch. */
function newlyShadowed({ scope, stored }: Place, annotations: readonly [string, string][]): Remark[] {
  const isTyped = (name: SettingKey): boolean => annotations.some(([key]) => key === KEYS[name]);
  if (!stored || !isTyped('owner')) return [];
  return SETTING_KEYS.filter((name) => ownText(scope.object, name) !== undefined && !isTyped(name)).flatMap((name) => {
    const why = !whyVoid({ ...scope, object: stored }, name) && whyVoid(scope, name, stored);
    return why ? { text: `${KEYS[name]} ${why}` } : [];
  });
}

function judgeLabel({ where, scope }: Place, key: string, value: string): Remark | undefined {
  const { object } = scope;
  if (!LABEL_KINDS.has(key)) {
    return misplaced(key, where, settingNamed(key) ? 'must be an annotation, not a label' : undefined);
  }
  if ((LABEL_KINDS.get(key) ?? object.kind) !== object.kind && !(key === LABELS.scratch && mayBeScratch(object))) {
    // `kubectl expose pod` copies the pod's labels. What matters there is the selector.
    if (key === LABELS.scratch && object.kind === 'Service') return undefined;
    return { text: `the label ${key}${where} means nothing on ${withArticle(object.kind)}` };
  }
  const why = key === LABELS.scratch && hasScratchLabel(object) && whyNotScratch(scope);
  if (why) return { text: `the label ${key}${where} ${why}` };
  if (key === LABELS.exclusive && value === '') {
    return { text: describeBadValue(key + where, value, 'it is empty', 'a key such as db-migration'), denies: true };
  }
  if (key === LABELS.mode && !MODES.some((mode) => mode === value) && !meansChoice(value, 'off')) {
    return { text: describeBadValue(key, value, 'it is not a mode', alternatives(MODES)), denies: true };
  }
  return undefined;
}

function misplaced(key: string, where: string, hint: string | undefined): Remark {
  return { text: `${quote(key)}${where} ${hint ? `${hint}, and has no effect here` : describeUnknown(key)}` };
}

function describeUnknown(key: string): string {
  const known = [...Object.values(KEYS), LABELS.mode, LABELS.profile, LABELS.scratch, LABELS.exclusive];
  const nearest = nearestTo(
    key.slice(PREFIX.length),
    known.map((each) => each.slice(PREFIX.length)),
  );
  const hint = nearest ? `did you mean ${PREFIX}${nearest}?` : 'tether explain lists the settings of an object';
  return `is not a key that kube-tether knows; ${hint}`;
}

function judgeOwner({ object, old }: Admission): Remark | undefined {
  const name = namedOwner(object);
  if (!name || ownText(object, 'owner') === ownText(old, 'owner')) return undefined;
  return isNamed(object, name)
    ? { text: `${KEYS.owner}: ${nameOf(name)} cannot own itself.`, denies: true }
    : undefined;
}

function judgeSelector({ object, old, raw }: Admission): Remark | undefined {
  const selector = (raw as { spec?: { selector?: Strings } }).spec?.selector;
  if (old || object.kind !== 'Service' || selector?.[LABELS.scratch] === undefined) return undefined;
  const remedy = 'If you remove that label to keep the pod, remove it from the selector too';
  return { text: `${nameOf(object)} selects its pod by the label ${LABELS.scratch}. ${remedy}` };
}

export function judgeOptIn({ object, old }: Admission, ownNamespace: string): Verdict {
  const mode = object.labels?.[LABELS.mode];
  const optsIn = (mode === 'enforce' || mode === 'audit') && mode !== old?.labels?.[LABELS.mode];
  if (!optsIn || !neverManaged(ownNamespace).includes(object.name)) return {};
  return { warnings: [`the namespace ${object.name} is never managed, so ${LABELS.mode} has no effect on it`] };
}
