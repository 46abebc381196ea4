import { readdirSync, readFileSync } from 'node:fs';
import { Command } from 'commander';
import t from 'tap';
import { addServeOptions } from '#dist/cli/shared/serve-options.js';
import { DEADLINE_CONDITION, STRANDED_REASON } from '#dist/src/model/names.js';
import { CAUSES, EVENT_REASONS } from '#dist/src/model/reasons.js';
import { hasFlag, SETTING_KEYS } from '#dist/src/model/settings.js';
import { registry } from '#dist/src/telemetry/metrics.js';
import { LIMITS } from '#dist/webhooks/limits.js';
import { committedManifest, objectsIn } from '../support/manifests.js';
import { section } from '../support/manual.js';

/** The items of the list under a heading, without their backticks. */
const itemsUnder = (name, heading) =>
  section(name, heading)
    .replaceAll('`', '')
    .match(/(?<=^- ).*/gm);

/** The cells of the tables under a heading, without their header rows and backticks. */
function rowsUnder(name, heading) {
  const rows = section(name, heading)
    .replace(/^\|.*\n\| ?-.*\n/gm, '')
    .match(/^\|.*/gm);
  return rows.map((row) =>
    row
      .replaceAll('`', '')
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}

t.test('every flag is listed with its default, and has the variable of its name', async (t) => {
  const listed = itemsUnder('operations', 'Flags').map((item) => /^(\S+?)(?: \((.*?)\))?:/.exec(item).slice(1));
  const settings = SETTING_KEYS.filter(hasFlag).map((key) => [`--${key}`]);
  t.strictSame(
    [...listed, ...settings].map(([flag, fallback]) => [
      flag,
      `TETHER${flag.slice(1).toUpperCase().replaceAll('-', '_')}`,
      fallback,
    ]),
    addServeOptions(new Command()).options.map((each) => [each.long, each.envVar, each.defaultValueDescription]),
  );
});

t.test('every metric is listed with its labels', async (t) => {
  t.strictSame(
    itemsUnder('operations', 'Probes and metrics'),
    registry
      .getMetricsAsArray()
      .map(({ name, labelNames, help }) => `${name}{${labelNames}}: ${help}`.replace('{}', '')),
  );
});

// The compiler keeps each Event and each plan to these lists.
t.test('every Event reason and condition is listed, and used', async (t) => {
  const names = (heading) => itemsUnder('events', heading).map((item) => /[\w./-]+/.exec(item)[0]);
  t.strictSame(names('Events'), EVENT_REASONS);
  t.strictSame(names('Causes'), CAUSES);
  t.has(names('Conditions'), [DEADLINE_CONDITION, 'DisruptionTarget']);
  t.match(itemsUnder('events', 'Conditions')[1], STRANDED_REASON);

  const root = new URL('../../src/', import.meta.url);
  const files = readdirSync(root, { recursive: true }).filter((name) => /(?<!reasons)\.ts$/.test(name));
  const source = files.map((name) => readFileSync(new URL(name, root), 'utf8')).join('');
  t.same(
    [...EVENT_REASONS, ...CAUSES].filter((reason) => !source.includes(`'${reason}'`)),
    [],
  );
});

for (const [kind, heading] of Object.entries({ ClusterRole: 'In the whole cluster', Role: 'In its own namespace' })) {
  t.test(`every right of the ${kind} has its reason`, async (t) => {
    const pairs = (rules) =>
      rules
        .flatMap(({ resources, verbs }) => resources.flatMap((each) => verbs.map((verb) => `${verb} ${each}`)))
        .sort();
    const listed = rowsUnder('security', heading).map(([resources, verbs]) => ({
      resources: resources.split(', '),
      verbs: verbs.split(', '),
    }));
    const { rules } = objectsIn(committedManifest('kube-tether.yaml')).find((object) => object.kind === kind);
    t.strictSame(pairs(listed), [...new Set(pairs(rules))]);
  });
}

t.test('the limits on a request are those of the code', async (t) => {
  const units = { KiB: 2 ** 10, MiB: 2 ** 20, s: 1000 };
  const text = section('security', 'Limits on a request');
  const figures = [...text.matchAll(/(\d[\d,]*)(?: (KiB|MiB|s)\b)?/g)].map(
    ([, number, unit]) => Number(number.replaceAll(',', '')) * (units[unit] ?? 1),
  );
  t.same(
    Object.entries(LIMITS).filter(([, value]) => !figures.includes(value)),
    [],
  );
});
