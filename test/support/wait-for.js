import { setTimeout as sleep } from 'node:timers/promises';
import { showProgress } from './programs.js';

const LONGEST_PAUSE_MS = 1000;
const NEARLY = 2 / 3;

/**
 * Polls until `check` gives something truthy, and returns that. An error from `check` ends the wait. Many waits run
 * side by side, so one that has lasted polls ever more seldom, unless it is given an `interval`.
 */
export async function waitFor(description, check, { timeout = 60_000, interval } = {}) {
  const startedAt = performance.now();
  for (;;) {
    const result = await check();
    const waited = performance.now() - startedAt;
    if (result && waited > timeout * NEARLY)
      showProgress(`close call: ${Math.round(waited / 1000)} of ${timeout / 1000} s for ${description}`);
    if (result) return result;
    if (waited > timeout) throw new Error(`waited ${timeout / 1000} s in vain for ${description}`);
    await sleep(interval ?? Math.min(50 + waited / 10, LONGEST_PAUSE_MS));
  }
}
