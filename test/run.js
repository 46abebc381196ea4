// Runs test files as subtests. tap's own runner would load a TypeScript compiler and a coverage tracer into each
// process, which these files do not need and which takes longer than most of the unit tests.
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import t from 'tap';

const FILE_TIMEOUT_S = 900;
/** These load both cores, so they run after the rest. */
const LAST = ['packaging', 'large-clusters', 'overload', 'wave'].map((name) => `test/cluster/${name}.test.js`);
/** A failed assertion or test, with its diagnostics. */
const FAILURE = /^( *)not ok .*\n(?:\1 {2}---\n[^]*?^\1 {2}\.{3}\n)?/gm;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    jobs: { type: 'string', default: '2' },
    // What runs a file, a word at a time.
    command: { type: 'string', multiple: true, default: [process.execPath] },
  },
});
const jobs = Number(values.jobs);
if (positionals.length === 0 || !(jobs >= 1)) throw new Error('usage: node test/run.js [--jobs=COUNT] FILE...');

const files = positionals.toSorted((a, b) => LAST.indexOf(a) - LAST.indexOf(b)).values();
const [program, ...args] = values.command;
const env = { ...process.env, TAP_TIMEOUT: `${FILE_TIMEOUT_S}` };
const failures = [];

async function work() {
  for (const file of files) {
    // Anew for each: tap keeps the file's name in it, and mixes up the reports of files that share one.
    const options = { env, timeout: FILE_TIMEOUT_S * 1000, stdio: ['inherit', 'pipe', 'pipe'] };
    const { proc } = t.spawn(program, [...args, file], options, file).subtest;
    const said = { stdout: [], stderr: [] };
    for (const [stream, chunks] of Object.entries(said)) proc[stream].on('data', (chunk) => chunks.push(chunk));
    proc.stderr.pipe(process.stderr);
    const [code, signal] = await once(proc, 'close');
    if (code === 0) continue;
    const [stdout, stderr] = Object.values(said).map((chunks) => Buffer.concat(chunks).toString());
    failures.push(`\nFAILED: ${file} (${code ?? signal})\n${stderr}${stdout.match(FAILURE)?.join('') ?? ''}`);
  }
}

// The whole output is too long to read, and a CI service may keep only its end.
t.on('end', () => process.stderr.write(failures.join('')));

t.setTimeout(0);
// Only the workers limit how many run.
t.jobs = positionals.length + 1;
await Promise.all(Array.from({ length: jobs }, work));
t.end();
