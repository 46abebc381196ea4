import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const sha256Of = (path) => createHash('sha256').update(readFileSync(path)).digest('hex');

export function writeChecksums(out, names) {
  const lines = names.toSorted().map((name) => `${sha256Of(join(out, name))}  ${name}\n`);
  writeFileSync(join(out, 'SHA256SUMS'), lines.join(''));
}
