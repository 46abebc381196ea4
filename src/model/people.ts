// Who made an object, who gave it its lifetime, and whom to tell of its end.
import { shorten } from '../base/text.js';
import { MARKS } from './names.js';
import { controllerOf, type KubeObject } from './objects.js';
import { type Origin, resolve, type Scope, topOf } from './scope.js';
import { MAX_CONTACT_LENGTH } from './setting-forms.js';

/** A user's name as the marks hold it. */
export function asMarked(name: string | undefined): string | undefined {
  return name ? shorten(name, MAX_CONTACT_LENGTH) : undefined;
}

/** For what a controller made, the creator of its top parent. */
export function createdBy(scope: Scope): string | undefined {
  return nameIn(topOf(scope), MARKS.createdBy);
}

export function setBy(setting: Origin | undefined): string | undefined {
  return typeof setting?.source === 'object' ? nameIn(setting.source, MARKS.setBy) : undefined;
}

export function contactOf(scope: Scope): string | undefined {
  return resolve(scope, 'contact').value ?? createdBy(scope) ?? nameIn(scope.object, MARKS.setBy);
}

/** Controllers copy annotations to their children, and admission leaves those copies alone. */
function nameIn(object: KubeObject, mark: string): string | undefined {
  return controllerOf(object) ? undefined : asMarked(object.annotations?.[mark]);
}
