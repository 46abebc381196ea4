// Fetches what `npm test` runs, once: each test file that finds a program missing would do so for itself.
import { UserError } from '#dist/src/base/errors.js';
import { fetchSharedPrograms } from '../test/support/clients.js';

await fetchSharedPrograms().catch((error) => {
  console.error(error instanceof UserError ? error.message : error);
  process.exitCode = 1;
});
