import { commandLine, nameOf } from '../../base/text.js';
import { deny, type Verdict } from '../../model/admission.js';
import { NAME } from '../../model/names.js';
import { hasOurFinalizer, isTerminating, type KubeObject } from '../../model/objects.js';

export function freeCommand(parent: KubeObject): string[] {
  return ['tether', 'free', nameOf(parent), '-n', parent.namespace];
}

/** With nobody to tear it down, the parent would stay, take the next deploy of its name, and go with that later. */
export function judgeLeaderlessDelete(parent: KubeObject): Verdict {
  if (!hasOurFinalizer(parent) || isTerminating(parent)) return {};
  return deny(
    `no replica of ${NAME} leads, so ${nameOf(parent)} would stay, and go later with whatever is applied to it meanwhile. See tether status, or delete it after: ${commandLine(...freeCommand(parent))}`,
  );
}
