import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isSea } from 'node:sea';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { LOOPBACK, reservePort } from '../../sandbox/ports.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { hasEnded, type Workspace } from '../../sandbox/workspace.js';
import { UserError } from '../../src/base/errors.js';
import type { Lease } from '../../src/kube/lease.js';
import { KINDS } from '../../src/model/kinds.js';
import { NAME } from '../../src/model/names.js';
import { SETTING_KEYS } from '../../src/model/settings.js';
import { isWebhookCalled } from '../shared/probe.js';
import { QUARANTINE } from './scenes/ghost.js';
import { WIDGETS } from './widgets.js';

/** What follows `process.execPath` to run `tether`: nothing, in the single executable. */
export const MAIN = isSea() ? [] : [fileURLToPath(new URL('../main.js', import.meta.url))];
const PATIENCE_MS = 60_000;

export function logOf(workspace: Workspace): string {
  return join(workspace.dir, 'service.log');
}

/** Starts the real `tether serve`, which ends with the workspace. Resolves once it leads and the API server calls it. */
export async function startService({ kubeconfig, client }: Sandbox, workspace: Workspace): Promise<void> {
  const [webhook, probes] = await Promise.all([reservePort(), reservePort()]);
  const flags = [
    `--kubeconfig=${kubeconfig}`,
    `--url=https://${LOOPBACK}:${webhook.port}`,
    `--probe-port=${probes.port}`,
    `--node-quarantine=${QUARANTINE}`,
    '--lifetime-kinds=namespaces',
    `--parent-kinds=${WIDGETS}`,
  ];
  // The user's defaults for the settings reach it, but nothing that could point it at another cluster.
  const variables = SETTING_KEYS.map((key) => `TETHER_${key.toUpperCase().replaceAll('-', '_')}`);
  const env = Object.fromEntries(['PATH', ...variables].map((name) => [name, process.env[name]]));
  const log = openSync(logOf(workspace), 'a');
  const child = workspace.spawn(process.execPath, [...MAIN, 'serve', ...flags], { env, output: log });
  closeSync(log);

  const giveUpAt = performance.now() + PATIENCE_MS;
  while (!hasEnded(child) && performance.now() < giveUpAt) {
    const lease = await client.get<Lease>(KINDS.Lease, { namespace: NAME, name: NAME });
    if (lease?.spec?.holderIdentity && (await isWebhookCalled(client))) return;
    await sleep(100);
  }
  const lastWords = readFileSync(logOf(workspace), 'utf8').trim().split('\n').at(-1) ?? '';
  throw new UserError(`the service did not start: ${lastWords.replace(/^error: /, '')}`);
}
