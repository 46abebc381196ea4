import { once } from 'node:events';
import { type Sandbox, startSandbox } from '../../sandbox/sandbox.js';
import { Workspace } from '../../sandbox/workspace.js';
import { commandLine, count, shellWord } from '../../src/base/text.js';
import { LABELS } from '../../src/model/names.js';
import { type ClusterOptions, EXIT } from '../shared/options.js';
import { note, print, printJson } from '../shared/output.js';
import { SCENE_NAMES, type SceneName } from './act.js';
import { perform, type Performance } from './perform.js';
import { render, wrap } from './render.js';
import { logOf, MAIN, startService } from './service.js';
import { defineWidgets } from './widgets.js';

export interface DemoOptions extends Pick<ClusterOptions, 'output'> {
  readonly keep?: boolean;
}

const INTRODUCTION =
  'This is a real Kubernetes control plane on loopback, with simulated nodes that run no containers. Each scene is ' +
  `played in two namespaces, one plain and one labelled ${LABELS.mode}=enforce, and shows what watches saw.`;

/** However this process ends, Ctrl-C included, its workspaces take their processes and files with them. */
export async function demo(options: DemoOptions, chosen: readonly SceneName[]): Promise<number> {
  const scenes = chosen.length > 0 ? [...new Set(chosen)] : SCENE_NAMES;
  const width = Math.min(Math.max(process.stdout.columns || 110, 70), 130);
  const asText = options.output !== 'json';
  // The garbage collector would take half a minute to learn of a kind that came after it.
  const sandbox = await startSandbox({ onProgress: note, beforeControllers: defineWidgets, sessions: true });
  const workspace = new Workspace('tether-demo-');
  const watches = new AbortController();
  try {
    note(`Starting kube-tether and ${count(scenes.length, 'scene')}`);
    const ready = startService(sandbox, workspace);
    // It may fail before the first act waits for it.
    ready.catch(() => undefined);
    if (asText) print('', ...wrap(INTRODUCTION, width), '');

    const acts: Performance[] = [];
    for await (const act of perform(scenes, { sandbox, workspace, ready, signal: watches.signal })) {
      acts.push(act);
      if (asText) print(...render(act, width));
    }
    watches.abort();
    const broken = acts.filter(({ tethered }) => !tethered.kept);
    if (!asText) printJson({ kept: broken.length === 0, acts, kubeconfig: options.keep && sandbox.kubeconfig });
    else if (broken.length === 0) print(`Every promise was kept (${acts.length} of ${acts.length}).`);
    else
      print(`${broken.length} of ${count(acts.length, 'promise')} BROKEN:`, ...broken.map(({ title }) => `  ${title}`));

    if (options.keep) {
      const stopRequested = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
      for (const line of invitation(sandbox, workspace)) (asText ? print : note)(line);
      await stopRequested;
    }
    return broken.length === 0 ? EXIT.ok : EXIT.failed;
  } finally {
    watches.abort();
    await workspace.close();
    await sandbox.stop();
  }
}

function invitation({ kubeconfig, binDir }: Sandbox, workspace: Workspace): string[] {
  return [
    '',
    'The sandbox and the service stay up until you press Ctrl-C. In another terminal:',
    '',
    `  export KUBECONFIG=${shellWord(kubeconfig)} PATH=${shellWord(binDir)}:"$PATH"`,
    `  kubectl label namespace default ${LABELS.mode}=enforce`,
    '  kubectl create deployment web --image=busybox --replicas=3',
    `  ${commandLine(process.execPath, ...MAIN, 'explain', 'deployment/web')}`,
    '  kubectl delete deployment web',
    `  ${commandLine(process.execPath, ...MAIN, 'scan')}`,
    '',
    'Its nodes run no containers: attach and exec stay silent, a pod runs until it is deleted, and',
    'it then takes its whole grace period, so that delete returns after 30 s.',
    `The service logs to ${logOf(workspace)}`,
  ];
}
