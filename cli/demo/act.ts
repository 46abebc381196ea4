import type { Strings } from '../../src/model/objects.js';
import type { Side } from './side.js';

export const SCENE_NAMES = ['teardown', 'operator', 'stuck', 'ghost', 'run', 'preview', 'race', 'brake'] as const;
export type SceneName = (typeof SCENE_NAMES)[number];

export interface Outcome {
  /** The promise held on this side. */
  readonly kept: boolean;
  readonly text: string;
}

/** One leak, played the same way in a plain and in an opted-in namespace. */
export interface Act {
  /** Begins the names of its namespaces. */
  readonly id: string;
  readonly title: string;
  /** What is set up, and what a reader needs to judge it fairly. */
  readonly premise: string;
  readonly namespaceAnnotations?: Strings;
  /** The reasons of the kube-tether Events that belong in the timeline. */
  readonly events?: readonly string[];
  /** Stock Kubernetes gets there too, so the plain side is watched to its own end. */
  readonly endsUnaided?: boolean;
  /** For an act that may take longer than the others. */
  readonly patienceMs?: number;
  play(side: Side): Promise<void>;
  /** There is nothing more to see. */
  isOver(side: Side): boolean;
  outcome(side: Side): Outcome;
}
