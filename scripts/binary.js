// `npm run binary`: the command as one executable for this machine's kind, with its archive and krew manifest.
import { join } from 'node:path';
import { releaseCommand } from './release/command.js';
import { writeExecutable } from './release/executable.js';
import { writeKrewManifest } from './release/krew.js';

await releaseCommand('binary', async ({ out, downloadUrl }, _, scratch) => {
  await writeExecutable(out, scratch);
  for (const name of ['tether', ...writeKrewManifest(out, downloadUrl)]) console.log(join(out, name));
}).parseAsync();
