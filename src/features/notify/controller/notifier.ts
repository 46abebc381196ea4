import { MINUTE, SECOND } from '../../../base/duration.js';
import type { Context, Reconciler, Replanning } from '../../../engine/context.js';
import { ObjectQueue } from '../../../engine/per-object.js';
import { isEnd } from '../../../lifetimes/end.js';
import type { Bulletin } from '../../../model/bulletin.js';
import type { KubeObject } from '../../../model/objects.js';
import type { Plan } from '../../../model/plan.js';
import type { Scope } from '../../../model/scope.js';
import { isNews, isWorthTelling, type News, newsOfDelete, standingOf } from '../news.js';
import { Alerter } from './alerter.js';
import type { Outbox } from './outbox.js';
import type { Send } from './sender.js';

/** By then a new leader has looked at every object. */
const TAKEOVER_MS = MINUTE;

export interface Receivers {
  /** It outlasts a jump of the clock, as the deletes that wait in it must. */
  readonly outbox?: Outbox;
  readonly alertmanager?: Send;
}

/** Follows what stands for each object, and hands each change to the receivers. It only listens: nothing waits for it. */
export class Notifier implements Reconciler {
  readonly #context: Context;
  readonly #plansOf: Replanning['plansOf'];
  readonly #whyBraked: (scope: Scope, plan: Plan) => string | undefined;
  readonly #outbox: Outbox | undefined;
  readonly #alerter: Alerter | undefined;
  readonly #queue: ObjectQueue;
  /** By UID: what stands, and each as it was when it was last news. */
  readonly #known = new Map<string, { readonly standing: News[]; readonly told: News[] }>();
  /** What began before this has been told already. */
  readonly #toldUntil: number;

  constructor(
    context: Context,
    { outbox, alertmanager }: Receivers,
    { plansOf }: Replanning,
    whyBraked: (scope: Scope, plan: Plan) => string | undefined,
  ) {
    this.#context = context;
    this.#plansOf = plansOf;
    this.#whyBraked = whyBraked;
    this.#outbox = outbox;
    this.#alerter = alertmanager && new Alerter(context, alertmanager);
    this.#toldUntil = outbox?.takeOver() ?? 0;
    this.#queue = new ObjectQueue(context, { name: 'news', concurrency: 64 }, (scope) =>
      Promise.resolve(this.#look(scope)),
    );
    context.publish((): Bulletin => ({ alertmanager: this.#alerter?.report() }));
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    if (before && !after) this.#remember(before.uid, [], []);
  }

  notice(scope: Scope, plans: readonly Plan[]): void {
    const { object } = scope;
    if (this.#known.has(object.uid) || plans.some((plan) => isEnd(plan) && isWorthTelling(scope, plan)))
      this.#queue.put(object);
  }

  acted(scope: Scope, plan: Plan): void {
    const news = newsOfDelete(scope, plan, this.#context.now());
    if (news) this.#outbox?.add(news);
  }

  #look(scope: Scope): number {
    const { cache, startedAt } = this.#context;
    const { uid } = scope.object;
    const now = this.#context.now();
    const whyBraked = (plan: Plan): string | undefined => this.#whyBraked(scope, plan);
    const { news, changesAt } = standingOf(scope, this.#plansOf(scope), { now, index: cache.index, whyBraked });
    const earlier = this.#known.get(uid)?.told ?? [];
    const told = news.map((each) => {
      const last = earlier.find(({ event }) => event === each.event);
      if (last && !isNews(each, last, now)) return last;
      if (each.at > this.#toldUntil || now > startedAt + TAKEOVER_MS) this.#outbox?.add(each);
      return each;
    });
    this.#remember(uid, news, told);
    // While it is overdue the brake may take hold of it, or let go, with no change to the object.
    const times = [changesAt, ...told.map(({ next }) => next?.at ?? 0).filter((at) => at > now)];
    return changesAt > now ? Math.min(...times) - now : Math.min(Math.max(now - changesAt, SECOND), MINUTE);
  }

  #remember(uid: string, standing: News[], told: News[]): void {
    this.#alerter?.replace(this.#known.get(uid)?.standing ?? [], standing);
    if (standing.length > 0) this.#known.set(uid, { standing, told });
    else this.#known.delete(uid);
  }
}
