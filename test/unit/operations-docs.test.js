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

const page = (name) => readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), 'utf8');

/** The cells of the tables under a heading, without their header rows and backticks. */
function rowsUnder(name, heading) {
  const section = page(name).split(`# ${heading}\n`)[1].split('\n#')[0];
  const rows = section.replace(/^\|.*\n\| ?-.*\n/gm, '').match(/^\|.*/gm);
  return rows.map((row) =>
    row
      .replaceAll('`', '')
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}

t.test('every flag is listed with its variable and default', async (t) => {
  const settings = SETTING_KEYS.filter(hasFlag).map((key) => [
    `--${key}`,
    `TETHER_${key.toUpperCase().replaceAll('-', '_')}`,
  ]);
  t.strictSame(
    [...rowsUnder('operations', 'Flags'), ...settings].map(([flag, variable, fallback]) => [
      flag,
      variable,
      fallback || undefined,
    ]),
    addServeOptions(new Command()).options.map((each) => [each.long, each.envVar, each.defaultValueDescription]),
  );
});

t.test('every metric is listed with its labels', async (t) => {
  t.strictSame(
    rowsUnder('operations', 'Probes and metrics'),
    registry.getMetricsAsArray().map(({ name, labelNames, help }) => [name, labelNames.join(', '), help]),
  );
});

// The compiler keeps each Event and each plan to these lists.
t.test('every Event reason and condition is listed, and used', async (t) => {
  const column = (heading, index = 0) => rowsUnder('events', heading).map((row) => row[index]);
  t.strictSame(column('Events'), EVENT_REASONS);
  t.strictSame(column('Causes'), CAUSES);
  t.has(column('Conditions'), [DEADLINE_CONDITION, 'DisruptionTarget']);
  t.equal(column('Conditions', 2)[1], STRANDED_REASON);

  const root = new URL('../../src/', import.meta.url);
  const files = readdirSync(root, { recursive: true }).filter((name) => /(?<!reasons)\.ts$/.test(name));
  const source = files.map((name) => readFileSync(new URL(name, root), 'utf8')).join('');
  t.same(
    [...EVENT_REASONS, ...CAUSES].filter((reason) => !source.includes(`'${reason}'`)),
    [],
  );
});

t.test('a command that selects pods for their logs asks for all lines, since kubectl then gives ten', async (t) => {
  const pages = readdirSync(new URL('../../docs/', import.meta.url)).map((name) => page(name.replace(/\.md$/, '')));
  const commands = pages.join('\n').match(/kubectl logs [^`\n]*(-l|--selector)\b[^`\n]*/g);
  t.same(
    commands.filter((command) => !command.includes('--tail=-1')),
    [],
  );
});

t.test('every alert has its entry', async (t) => {
  const { rules } = objectsIn(committedManifest('chart/files/alerts.yaml'))[0].groups[0];
  t.strictSame(
    page('operations').match(/(?<=^### )KubeTether\w+/gm),
    rules.map(({ alert }) => alert),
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
  const text = rowsUnder('security', 'Limits on a request')
    .map(([limit, value]) => `${limit} ${value}`)
    .join('; ');
  const figures = [...text.matchAll(/(\d[\d,]*)(?: (KiB|MiB|s)\b)?/g)].map(
    ([, number, unit]) => Number(number.replaceAll(',', '')) * (units[unit] ?? 1),
  );
  t.same(
    Object.entries(LIMITS).filter(([, value]) => !figures.includes(value)),
    [],
  );
});
