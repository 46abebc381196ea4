import { EventEmitter } from 'node:events';

/** Smaller corrections are routine, since the header is cut to whole seconds. */
const LEAST_STEP_MS = 2000;
/** A clock is corrected seldom. This many steps mean several API servers whose clocks disagree. */
const DISAGREEMENT = { steps: 6, withinMs: 600_000 };

export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
}

/**
 * The API server's time. Deadlines count from timestamps that it wrote, so a local clock that runs ahead would act
 * early. This one ticks monotonically and is held to the `Date` header of every answer.
 */
export class ClusterClock implements Clock {
  readonly #steps = new EventEmitter<{ step: [milliseconds: number] }>();
  #origin = Date.now() - performance.now();
  #steppedAt: number[] = [];
  /** Unset until the first answer, which only corrects the local clock. */
  #jumpedMs: number | undefined;

  now(): number {
    return this.#origin + performance.now();
  }

  /** Calls back when the time jumps, before anything else has read the new time. */
  onStep(listener: (milliseconds: number) => void, signal: AbortSignal): void {
    this.#steps.on('step', listener);
    signal.addEventListener('abort', () => this.#steps.off('step', listener));
  }

  /** How far it has lately jumped forward, since this was last asked. A jump may well end a term as leader. */
  takeJump(): number {
    const isRecent = this.#steppedAt.some((at) => at > performance.now() - DISAGREEMENT.withinMs);
    const jumpedMs = isRecent ? Math.ceil(this.#jumpedMs ?? 0) : 0;
    this.#jumpedMs &&= 0;
    return jumpedMs;
  }

  /** The header is cut to whole seconds, and was written at some moment of the round trip. */
  observe(dateHeader: string | undefined, roundTripMs: number): void {
    const offset = Date.parse(dateHeader ?? '') - this.now();
    const jumpedMs = this.#jumpedMs;
    if (!Number.isNaN(offset)) this.#jumpedMs ??= 0;
    if (!(offset > 0 || offset < -1000 - roundTripMs)) return;
    if (Math.abs(offset) < LEAST_STEP_MS) {
      this.#origin += offset;
      return;
    }
    this.#steppedAt = this.#steppedAt.filter((at) => at > performance.now() - DISAGREEMENT.withinMs);
    // Keeping to the slowest of them ends the steps, and makes nothing early.
    if (offset > 0 && this.#steppedAt.length >= DISAGREEMENT.steps) return;
    this.#steppedAt.push(performance.now());
    this.#origin += offset;
    if (jumpedMs !== undefined) this.#jumpedMs = Math.max(jumpedMs + offset, 0);
    this.#steps.emit('step', offset);
  }
}
