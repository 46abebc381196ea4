// Preloaded with --import, this makes two of the service's reconcilers throw on every object named "poison".
import { pathToFileURL } from 'node:url';

const load = (folder) => import(new URL(`../src/${folder}/controller.js`, pathToFileURL(process.argv[1])));
const [{ Notices }, { PendingDeadlines }] = await Promise.all([load('lifetimes'), load('features/pending')]);

for (const [{ prototype }, method, objectIn] of [
  [Notices, 'planned', ([scope]) => scope.object],
  [PendingDeadlines, 'notice', ([object]) => object],
  [PendingDeadlines, 'changed', ([before, after]) => after ?? before],
]) {
  const original = prototype[method];
  prototype[method] = function (...args) {
    if (objectIn(args).name === 'poison') throw new Error('poisoned');
    return original.apply(this, args);
  };
}
