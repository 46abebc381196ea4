import { formatDuration } from '../../src/base/duration.js';
import { UserError } from '../../src/base/errors.js';
import { count, nameOf, quote } from '../../src/base/text.js';
import { wholeSecond } from '../../src/base/time.js';
import { optedIn } from '../../src/inspect/opt-in.js';
import { type Step, Timeline } from '../../src/inspect/timeline.js';
import type { KubeClient } from '../../src/kube/api/client.js';
import { discover } from '../../src/kube/api/discovery.js';
import { LIST_FLAGS, resolveEntry } from '../../src/model/kind-lists.js';
import { KINDS, kindsWith, type NamedResource, nameKinds } from '../../src/model/kinds.js';
import type { MetadataEdit } from '../../src/model/metadata-edit.js';
import { LABELS } from '../../src/model/names.js';
import { type KubeObject, namespaceOf } from '../../src/model/objects.js';
import { describeCause, describeHold, fieldsOf, foretellPlan } from '../../src/model/plan-text.js';
import { describeVoidIn } from '../../src/model/profiles.js';
import type { Installed } from '../shared/installed.js';
import { EXIT } from '../shared/options.js';
import { note, print, printJson, table } from '../shared/output.js';
import { Reading } from '../shared/reading.js';
import { shownAction } from '../shared/restraints.js';
import { readWorkloads } from '../shared/selection.js';
import { installationOf, kindEntriesOf } from '../shared/serve-options.js';
import type { PlanOptions } from './options.js';
import { chosenProfile, describeLabelling, profilesInFile, takersOf } from './profiles.js';
import { describeTotals, totalsOf } from './totals.js';

export async function plan(typed: Omit<PlanOptions, 'profiles'> & { readonly profiles?: string }): Promise<number> {
  const options = { ...typed, profiles: typed.profiles === undefined ? undefined : profilesInFile(typed.profiles) };
  const reading = await Reading.begin(options);
  const { client, installed } = reading;
  const namedBefore = kindsWith('lifetime', 'parent');
  const supposed = withGivenFlags(installed, options);
  const profile = chosenProfile(options, supposed);
  await nameGivenKinds(client, options, supposed);
  for (const why of describeVoidIn(options.profiles)) note(`Warning: ${why}`);
  reading.needsFlags();
  const { namespace, ...selection } = await readWorkloads(reading, options);
  const pauses = await reading.pauses();

  const takers = profile && takersOf(profile, reading.index, supposed, namespace);
  const isSelected = (object: KubeObject): boolean =>
    selection.isSelected(object) && (takers?.has(namespaceOf(object)) ?? true);
  const editOf = ({ name }: KubeObject): MetadataEdit => ({
    annotations: options.set,
    labels: takers?.has(name) ? { [LABELS.profile]: profile?.name } : undefined,
  });
  const { snapshot, stamped } = optedIn(reading.snapshot(supposed), editOf, { ...installed, named: namedBefore });
  const timeline = new Timeline(snapshot, wholeSecond(snapshot.now + options.within));
  const needEvents = timeline.objectsThatNeedEvents();
  await reading.events(({ uid }) => needEvents.has(uid));
  const undated = timeline
    .undatedRuns()
    .filter(isSelected)
    .map((run) => ({ namespace: run.namespace, object: nameOf(run) }));
  const steps = timeline.play(pauses).filter(({ object }) => isSelected(object));
  const totals = totalsOf(steps, stamped.filter(isSelected));

  const complete = reading.isComplete;
  if (options.output === 'json') {
    const actions = steps.map((step) =>
      Object.assign(
        shownAction(step, step.at),
        { message: messageOf(step), contact: step.contact, heldBy: step.held?.by },
        fieldsOf(step.plan.setting),
      ),
    );
    printJson({ complete, actions, undated, totals, unread: reading.gaps });
  } else {
    const rows = steps.map(rowOf);
    if (rows.length > 0) print(table([['WHEN', 'NAMESPACE', 'OBJECT', 'ACTION', 'CONTACT', 'WHY'], ...rows]), '');
    const among = takers ? `${count(takers.size, 'namespace')} of the profile ${profile.name}` : 'all namespaces';
    const where = `in ${namespace ?? among}`;
    const amount = steps.length > 0 ? count(steps.length, 'action') : 'no action';
    print(
      `Under enforce, ${amount} within ${formatDuration(options.within)} ${where}.${complete ? '' : ' The plan is incomplete.'}`,
    );
    print(describeTotals(totals, steps));
    if (takers) print(describeLabelling(profile, takers, installed, options));
    if (undated.length > 0) {
      const names = undated.map(({ namespace, object }) => [namespace, object]);
      print(
        '',
        'These also go at their detached-ttl, which begins when their node is read and has no session open:',
        table(names, '  '),
      );
    }
  }
  reading.noteGaps();
  if (!complete) return EXIT.incomplete;
  return options.exitCode && steps.length > 0 ? EXIT.found : EXIT.ok;
}

function rowOf(step: Step): string[] {
  const { at, namespace, object, action } = shownAction(step, step.at);
  return [
    at,
    namespace,
    object,
    step.held ? `${action} (held: ${step.held.by})` : action,
    step.contact ?? '-',
    describeCause(step.object, step.plan),
  ];
}

function messageOf({ object, plan, held }: Step): string {
  return held ? describeHold(object, plan, held.because) : foretellPlan(object, plan, false);
}

function withGivenFlags(installed: Installed, options: PlanOptions): Installed {
  const { bulletin, flags, namespace } = installed;
  return {
    ...installed,
    flags: { ...flags, ...installationOf({ ...options, namespace }).flags },
    profiles: options.profiles ?? installed.profiles,
    bulletin: {
      ...bulletin,
      nodeQuarantineMs: options.nodeQuarantine ?? bulletin?.nodeQuarantineMs,
      maxActionsPerMinute: options.maxActionsPerMinute ?? bulletin?.maxActionsPerMinute,
      clusterBrake: options.clusterBrake ?? bulletin?.clusterBrake,
    },
  };
}

/** A list that is given replaces the installed one. */
async function nameGivenKinds(client: KubeClient, options: PlanOptions, { profiles }: Installed): Promise<void> {
  const given = { lifetime: options.lifetimeKinds, parent: options.parentKinds };
  if (!given.lifetime && !given.parent && !options.profiles) return;
  const discovery = await discover(client);
  const named = kindEntriesOf({ ...options, profiles }).flatMap((entry) => {
    const found = resolveEntry(entry, discovery);
    if ('why' in found)
      throw new UserError(`${LIST_FLAGS[entry.role]}: ${quote(entry.word)} cannot be named: ${found.why}.`);
    return found.is === 'served' ? found.resource : [];
  });
  const listOf = (role: keyof typeof given): NamedResource[] => [
    ...(given[role] ? [] : kindsWith(role).map((kind) => ({ ...KINDS[kind], role }))),
    ...named.filter((each) => each.role === role),
  ];
  nameKinds([...listOf('lifetime'), ...listOf('parent')]);
}
