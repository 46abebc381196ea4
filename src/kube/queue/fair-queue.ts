export interface Queue<T> {
  readonly size: number;
  push(item: T): void;
  shift(): T | undefined;
  /** Whether this item would wait behind another of its own lane. */
  hasLaneOf(item: T): boolean;
}

interface Link<T> {
  readonly item: T;
  next?: Link<T>;
}

/** First in, first out, in constant time at any length. */
class Fifo<T> implements Queue<T> {
  size = 0;
  #first: Link<T> | undefined;
  #last: Link<T> | undefined;

  push(item: T): void {
    const link = { item };
    if (this.#last) this.#last.next = link;
    else this.#first = link;
    this.#last = link;
    this.size++;
  }

  hasLaneOf(): boolean {
    return this.size > 0;
  }

  shift(): T | undefined {
    const link = this.#first;
    if (!link) return undefined;
    this.#first = link.next;
    if (--this.size === 0) this.#last = undefined;
    return link.item;
  }
}

/** Serves its lanes in turn, so that a long lane delays another by one item at most. A lane may be a FairQueue too. */
export class FairQueue<T> implements Queue<T> {
  size = 0;
  readonly #laneOf: (item: T) => string;
  readonly #makeLane: () => Queue<T>;
  readonly #lanes = new Map<string, Queue<T>>();
  readonly #turns = new Fifo<[string, Queue<T>]>();

  constructor(laneOf: (item: T) => string, makeLane: () => Queue<T> = () => new Fifo()) {
    this.#laneOf = laneOf;
    this.#makeLane = makeLane;
  }

  push(item: T): void {
    const name = this.#laneOf(item);
    let lane = this.#lanes.get(name);
    if (!lane) {
      this.#lanes.set(name, (lane = this.#makeLane()));
      this.#turns.push([name, lane]);
    }
    lane.push(item);
    this.size++;
  }

  hasLaneOf(item: T): boolean {
    return this.#lanes.get(this.#laneOf(item))?.hasLaneOf(item) ?? false;
  }

  shift(): T | undefined {
    const turn = this.#turns.shift();
    if (!turn) return undefined;
    const [name, lane] = turn;
    const item = lane.shift();
    if (lane.size > 0) this.#turns.push(turn);
    else this.#lanes.delete(name);
    this.size--;
    return item;
  }
}
