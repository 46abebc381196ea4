import { messageOf } from '../src/base/errors.js';
import type { Admission, Denial, Verdict } from '../src/model/admission.js';
import { applyEdit, patchBetween } from '../src/model/metadata-edit.js';
import { withProfile } from '../src/model/profiles.js';
import { about } from '../src/telemetry/logger.js';
import type { Answer } from './review.js';
import { type Route, rulesFor } from './routes.js';
import type { Rule, Sources } from './rules/rule.js';

/** One pass of a route's rules. Each sees the edits of those before it, and the first denial ends the pass. */
export class RuleRun {
  readonly #route: Route;
  readonly #first: Admission;
  readonly #sources: Sources;
  readonly #warnings: string[] = [];
  #admission: Admission;
  #denial: Denial | undefined;
  #failed = false;

  constructor(route: Route, admission: Admission, sources: Sources) {
    this.#route = route;
    this.#first = this.#admission = admission;
    this.#sources = sources;
  }

  next(rules = rulesFor(this.#route, this.#first)): Answer | Promise<Answer> {
    for (const rule of rules) {
      if (this.#denial) break;
      try {
        const verdict = rule(this.#admission, this.#sources);
        if (verdict instanceof Promise) {
          return verdict
            .then((settled) => this.#take(settled))
            .catch((error: unknown) => this.#fail(rule, error))
            .then(() => this.next(rules.slice(rules.indexOf(rule) + 1)));
        }
        this.#take(verdict);
      } catch (error) {
        this.#fail(rule, error);
      }
    }
    const [before, after] = [this.#first.object, this.#admission.object];
    const patch = this.#denial || before === after ? undefined : patchBetween(before, after);
    return { failed: this.#failed, denial: this.#denial, warnings: this.#warnings, patch };
  }

  #take({ edit, denial, warnings }: Verdict): void {
    const { cache, log } = this.#sources;
    const admission = this.#admission;
    if (warnings) this.#warnings.push(...warnings);
    if (denial && admission.mode === 'enforce') {
      log.info({ ...about(admission.object), user: admission.user.username }, `denied: ${denial.message}`);
      this.#denial = denial;
    } else if (denial) {
      this.#warnings.push(`audit: this would be denied: ${denial.message}`);
    }
    if (edit) {
      const object = withProfile(applyEdit(admission.object, edit), cache.installation.profiles);
      this.#admission = {
        ...admission,
        object,
        namespace: object.kind === 'Namespace' ? object : admission.namespace,
        owners: edit.addOwners ? cache.scopeOf(object).owners : admission.owners,
      };
    }
  }

  #fail(rule: Rule, error: unknown): void {
    this.#sources.log.warn({ ...about(this.#first.object), rule: rule.name, error: messageOf(error) }, 'a rule failed');
    this.#failed = true;
    this.#denial = failClosed(this.#route, error);
  }
}

export function failClosed({ inDoubt }: Route, error: unknown): Denial | undefined {
  return inDoubt ? { message: `${inDoubt}; try again (${messageOf(error)})` } : undefined;
}
