// Imported before a test file, inside its namespaces. When that file ends, the kernel kills everything that it started.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { raiseNetwork, shieldHost } from './machine.js';

if (process.ppid !== 1 || process.pid !== 2) throw new Error('start this with `npm run test:node`');

// It outlasts the file: only once the namespaces have gone is nothing mounted in it.
const dir = mkdtempSync(join(tmpdir(), 'sealed-'));
await shieldHost(dir);
await raiseNetwork();
process.env.TETHER_SEALED_DIR = dir;
