import { memoize } from '../base/memoize.js';
import type { RawPod } from './raw.js';

export interface Requests {
  /** In cores. */
  readonly cpu: number;
  /** In bytes. */
  readonly memory: number;
}

/** Requests, as `-o json` and the history give them. */
export interface Freed {
  readonly cpuCores: number;
  readonly memoryBytes: number;
}

export function freedOf({ cpu, memory }: Requests): Freed {
  return { cpuCores: cpu, memoryBytes: memory };
}

export function describeFreed({ cpuCores, memoryBytes }: Freed): string {
  return `${Math.round(cpuCores * 1000) / 1000} CPU, ${Math.round(memoryBytes / 2 ** 20)} MiB of memory`;
}

const SUFFIXES: Record<string, number> = { n: 1e-9, u: 1e-6, m: 1e-3, '': 1 };
for (const [at, letter] of ['K', 'M', 'G', 'T', 'P', 'E'].entries()) {
  SUFFIXES[letter.replace('K', 'k')] = 1000 ** (at + 1);
  SUFFIXES[`${letter}i`] = 1024 ** (at + 1);
}

/** A quantity as the API server writes it. */
const amountOf = memoize((quantity: string): number => {
  const [, number, suffix = ''] = /^([\d.]+(?:[eE][-+]?\d+)?)([a-zA-Z]{0,2})$/.exec(quantity) ?? [];
  return Number(number) * (SUFFIXES[suffix] ?? 0) || 0;
});

/** What the scheduler sets aside for a pod: init containers run one at a time, beside the sidecars before them. */
export function requestOf({ spec }: RawPod, resource: keyof Requests): number {
  const own = (holder: { resources?: { requests?: Record<string, string> } } | undefined): number => {
    const quantity = holder?.resources?.requests?.[resource];
    return quantity === undefined ? 0 : amountOf(quantity);
  };
  let [running, peak] = [0, 0];
  for (const container of spec?.initContainers ?? []) {
    peak = Math.max(peak, running + own(container));
    if (container.restartPolicy === 'Always') running += own(container);
  }
  for (const container of spec?.containers ?? []) running += own(container);
  return (own(spec) || Math.max(running, peak)) + amountOf(spec?.overhead?.[resource] ?? '0');
}
