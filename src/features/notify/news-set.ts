import type { News } from './news.js';

/** Bounded, and no namespace can take the room of the others. */
export class NewsSet {
  readonly #most: { readonly inAll: number; readonly inOne: number };
  readonly #news = new Map<string, News>();
  readonly #amounts = new Map<string, number>();

  constructor(most: { readonly inAll: number; readonly inOne: number }) {
    this.#most = most;
  }

  all(): News[] {
    return [...this.#news.values()];
  }

  /** It replaces the same event of the same object. False if there is no room. */
  add(news: News): boolean {
    const amount = this.#amounts.get(news.namespace) ?? 0;
    if (!this.#news.has(keyOf(news))) {
      if (amount >= this.#most.inOne || this.#news.size >= this.#most.inAll) return false;
      this.#amounts.set(news.namespace, amount + 1);
    }
    this.#news.set(keyOf(news), news);
    return true;
  }

  /** Unless it has been replaced. */
  remove(news: News): void {
    if (this.#news.get(keyOf(news)) !== news) return;
    this.#news.delete(keyOf(news));
    const amount = (this.#amounts.get(news.namespace) ?? 1) - 1;
    if (amount > 0) this.#amounts.set(news.namespace, amount);
    else this.#amounts.delete(news.namespace);
  }
}

function keyOf({ uid, event }: News): string {
  return `${uid} ${event}`;
}
