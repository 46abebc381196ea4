// The CEL of the two webhooks that guard an outage. While we are down it alone decides: what it matches is refused.
import { NEVER, SECOND } from '../src/base/duration.js';
import { WORKLOAD_KINDS } from '../src/model/kinds.js';
import { FINALIZER, LABELS, MARKS, NAME, PREFIX } from '../src/model/names.js';
import { NOT_SCRATCH } from '../src/model/pod-roles.js';
import { endsNamespaces, lifetimeIn, OWN_LIFETIMES, type Profile } from '../src/model/profiles.js';
import { isLifetime, KEYS, SETTING_KEYS, SETTINGS } from '../src/model/settings.js';
import { keysThatMayEnd } from '../src/validation/delete-right.js';
import { allOf, anyOf, differs, list, profileLabel, RESOURCE, resourceOf, type Side } from './cel.js';

/** They delete on nobody's behalf who could deploy again, and would stall on a refusal. */
const CONTROL_PLANE = [
  'system:kube-controller-manager',
  ...[
    'generic-garbage-collector',
    'namespace-controller',
    'cronjob-controller',
    'ttl-after-finished-controller',
    'deployment-controller',
  ].map((name) => `system:serviceaccount:kube-system:${name}`),
  'system:serviceaccount:openshift-infra:deploymentconfig-controller',
];

export function beginsTeardown(ownNamespace: string): string {
  return allOf(
    `'${FINALIZER}' in oldObject.metadata.?finalizers.orValue([])`,
    '!has(oldObject.metadata.deletionTimestamp)',
    `!(request.userInfo.username in ${list([`system:serviceaccount:${ownNamespace}:${NAME}`, ...CONTROL_PLANE])})`,
  );
}

const annotations = (side: Side): string => `${side}.metadata.?annotations.orValue({})`;
const scratchLabel = (side: Side): string => `${side}.metadata.?labels[?'${LABELS.scratch}'].orValue('false')`;

// Each of these takes a key as an expression.
const has = (side: Side, key: string): string => `${key} in ${annotations(side)}`;
const textOf = (side: Side, key: string, unset = "'never'"): string =>
  `string(${annotations(side)}[?${key}].orValue(${unset}))`;
const isChanged = (key: string): string => differs((side) => textOf(side, key));
const isEndless = (text: string): string => `${text}.trim().upperAscii() in ['NEVER', 'FOREVER', 'NONE']`;

const DATE = '[0-9]{4}-[0-9]{2}-[0-9]{2}';
const TIME = `${DATE}(T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2}))?`;
const DURATION = '([0-9]{1,9} ?(S|SECS?|SECONDS?|M|MINS?|MINUTES?|H|HRS?|HOURS?|D|DAYS?|W|WKS?|WEEKS?) ?)+';
const UNITS = "{'S': 1, 'M': 60, 'H': 3600, 'D': 86400, 'W': 604800}";
const SECONDS = `v.findAll('[0-9]+ ?[A-Z]').map(t, int(t.find('[0-9]+')) * ${UNITS}[t.find('[A-Z]')]).sum()`;
/** The end that `v` stands for. A date means its end. */
const END = `!v.contains('-') ? int(timestamp(oldObject.metadata.creationTimestamp)) + ${SECONDS} : size(v) > 10 ? int(timestamp(v)) : int(timestamp(v + 'T00:00:00Z')) + 86400`;

/** False where a spelling is beyond CEL. It has no variables, so a list of one item stands in for each. */
function comesSooner(key: string, unset?: (side: Side) => string): string {
  const [was, is] = (['oldObject', 'object'] as const).map((side) => textOf(side, key, unset?.(side)));
  const texts = `[${was ?? ''}, ${is ?? ''}].map(v, v.trim().upperAscii())`;
  const isEarlier = `p.all(v, size(v) < 100 && v.matches('^(${TIME}|${DURATION})$')) && [p.map(v, ${END})].exists(e, e[1] < e[0])`;
  return `[${texts}].exists(p, !(${isEndless('p[1]')}) && (${isEndless('p[0]')} || ${isEarlier}))`;
}

function mapOf(entries: readonly (readonly [key: string, value: string])[]): string {
  return `{${entries.map(([key, value]) => `'${key}': ${value}`).join(', ')}}`;
}

/** The keys that count on the request's kind, without their prefix. */
const KEYS_HERE = `${mapOf(
  [...WORKLOAD_KINDS, 'Namespace' as const].map((kind) => [resourceOf(kind), list(keysThatMayEnd(kind))]),
)}[?(${RESOURCE})].orValue(${list(keysThatMayEnd('ConfigMap'))})`;
/** Of each lifetime. */
const DEFAULTS = mapOf(
  SETTING_KEYS.filter(isLifetime).map((key) => [KEYS[key], `'${SETTINGS[key].default ?? 'never'}'`]),
);

const [KEEP_UNTIL, NOTICE, SLEEP] = [`'${KEYS['keep-until']}'`, `'${KEYS['expiry-notice']}'`, `'${KEYS.sleep}'`];
const isSleepOff = (side: Side): string => `${textOf(side, SLEEP)}.trim().upperAscii() in ['OFF', 'FALSE']`;

const SETS_AN_END = `${KEYS_HERE}.map(k, '${PREFIX}' + k).exists(k, ${allOf(
  isChanged('k'),
  has('object', 'k'),
  `(k in ${DEFAULTS} ? ${comesSooner('k', () => `${DEFAULTS}[k]`)} : !(${isEndless(textOf('object', 'k'))}))`,
)})`;

const hasOneOf = (profiles: readonly Profile[]): string[] =>
  profiles.length > 0 ? [`${profileLabel('object')} in ${list(profiles.map(({ name }) => name))}`] : [];

const hastensAnEnd = (profiles: readonly Profile[]): string =>
  allOf(
    // On a Namespace that has no lifetime of its own, they are only defaults.
    anyOf(
      `${RESOURCE} != '${resourceOf('Namespace')}'`,
      ...keysThatMayEnd('Namespace').map((key) => has('object', `'${KEYS[key]}'`)),
      ...hasOneOf(profiles.filter(endsNamespaces)),
    ),
    anyOf(
      allOf(has('oldObject', KEEP_UNTIL), `!(${has('object', KEEP_UNTIL)})`),
      allOf(has('oldObject', SLEEP), `!(${isSleepOff('oldObject')})`, isSleepOff('object')),
      `[${KEEP_UNTIL}, ${NOTICE}, ${SLEEP}].exists(k, ${allOf(has('oldObject', 'k'), isChanged('k'), comesSooner('k'))})`,
    ),
  );

const FORGES_A_MARK = `${list([MARKS.terms, MARKS.madeBy])}.exists(k, ${allOf(has('object', 'k'), isChanged('k'))})`;

const MAKES_SCRATCH = allOf(
  differs(scratchLabel),
  `${RESOURCE} in ${list(WORKLOAD_KINDS.map(resourceOf))}`,
  `!${scratchLabel('object')}.lowerAscii().matches('${NOT_SCRATCH.source}')`,
);

/** A Namespace is given a profile that ends it sooner, or loses the annotation that outranked its profile's. */
function takesEndFrom(profiles: readonly Profile[]): string[] {
  return OWN_LIFETIMES.flatMap((key) => {
    const spans = profiles.flatMap((profile) => {
      const span = lifetimeIn(profile, key);
      return span < NEVER ? [[profile.name, `'${Math.ceil(span / SECOND)}s'`] as const] : [];
    });
    const given = (side: Side): string => `${mapOf(spans)}[?${profileLabel(side)}].orValue('never')`;
    const annotation = `'${KEYS[key]}'`;
    return spans.length > 0 ? allOf(`!(${has('object', annotation)})`, comesSooner(annotation, given)) : [];
  });
}

/**
 * Follows `keysNeedingDeleteRight` as far as one object shows. `profiles` are for the webhook on Namespaces. The right
 * comes last, since it is dear to ask.
 */
export function borrowsTheDeleteRight(profiles: readonly Profile[] = []): string {
  const byAnnotation = allOf(differs(annotations), anyOf(SETS_AN_END, hastensAnEnd(profiles), FORGES_A_MARK));
  return allOf(
    anyOf(byAnnotation, MAKES_SCRATCH, ...takesEndFrom(profiles)),
    "!authorizer.requestResource.check('delete').allowed()",
  );
}
