import { readFileSync } from 'node:fs';

// The single executable has no package.json beside it: scripts/release/bundle.js puts the value in place of this file.
const manifest = readFileSync(new URL('../../../package.json', import.meta.url), 'utf8');

export const VERSION = (JSON.parse(manifest) as { version: string }).version;
