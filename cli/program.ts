import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { Argument, Command } from 'commander';
import { UserError } from '../src/base/errors.js';
import { printable } from '../src/base/text.js';
import { FAILING_LEAKS } from '../src/inspect/findings.js';
import { SCENE_NAMES, type SceneName } from './demo/act.js';
import type { DemoOptions } from './demo/demo.js';
import type { KeepOptions } from './keep/keep.js';
import type { PauseOptions } from './pause/pause.js';
import { addPlanOptions, type PlanOptions } from './plan/options.js';
import { failOnOption } from './scan/fail-on.js';
import type { AskingOptions } from './shared/confirm.js';
import type { ScanOptions } from './scan/scan.js';
import { addServeOptions, type ServeOptions } from './shared/serve-options.js';
import {
  addClusterOptions,
  type ClusterOptions,
  durationOption,
  handDown,
  outputOption,
  OWN_NAMESPACE,
  selectorOption,
  serviceNamespaceOption,
} from './shared/options.js';
import type { RestraintOptions } from './shared/restraints.js';

const MOST_REASON = 200;

/** Each command's code is loaded only when it runs, so that `--help` does not wait for the Kubernetes client. */
export function createProgram(): Command {
  const manifest = readFileSync(new URL('../../package.json', import.meta.url), 'utf8');
  const program = new Command(basename(process.argv[1] ?? '') === 'kubectl-tether' ? 'kubectl tether' : 'tether')
    .description('Nothing in Kubernetes outlives what it was made for.')
    .version((JSON.parse(manifest) as { version: string }).version)
    .configureOutput({ outputError: (text, write) => write(`${printable(text.trim().replace(/\s*\n\s*/g, ' '))}\n`) })
    .enablePositionalOptions()
    .hook('preSubcommand', handDown);
  addClusterOptions(program, 'the namespace; each command says which');
  const clusterCommand = (name: string, description: string, namespace: string): Command =>
    addClusterOptions(program.command(name).description(description), namespace).addOption(outputOption());

  addServeOptions(program.command('serve').description('run the admission webhook and the controller')).action(
    async (options: ServeOptions) => (await import('./serve/serve.js')).serve(options),
  );
  program
    .command('demo')
    .description('show each leak with and without kube-tether, on a private local control plane')
    .addArgument(new Argument('[scene...]', 'the scenes to play; unset, all').choices(SCENE_NAMES))
    .option('--keep', 'leave the sandbox and the service up until Ctrl-C')
    .addOption(outputOption())
    .action(async (scenes: SceneName[], options: DemoOptions) => {
      process.exitCode = await (await import('./demo/demo.js')).demo(scenes, options);
    });
  clusterCommand(
    'status',
    'check that it works, and say what is wrong if not',
    "list only this namespace; or the service's own, if its registration does not name it",
  ).action(async (options: ClusterOptions) => {
    process.exitCode = await (await import('./status/status.js')).status(options);
  });
  clusterCommand('explain', 'say what will happen to an object, when and why', "its namespace; unset, the context's")
    .argument('<kind/name>', 'the object, as kubectl takes it: deploy/web')
    .argument('[name]', 'its name, if the first word is only the kind')
    .action(async (first: string, name: string | undefined, options: ClusterOptions) => {
      const typed = name === undefined ? first : `${first}/${name}`;
      process.exitCode = await (await import('./explain/explain.js')).explain(typed, options);
    });
  clusterCommand('scan', 'list what has leaked; read-only, and needs nothing installed', 'scan only this namespace')
    .option('-A, --all-namespaces', 'scan every namespace, as is the default')
    .addOption(selectorOption())
    .option('--exit-code', `exit with 3 on a finding of these kinds: ${FAILING_LEAKS.join(', ')}`)
    .addOption(failOnOption())
    .action(async (options: ScanOptions) => {
      process.exitCode = await (await import('./scan/scan.js')).scan(options);
    });
  clusterCommand('keep', "put off the end of an object's lifetime", "its namespace; unset, the context's")
    .argument('<kind/name>', 'the object, as kubectl takes it: deploy/web')
    .argument('<how-long...>', 'a duration from now such as 2h, a time, or forever')
    .option('--force', 'shorten a keep-until that is later')
    .action(async (first: string, rest: string[], options: KeepOptions) => {
      const typed = first.includes('/') || rest.length < 2 ? first : `${first}/${rest.shift() ?? ''}`;
      process.exitCode = await (await import('./keep/keep.js')).keep(typed, rest.join(' '), options);
    });
  addPlanOptions(
    clusterCommand(
      'plan',
      'say what would happen under enforce; read-only, and needs nothing installed',
      'plan only for this namespace',
    ),
  ).action(async (options: PlanOptions) => {
    process.exitCode = await (await import('./plan/plan.js')).plan(options);
  });
  const restraintCommand = (name: string, description: string): Command =>
    clusterCommand(name, description, 'only this namespace; unset, the whole cluster').addOption(
      serviceNamespaceOption(),
    );
  restraintCommand('pause', 'stop every delete and fail that kube-tether starts itself')
    .addOption(durationOption('--for', 'resume by itself after this long'))
    .option('--reason <text>', 'why, for whoever finds it paused', shortReason)
    .action(async (options: PauseOptions) => {
      process.exitCode = await (await import('./pause/pause.js')).pause(options);
    });
  restraintCommand('resume', 'list what is overdue, and end a pause')
    .option('-y, --yes', 'do not ask first')
    .action(async (options: RestraintOptions) => {
      process.exitCode = await (await import('./resume/resume.js')).resume(options);
    });
  restraintCommand('approve', 'list what the brake holds, and let exactly that go')
    .option('-y, --yes', 'do not ask first')
    .action(async (options: RestraintOptions) => {
      process.exitCode = await (await import('./approve/approve.js')).approve(options);
    });
  clusterCommand('free', 'take our finalizers off one object or one namespace', "the namespace; unset, the context's")
    .argument('[kind/name]', 'the object, as kubectl takes it: deploy/web; unset, all in the namespace')
    .argument('[name]', 'its name, if the first word is only the kind')
    .option('-y, --yes', 'do not ask first')
    .action(async (first: string | undefined, name: string | undefined, options: AskingOptions) => {
      const typed = name === undefined ? first : `${first ?? ''}/${name}`;
      process.exitCode = await (await import('./free/free.js')).free(typed, options);
    });
  clusterCommand('uninstall', 'stop the service, unregister it and remove its finalizers', OWN_NAMESPACE)
    .option('-y, --yes', 'do not ask first')
    .action(async (options: AskingOptions) => {
      process.exitCode = await (await import('./uninstall/uninstall.js')).uninstall(options);
    });
  return program;
}

function shortReason(typed: string): string {
  if (typed.length > MOST_REASON) throw new UserError(`--reason: it is longer than ${MOST_REASON} characters`);
  return typed.trim();
}
