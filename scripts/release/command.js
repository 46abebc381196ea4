import { resolve } from 'node:path';
import { Command } from 'commander';
import { Workspace } from '#dist/sandbox/workspace.js';
import { UserError } from '#dist/src/base/errors.js';
import { parseFolderUrl } from './addresses.js';

/** A script that writes to `release/`. `work` gets the options, the operands and a temporary folder. */
export function releaseCommand(name, work) {
  return new Command(`npm run ${name} --`)
    .option('--out <folder>', 'where to write the files', 'release')
    .option('--download-url <url>', 'where you will upload those files, for the krew manifest', parseFolderUrl)
    .action(async function () {
      const workspace = new Workspace('tether-release-');
      try {
        await work({ ...this.opts(), out: resolve(this.opts().out) }, this.processedArgs, workspace.dir);
      } catch (error) {
        console.error(error instanceof UserError ? `error: ${error.message}` : error);
        process.exitCode = 1;
      } finally {
        await workspace.close();
      }
    });
}
