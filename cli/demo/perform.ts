import type { Sandbox } from '../../sandbox/sandbox.js';
import type { Workspace } from '../../sandbox/workspace.js';
import { KINDS } from '../../src/model/kinds.js';
import { LABELS } from '../../src/model/names.js';
import type { Strings } from '../../src/model/objects.js';
import type { Act, Outcome, SceneName } from './act.js';
import { caughtTypo } from './scenes/brake.js';
import { ghostPod } from './scenes/ghost.js';
import { deletedCustomResource } from './scenes/operator.js';
import { previewEnvironment } from './scenes/preview.js';
import { racingDeployers, racingMigrations } from './scenes/race.js';
import { abandonedRun } from './scenes/run.js';
import { stuckPod } from './scenes/stuck.js';
import { deletedDeployment, deletedJob } from './scenes/teardown.js';
import { Side } from './side.js';
import { watchCluster } from './sightings.js';
import { type Entry, timelineOf } from './timeline.js';

const SCENES: Record<SceneName, readonly Act[]> = {
  teardown: [deletedDeployment, deletedJob],
  operator: [deletedCustomResource],
  stuck: [stuckPod],
  ghost: [ghostPod],
  run: [abandonedRun],
  preview: [previewEnvironment],
  race: [racingDeployers, racingMigrations],
  brake: [caughtTypo],
};

/** How long an act may take before its promise counts as broken. */
const PATIENCE_MS = 30_000;

export interface Seen extends Outcome {
  readonly namespace: string;
  readonly timeline: Entry[];
}

export interface Performance {
  readonly scene: SceneName;
  readonly title: string;
  readonly premise: string;
  readonly plain: Seen;
  readonly tethered: Seen;
}

export interface Stage {
  readonly sandbox: Sandbox;
  readonly workspace: Workspace;
  /** Resolves once the service works. Namespaces are made in the meantime. */
  readonly ready: Promise<void>;
  readonly signal: AbortSignal;
}

/** Plays all the acts at once, and gives them in order as they end. */
export async function* perform(scenes: readonly SceneName[], stage: Stage): AsyncGenerator<Performance> {
  const { sandbox, workspace, ready, signal } = stage;
  const sides = new Map<string, Side>();
  await watchCluster(sandbox.client, signal, (sighting) => {
    const { kind, name, object } = sighting;
    // The Event of a deleted Namespace is in `default`.
    const about = object.involvedObject ?? { kind, name };
    sides.get((about.kind === 'Namespace' ? about.name : object.metadata?.namespace) ?? '')?.sightings.push(sighting);
  });

  async function open(name: string, labels: Strings, annotations: Strings | undefined): Promise<Side> {
    const side = new Side(name, sandbox, workspace);
    sides.set(name, side);
    await sandbox.client.create(KINDS.Namespace, { metadata: { name, labels, annotations } });
    const account = `/api/v1/namespaces/${name}/serviceaccounts/default`;
    await side.until('a service account', () => sandbox.client.call('GET', account).catch(() => undefined));
    return side;
  }

  async function play(scene: SceneName, act: Act): Promise<Performance> {
    const [plain, tethered] = await Promise.all([
      open(`${act.id}-plain`, {}, act.namespaceAnnotations),
      open(`${act.id}-tethered`, { [LABELS.mode]: 'enforce' }, act.namespaceAnnotations),
      ready,
    ]);
    await Promise.all([act.play(plain), act.play(tethered)]);
    await tethered.watchFor(
      () => act.isOver(tethered) && (!act.endsUnaided || act.isOver(plain)),
      act.patienceMs ?? PATIENCE_MS,
    );
    const seen = (side: Side): Seen => ({
      namespace: side.namespace,
      timeline: timelineOf(side.said, side.sightings, act.events),
      ...act.outcome(side),
    });
    return { scene, title: act.title, premise: act.premise, plain: seen(plain), tethered: seen(tethered) };
  }

  const performances = scenes.flatMap((scene) => SCENES[scene].map((act) => play(scene, act)));
  // A later act may fail while an earlier one is awaited. Its error is thrown in its turn.
  void Promise.allSettled(performances);
  for (const performance of performances) yield await performance;
}
