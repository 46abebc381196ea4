import type { Server } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import type { History } from '../../src/features/history/controller.js';
import type { LeaderElection } from '../../src/kube/leader-election.js';

const PATIENCE_MS = 5000;

/** Hands over at once, writes the history, goes on answering for `delayMs`, then finishes the reviews that are in flight. */
export async function drain(
  webhooks: FastifyInstance<Server>,
  election: LeaderElection,
  history: History,
  delayMs = 0,
): Promise<void> {
  // The API server stays on a connection after the Service has dropped us, and does not retry a review that is cut off.
  webhooks.server.prependListener('request', (_, response) => response.setHeader('connection', 'close'));
  await Promise.all([
    Promise.race([election.resign().then(() => history.flush()), sleep(PATIENCE_MS)]),
    sleep(delayMs),
  ]);
  await Promise.race([webhooks.close(), sleep(PATIENCE_MS)]);
}
