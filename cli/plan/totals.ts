import { count } from '../../src/base/text.js';
import type { Step } from '../../src/inspect/timeline.js';
import { requestsOf } from '../../src/model/ended-by.js';
import type { KubeObject } from '../../src/model/objects.js';
import { describeFreed, type Freed, freedOf } from '../../src/model/requests.js';
import { table } from '../shared/output.js';

export interface Totals {
  readonly byReason: Record<string, number>;
  readonly held: number;
  readonly finalizers: number;
  /** Of the actions that nothing holds. */
  readonly freed: Freed;
}

export function totalsOf(steps: readonly Step[], stamped: readonly KubeObject[]): Totals {
  const byReason: Record<string, number> = {};
  for (const { plan } of steps) byReason[plan.reason] = (byReason[plan.reason] ?? 0) + 1;
  const free = steps.filter(({ held }) => !held);
  const freed = freedOf(requestsOf(free.flatMap(({ ends }) => ends)));
  return { byReason, held: steps.length - free.length, finalizers: stamped.length, freed };
}

export function describeTotals({ byReason, finalizers, freed }: Totals, steps: readonly Step[]): string[] {
  const reasons = Object.entries(byReason).map(([reason, amount]) => [reason, String(amount)]);
  const holds = (['pause', 'brake'] as const).flatMap((by) => {
    const held = steps.flatMap((step) => (step.held?.by === by ? step.held : []));
    return held[0] ? `The ${by} would hold ${held.length}, the first since ${held[0].because}.` : [];
  });
  return [
    ...table(reasons, '  '),
    ...holds,
    `${count(finalizers, 'parent')} would gain the finalizer.`,
    `Requests freed: ${describeFreed(freed)}.`,
  ];
}
