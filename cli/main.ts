#!/usr/bin/env node
import { basename } from 'node:path';
import { messageOf } from '../src/base/errors.js';
import { printable } from '../src/base/text.js';
import { KUBECTL_COMPLETER } from './completion/scripts.js';
import { createProgram } from './program.js';

// `tether scan | head` closes the pipe on us, which is no failure.
process.stdout.on('error', () => undefined);

const [, path = '', ...words] = process.argv;
const fileName = basename(path);

// The single executable is CommonJS, which has no top-level await.
createProgram(fileName)
  .parseAsync(fileName === KUBECTL_COMPLETER ? ['__complete', '--', ...words] : words, { from: 'user' })
  .catch((error: unknown) => {
    process.stderr.write(`error: ${printable(messageOf(error))}\n`);
    // Watches and servers that were already started would keep the process alive.
    process.exit(1);
  });
