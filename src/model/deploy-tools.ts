// The one table of deploy tools. The rows come from their source: argo-cd `common/common.go`, Flux's two controllers and
// flux-operator, kpt-config-sync `pkg/metadata`, fleet `internal/helmdeployer`, kapp `pkg/kapp`, helm `pkg/action`,
// Terraform's Kubernetes provider and pulumi-kubernetes `provider/pkg`.
import { FOREIGN_ANNOTATIONS } from './names.js';
import type { Strings } from './objects.js';

export interface DeployTool {
  readonly name: string;
  /** Any one of these shows that it tracks an object. */
  readonly keys?: readonly string[];
  readonly managers?: RegExp;
  /** A key that an object must have as well. */
  readonly needs?: string;
  /** What it would make again after a delete of ours. Helm does so only at an upgrade, which is a new deploy. */
  readonly restores: 'all' | 'jobs';
  /** The values with which its users ask it not to delete an object. */
  readonly keepMarks?: Readonly<Record<string, RegExp>>;
}

/** What is read of an object's metadata. */
export interface ToolTraces {
  readonly labels?: Strings;
  readonly annotations?: Strings;
  readonly managedFields?: readonly { readonly manager?: string; readonly subresource?: string }[];
}

const DISABLED = /^disabled$/i;

/** The first that fits counts, since several of them work through Helm. */
export const DEPLOY_TOOLS: readonly DeployTool[] = [
  {
    name: 'Argo CD',
    // Version 2 tracks by `app.kubernetes.io/instance`, which most charts set too. Then only its manager tells.
    keys: ['argocd.argoproj.io/tracking-id', 'argocd.argoproj.io/instance'],
    managers: /^argocd-(application-)?controller$/,
    restores: 'all',
    keepMarks: { 'argocd.argoproj.io/sync-options': /\b(Prune|Delete) *= *(false|confirm)\b/i },
  },
  {
    name: 'Flux',
    keys: [
      'kustomize.toolkit.fluxcd.io/name',
      'helm.toolkit.fluxcd.io/name',
      'resourceset.fluxcd.controlplane.io/name',
    ],
    restores: 'all',
    keepMarks: {
      'kustomize.toolkit.fluxcd.io/prune': DISABLED,
      'kustomize.toolkit.fluxcd.io/reconcile': DISABLED,
      'fluxcd.controlplane.io/prune': DISABLED,
    },
  },
  {
    name: 'Config Sync',
    keys: ['configmanagement.gke.io/managed'],
    restores: 'all',
    keepMarks: { 'client.lifecycle.config.k8s.io/deletion': /^detach$/i },
  },
  // Rancher's other controllers set that label too.
  { name: 'Fleet', keys: ['objectset.rio.cattle.io/hash'], needs: FOREIGN_ANNOTATIONS.helmRelease, restores: 'all' },
  {
    name: 'kapp',
    keys: ['kapp.k14s.io/app'],
    restores: 'all',
    keepMarks: { 'kapp.k14s.io/delete-strategy': /^orphan$/i },
  },
  {
    name: 'Helm',
    keys: [FOREIGN_ANNOTATIONS.helmRelease],
    restores: 'jobs',
    keepMarks: { 'helm.sh/resource-policy': /^keep$/i },
  },
  { name: 'Terraform', managers: /^(HashiCorp|Terraform)$/, restores: 'all' },
  { name: 'Pulumi', managers: /^pulumi-(resource-)?kubernetes/, restores: 'all' },
];

const KEEP_MARKS = DEPLOY_TOOLS.flatMap(({ name, keepMarks = {} }) =>
  Object.entries(keepMarks).map(([key, values]) => ({ name, key, values })),
);
/** Enough to leave an object alone, and too little to say which tool tracks it. */
const HINTS = /^(helm\.sh\/hook$|(meta\.helm\.sh|argocd\.argoproj\.io|[a-z]+\.toolkit\.fluxcd\.io|kapp\.k14s\.io)\/)/;

/** Templates hand these keys down, so ask of a top object. */
export function toolOf({ labels, annotations, managedFields }: ToolTraces): DeployTool | undefined {
  const has = (key: string): boolean => (labels?.[key] ?? annotations?.[key]) !== undefined;
  const wrote = (managers: RegExp): boolean =>
    managedFields?.some(({ manager = '', subresource }) => !subresource && managers.test(manager)) ?? false;
  return DEPLOY_TOOLS.find(
    ({ keys, managers, needs }) => (keys?.some(has) || (managers && wrote(managers))) && (!needs || has(needs)),
  );
}

/** Another tool's "keep" mark on it, in words. */
export function keepMarkOn({ labels, annotations }: ToolTraces): string | undefined {
  const mark = KEEP_MARKS.find(({ key, values }) =>
    [labels?.[key], annotations?.[key]].some((text) => text && values.test(text.trim())),
  );
  return mark && `${mark.name}'s keep mark ${mark.key}`;
}

/** It has a label or annotation of `kubectl apply`, or one that a deploy tool's manifests carry. */
export function hintsAtTool({ labels, annotations }: ToolTraces): boolean {
  const isHint = (key: string): boolean => key === FOREIGN_ANNOTATIONS.lastApplied || HINTS.test(key);
  return (
    labels?.['app.kubernetes.io/managed-by'] === 'Helm' ||
    [labels, annotations].some((map) => map && Object.keys(map).some(isHint))
  );
}
