// The CEL that the API server evaluates before it calls us. It only saves calls: the rules decide again.
import { ATTRIBUTED_KEYS } from '../src/features/people/stamps.js';
import { CHILD_KIND, type Kind, KINDS, REVIEWED_KINDS, WORKLOAD_KINDS } from '../src/model/kinds.js';
import { FINALIZER, FOREIGN_ANNOTATIONS, FOREIGN_LABELS, LABELS, MARKS, NAME, PREFIX } from '../src/model/names.js';
import type { Profile } from '../src/model/profiles.js';
import { KEYS } from '../src/model/settings.js';
import { allOf, anyOf, differs, list, profileLabel, RESOURCE, resourceOf, type Side } from './cel.js';

const CREATE = "request.operation == 'CREATE'";
const UPDATE = "request.operation == 'UPDATE'";
const FIELD_MANAGER = "request.options.?fieldManager.orValue('')";
const NOT_OUR_WRITE = `${FIELD_MANAGER} != '${NAME}'`;
const TERMINATING = 'has(object.metadata.deletionTimestamp)';
const CHILD_PARENT = `oldObject.metadata.?ownerReferences.orValue([]).exists(r, r.?controller.orValue(false) && r.kind in ${list(Object.keys(CHILD_KIND))})`;

const OWN = ['metadata'];
const TEMPLATES = ['?spec.?template', '?spec.?jobTemplate', '?spec.?jobTemplate.?spec.?template'].map(
  (path) => `${path}.?metadata`,
);

function mapsIn(places: string[]): ((side: Side) => string)[] {
  return places.flatMap((place) =>
    ['labels', 'annotations'].map((map) => (side: Side) => `${side}.${place}.?${map}.orValue({})`),
  );
}

function annotation(key: string): (side: Side) => string {
  return (side) => `${side}.metadata.?annotations[?'${key}'].orValue('')`;
}

/** Nearly every parent has `created-by`, and operators copy it to all that they make. */
function carriesOurKeys(side: Side): string {
  const isOurs = `k.startsWith('${PREFIX}') && k != '${MARKS.createdBy}'`;
  return anyOf(...mapsIn(OWN).map((map) => `${map(side)}.exists(k, ${isOurs})`));
}

const ATTRIBUTED = list([MARKS.createdBy, MARKS.setBy, ...ATTRIBUTED_KEYS.map((key) => KEYS[key])]);
const isControlled = (side: Side): string =>
  `${side}.metadata.?ownerReferences.orValue([]).exists(r, r.?controller.orValue(false))`;
const valueOfK = (side: Side): string => `${side}.metadata.?annotations[?k].orValue('')`;
/** Anyone can claim our field manager, so that exempts no write from this. */
const NAMES_SOMEBODY = `${ATTRIBUTED}.exists(k, ${valueOfK('object')} != (${CREATE} || (${isControlled('oldObject')} && !${isControlled('object')}) ? '' : ${valueOfK('oldObject')}))`;

/** A key under our prefix was set, changed or removed. Of the marks, only `made-by` has a rule. */
function ourKeysChanged(places: string[]): string {
  const theirs = `k.startsWith('${PREFIX}') && !(k in ${list(Object.values(MARKS).filter((mark) => mark !== MARKS.madeBy))})`;
  return anyOf(
    ...mapsIn(places).flatMap((map) => [
      `${map('object')}.exists(k, ${theirs} && (!(k in ${map('oldObject')}) || ${differs((side) => `${map(side)}[k]`)}))`,
      `${map('oldObject')}.exists(k, ${theirs} && !(k in ${map('object')}))`,
    ]),
  );
}

const NOT_MIRROR = `!object.metadata.?annotations[?'${FOREIGN_ANNOTATIONS.mirror}'].hasValue()`;
const references = (side: Side): string => `${side}.metadata.?ownerReferences.orValue([])`;
/** An `owner` without a reference arrived during an outage, or this update may be dropping `awaits-owner`. */
const OWNER_UNSETTLED = anyOf(
  differs(annotation(KEYS.owner)),
  allOf(`${annotation(KEYS.owner)('object')} != ''`, anyOf(differs(references), `size(${references('object')}) == 0`)),
);

const KEYS_TYPED = `(${CREATE} ? ${carriesOurKeys('object')} : ${ourKeysChanged(OWN)})`;
const REVIEWED = REVIEWED_KINDS.map(resourceOf);
/** These are given their Service's labels, and no owner that would show it. */
const COPIED = ['/endpoints'];

const hasLabel = (key: string): string => `object.metadata.?labels[?'${key}'].hasValue()`;
const hasMark = (key: string): string => `object.metadata.?annotations[?'${key}'].hasValue()`;
/** The mark is rounded up, and creationTimestamp, which is set after the last mutating webhook, is rounded down. */
const HELD_FOR = `(timestamp(object.metadata.creationTimestamp) - timestamp(object.metadata.annotations['${MARKS.admitted}']))`;
/** The mutating webhook's deleted-owner check does not stand for a pod that another webhook has held since. */
const UNCHECKED = allOf(hasMark(MARKS.admitted), `!(${HELD_FOR}.getSeconds() in [0, -1, -2, -3])`);

export const CONDITIONS = {
  mutatePodUpdates: allOf(
    NOT_MIRROR,
    `!${TERMINATING}`,
    anyOf(
      NAMES_SOMEBODY,
      allOf(
        NOT_OUR_WRITE,
        anyOf(
          differs((side) => `size(${side}.spec.?schedulingGates.orValue([]))`),
          differs((side) => `${side}.spec.containers.map(c, c.?image.orValue(''))`),
          differs((side) => `${side}.spec.?initContainers.orValue([]).map(c, c.?image.orValue(''))`),
          OWNER_UNSETTLED,
          differs(annotation(MARKS.madeBy)),
        ),
      ),
    ),
  ),
  mutateParents: allOf(
    anyOf(NOT_OUR_WRITE, NAMES_SOMEBODY),
    `!${TERMINATING}`,
    `!(request.resource.resource == 'replicasets' && ${isControlled('object')})`,
  ),
  mutateOtherKinds: anyOf(
    NAMES_SOMEBODY,
    allOf(
      NOT_OUR_WRITE,
      anyOf(
        allOf(CREATE, `${FIELD_MANAGER} in ${list(['kubectl-run', 'kubectl-expose', 'kubectl-autoscale'])}`),
        carriesOurKeys('object'),
        allOf(UPDATE, carriesOurKeys('oldObject')),
      ),
    ),
  ),
  mutateNamedKinds: anyOf(
    NAMES_SOMEBODY,
    allOf(NOT_OUR_WRITE, anyOf(carriesOurKeys('object'), allOf(UPDATE, carriesOurKeys('oldObject')))),
  ),
  mutateCustomParents: allOf(
    `!${TERMINATING}`,
    anyOf(
      NAMES_SOMEBODY,
      allOf(
        NOT_OUR_WRITE,
        anyOf(
          CREATE,
          `!('${FINALIZER}' in object.metadata.?finalizers.orValue([]))`,
          carriesOurKeys('object'),
          allOf(UPDATE, carriesOurKeys('oldObject')),
        ),
      ),
    ),
  ),
  // A pod with no controller has keys that somebody typed, which are judged as the last mutating webhook leaves them.
  validatePods: anyOf(
    `!${isControlled('object')}`,
    hasLabel(FOREIGN_LABELS.deployerFor),
    hasLabel(LABELS.exclusive),
    UNCHECKED,
  ),
  // Anyone can claim our field manager, so it exempts a write from no check on keys.
  validatePodUpdates: allOf(NOT_MIRROR, ourKeysChanged(OWN)),
  validateParents: anyOf(
    CREATE,
    allOf(TERMINATING, NOT_OUR_WRITE, `!${CHILD_PARENT}`),
    ourKeysChanged([...OWN, ...TEMPLATES]),
    differs(annotation(FOREIGN_ANNOTATIONS.rolloutPhase)),
    // Losing this annotation turns a ReplicaSet's copied settings into its own.
    allOf(
      "request.resource.resource == 'replicasets'",
      `${annotation(FOREIGN_ANNOTATIONS.revision)('object')} == ''`,
      differs(annotation(FOREIGN_ANNOTATIONS.revision)),
    ),
  ),
  validateRolloutStatus: differs(annotation(FOREIGN_ANNOTATIONS.rolloutPhase)),
  validateKeys: KEYS_TYPED,
  validateAnyKind: allOf(`!(${RESOURCE} in ${list([...REVIEWED, ...COPIED])})`, KEYS_TYPED),
  validateExclusive: NOT_MIRROR,
};

/** A profile's name or label may give a Namespace its lifetime. */
export function mutateNamespaces(profiles: readonly Profile[]): string {
  const isCreateOfInterest = profiles.some(({ names }) => names.length > 0)
    ? 'true'
    : anyOf(hasLabel(LABELS.mode), hasLabel(LABELS.profile));
  return anyOf(NAMES_SOMEBODY, `(${CREATE} ? ${isCreateOfInterest} : ${differs(profileLabel)})`);
}

/** One condition, since a rule on any kind matches pods too, and the API server converts the whole pod for each. */
export function validateCreates(customParents: readonly Kind[]): string {
  const others = anyOf(CONDITIONS.validateAnyKind, ...(customParents.length > 0 ? [isChildOf(customParents)] : []));
  return `request.resource.group == '' && request.resource.resource == 'pods' ? ${CONDITIONS.validatePods} : ${others}`;
}

/** A create that no other webhook of ours is called for, by the operator of one of these kinds. */
function isChildOf(parents: readonly Kind[]): string {
  // A late Secret holds up nothing, and is not worth having every password that an operator makes sent to us.
  const covered = [...WORKLOAD_KINDS, 'Secret' as const].map(resourceOf);
  const names = parents.map((kind) => `${KINDS[kind].group}/${KINDS[kind].kind}`);
  return allOf(
    `!(${RESOURCE} in ${list(covered)})`,
    `!${carriesOurKeys('object')}`,
    `${references('object')}.exists(r, r.apiVersion.split('/')[0] + '/' + r.kind in ${list(names)})`,
  );
}
