// Runs the cluster tests on the oldest and newest supported Kubernetes and Node, and on the image's Node, all from conda-forge.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { findConda } from '#dist/sandbox/conda.js';
import { IMAGE_NODE, nodePrefix } from '../test/support/node-versions.js';

const KUBERNETES = new Map([
  ['1.30', '1.30.3'],
  ['1.34', '1.34.3'],
]);
const NODE = new Map([
  ['20', '20.20'],
  [IMAGE_NODE, IMAGE_NODE],
  ['26', '26'],
]);
const ALL = [...KUBERNETES.keys()].flatMap((kubernetes) => [...NODE.keys()].map((node) => `${kubernetes}/${node}`));
const CROSSWISE = ['1.30/26', '1.34/20', `1.34/${IMAGE_NODE}`];

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const args = process.argv.slice(2);
const isFile = (arg) => arg.endsWith('.js');
const asked = args.filter((arg) => !isFile(arg)).flatMap((arg) => (arg === 'all' ? ALL : [arg]));
const unknown = asked.find((pair) => !ALL.includes(pair));
if (unknown !== undefined) refuse(`${JSON.stringify(unknown)} is not a test file, all, or one of ${ALL.join(', ')}`);
const everyFile = readdirSync('test/cluster').map((name) => join('test/cluster', name));
const files = args.some(isFile) ? args.filter(isFile) : everyFile.filter((file) => file.endsWith('.test.js'));

if (!findConda(process.env)) refuse('install micromamba: the versions come from conda-forge');

const results = [];
for (const pair of new Set(asked.length > 0 ? asked : CROSSWISE)) {
  const [kubernetes, node] = pair.split('/');
  const PATH = join(await nodePrefix(NODE.get(node)), 'bin') + delimiter + process.env.PATH;
  const env = { ...process.env, PATH, TETHER_K8S_VERSION: KUBERNETES.get(kubernetes), TETHER_K8S_BIN: undefined };
  const version = spawnSync('node', ['--version'], { env, encoding: 'utf8' }).stdout.trim();
  const title = `Kubernetes ${env.TETHER_K8S_VERSION}, Node ${version}`;
  console.error(`# ${title}`);
  const { status } = spawnSync('node', ['test/run.js', ...files], { env, stdio: 'inherit' });
  results.push(`${status === 0 ? 'passed' : 'FAILED'}: ${title}`);
  if (status !== 0) process.exitCode = 1;
}
console.error(results.join('\n'));
