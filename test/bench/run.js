// npm run bench -- [NAME... | --publish]
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { brake } from './brake.js';
import { churn } from './churn.js';
import { lifetimes } from './lifetimes.js';
import { manyParents } from './many-parents.js';
import { memory } from './memory.js';
import { parentDelete } from './parent-delete.js';
import { podCreate } from './pod-create.js';
import { replay } from './replay.js';
import { publish, table } from './report.js';
import { reviews } from './reviews.js';
import { secrets } from './secrets.js';
import { progress, withCleanUp } from './stage.js';
import { meets } from './statistics.js';
import { teardown } from './teardown.js';

/** The manual has figures from these. */
const PUBLISHED = { 'pod-create': podCreate, 'parent-delete': parentDelete, teardown, lifetimes, replay };
const BENCHMARKS = { ...PUBLISHED, reviews, 'many-parents': manyParents, brake, memory, secrets, churn };
const ALL = Object.keys(BENCHMARKS);

function refuse(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  strict: false,
  options: { publish: { type: 'boolean' } },
});
const unknown = [
  ...positionals.filter((name) => !ALL.includes(name)),
  ...Object.keys(values).filter((name) => name !== 'publish'),
];
if (unknown.length > 0) refuse(`${unknown[0]} is not known; give --publish, or some of ${ALL.join(', ')}`);

if (values.publish && positionals.length > 0) refuse('--publish takes no name: the figures come from one run');

const rows = [];
console.error(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.version}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(PUBLISHED)) {
  console.error(name);
  const startedAt = performance.now();
  rows.push(...(await withCleanUp(BENCHMARKS[name])));
  progress(`took ${Math.round((performance.now() - startedAt) / 1000)} s`);
}
console.log(await table(rows));
if (values.publish) await publish(rows.filter(({ inManual }) => inManual));
process.exit(rows.every((row) => meets(row, row.must)) ? 0 : 1);
