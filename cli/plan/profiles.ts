// `--profiles FILE` and `--profile NAME`.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { messageOf, UserError } from '../../src/base/errors.js';
import { quote } from '../../src/base/text.js';
import { describeChoice, profilesAwaiting } from '../../src/features/profiles/labels.js';
import { LABELS } from '../../src/model/names.js';
import type { ObjectIndex } from '../../src/model/object-index.js';
import type { KubeObject } from '../../src/model/objects.js';
import { readProfiles } from '../../src/model/profile-values.js';
import type { Profile } from '../../src/model/profiles.js';
import { type Installation, modeOf } from '../../src/model/scope.js';
import { describeBadValue } from '../../src/model/settings.js';
import type { ClusterOptions } from '../shared/options.js';
import { note, pasteable } from '../shared/output.js';
import type { Selection } from '../shared/selection.js';

/** They bear on a plan too, and `plan` takes them as flags. */
const OTHER_VALUES = ['settings', 'lifetimeKinds', 'parentKinds'];

/** Of a file of the chart's values, or of one that holds only the profiles, as `serve` takes them. */
export function profilesInFile(file: string): Profile[] {
  let values: Record<string, unknown> | null;
  try {
    // Helm reads YAML 1.1, in which a bare off is false.
    values = parse(readFileSync(file, 'utf8'), { version: '1.1', prettyErrors: true }) as typeof values;
  } catch (error) {
    const [cause = ''] = messageOf(error).split(/:?\n/);
    throw new UserError(`--profiles takes a file of YAML or JSON, and ${quote(file)} cannot be read: ${cause}`);
  }
  const keys = typeof values === 'object' && values !== null ? Object.keys(values) : [];
  const isOfChart = keys.some((key) => [...OTHER_VALUES, 'image', 'server'].includes(key));
  if (!values || (!keys.includes('profiles') && (keys.length === 0 || isOfChart)))
    throw new UserError(`--profiles: ${quote(file)} holds no profiles. To preview having none, write profiles: {}`);
  if (!keys.includes('profiles')) return readProfiles(values, file);
  for (const key of OTHER_VALUES.filter((each) => Object.keys(values[each] ?? {}).length > 0))
    note(`The ${key} in ${file} are not previewed: give them as flags`);
  return readProfiles(values.profiles, file);
}

export function chosenProfile(
  { profile: typed, namespace, allNamespaces }: Selection & { readonly profile?: string },
  { profiles }: Installation,
): Profile | undefined {
  if (typed === undefined) return undefined;
  if (!profiles)
    throw new UserError("--profile: the service's profiles cannot be read. Give them with --profiles FILE");
  const profile = profiles.find(({ name }) => name === typed.trim());
  if (!profile) {
    const choice = `${describeChoice(typed, profiles)}, or give a file that has it with --profiles`;
    throw new UserError(describeBadValue('--profile', typed, 'there is no such profile', choice));
  }
  if (profile.names.length === 0 && (allNamespaces ?? !namespace))
    throw new UserError(`the profile ${profile.name} matches no names, so choose a namespace with -n`);
  return profile;
}

/** By name: the one namespace that was read, or else those that have the profile or match it alone. */
export function takersOf(
  profile: Profile,
  index: ObjectIndex,
  installation: Installation,
  only: string | undefined,
): Map<string, KubeObject> {
  function takes(namespace: KubeObject): boolean {
    if (only) return namespace.name === only;
    const [match, other] = profilesAwaiting(namespace, installation);
    return namespace.labels?.[LABELS.profile] === profile.name || (match === profile && !other);
  }
  const takers = index.inNamespace('').filter((each) => each.kind === 'Namespace' && takes(each));
  return new Map(takers.map((each) => [each.name, each]));
}

/** The commands that would make the plan true. A namespace that has opted in keeps its mode. */
export function describeLabelling(
  { name, mode = 'enforce' }: Profile,
  takers: ReadonlyMap<string, KubeObject>,
  { namespace }: Installation,
  options: ClusterOptions,
): string[] {
  const lacking = [...takers.values()].filter(({ labels }) => labels?.[LABELS.profile] !== name);
  const commands = [true, false].flatMap((isOff) => {
    const names = lacking.filter((each) => (modeOf(each, namespace) === 'off') === isOff).map((each) => each.name);
    const labels = [`${LABELS.profile}=${name}`, ...(isOff ? [`${LABELS.mode}=${mode}`] : [])];
    const command = pasteable(['kubectl', 'label', '--overwrite', 'namespace', ...names, ...labels], options);
    return names.length > 0 ? `  ${command}` : [];
  });
  return commands.length > 0 ? ['', `To give ${lacking.length > 1 ? 'them' : 'it'} the profile:`, ...commands] : [];
}
