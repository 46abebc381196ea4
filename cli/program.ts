import { Argument, Command, type Option } from 'commander';
import { printable } from '../src/base/text.js';
import { FAILING_LEAKS } from '../src/inspect/findings.js';
import { SCRIPTS, SET_UP } from './completion/scripts.js';
import { SCENE_NAMES } from './demo/act.js';
import { addPlanOptions } from './plan/options.js';
import { failOnOption } from './scan/fail-on.js';
import { addServeOptions } from './shared/serve-options.js';
import {
  addClusterOptions,
  checked,
  DURATION,
  FORMAT,
  formOption,
  handDown,
  NAMESPACE,
  OWN_NAMESPACE,
  selectorOption,
} from './shared/options.js';
import { VERSION } from './shared/version.js';

const REASON = checked('fewer', 'it is longer than 200 characters', (text) => (text.length > 200 ? undefined : text));
const output = (): Option => formOption('-o, --output <format>', 'text or json', FORMAT);

/** Each command's code is loaded only when it runs, so that `--help` does not wait for the Kubernetes client. */
function run(
  load: () => Promise<(options: never, words: never[]) => Promise<number>>,
): (this: Command) => Promise<void> {
  return async function () {
    process.exitCode = await (await load())(this.opts<never>(), this.args as never[]);
  };
}

export function createProgram(fileName: string): Command {
  const program = new Command(fileName === 'kubectl-tether' ? 'kubectl tether' : 'tether')
    .description('Nothing in Kubernetes outlives what it was made for.')
    .version(VERSION)
    .configureOutput({ outputError: (text, write) => write(`${printable(text.trim().replace(/\s*\n\s*/g, ' '))}\n`) })
    .enablePositionalOptions()
    .hook('preSubcommand', handDown);
  addClusterOptions(program, 'the namespace; each command says which');
  const clusterCommand = (name: string, description: string, namespace: string): Command =>
    addClusterOptions(program.command(name).description(description), namespace).addOption(output());

  addServeOptions(program.command('serve').description('run the admission webhook and the controller')).action(
    run(async () => (await import('./serve/serve.js')).serve),
  );
  program
    .command('demo')
    .description('show each leak with and without kube-tether, on a private local control plane')
    .addArgument(new Argument('[scene...]', 'the scenes to play; unset, all').choices(SCENE_NAMES))
    .option('--keep', 'leave the sandbox and the service up until Ctrl-C')
    .addOption(output())
    .action(run(async () => (await import('./demo/demo.js')).demo));
  clusterCommand(
    'status',
    'check that it works, and say what is wrong if not',
    "list only this namespace; or the service's own, if its registration does not name it",
  ).action(run(async () => (await import('./status/status.js')).status));
  clusterCommand(
    'explain',
    'say what will happen to an object, when and why; or what did',
    "its namespace; unset, the context's",
  )
    .argument('<kind/name>', 'the object, as kubectl takes it: deploy/web')
    .argument('[name]', 'its name, if the first word is only the kind')
    .action(run(async () => (await import('./explain/explain.js')).explain));
  clusterCommand(
    'history',
    'list what was deleted, failed or put to sleep in the last 30 days',
    "the namespace; unset, the context's",
  )
    .argument('[kind/name]', 'only this object, as kubectl takes it: deploy/web')
    .argument('[name]', 'its name, if the first word is only the kind')
    .option('-A, --all-namespaces', 'list it for every namespace')
    .action(run(async () => (await import('./history/history.js')).history));
  clusterCommand('scan', 'list what has leaked; read-only, and needs nothing installed', 'scan only this namespace')
    .option('-A, --all-namespaces', 'scan every namespace, as is the default')
    .addOption(selectorOption())
    .option('--exit-code', `exit with 3 on a finding of these kinds: ${FAILING_LEAKS.join(', ')}`)
    .addOption(failOnOption())
    .action(run(async () => (await import('./scan/scan.js')).scan));
  clusterCommand(
    'keep',
    "put off the end of an object's lifetime, and wake it if it sleeps",
    "its namespace; unset, the context's",
  )
    .argument('<kind/name>', 'the object, as kubectl takes it: deploy/web')
    .argument('<how-long...>', 'a duration from now such as 2h, a time, or forever')
    .option('--force', 'shorten a keep-until that is later')
    .action(run(async () => (await import('./keep/keep.js')).keep));
  addPlanOptions(
    clusterCommand(
      'plan',
      'say what would happen under enforce; read-only, and needs nothing installed',
      'plan only for this namespace',
    ),
  ).action(run(async () => (await import('./plan/plan.js')).plan));
  const restraintCommand = (name: string, description: string): Command =>
    clusterCommand(name, description, 'only this namespace; unset, the whole cluster').addOption(
      formOption('--service-namespace <name>', OWN_NAMESPACE, NAMESPACE),
    );
  restraintCommand('pause', 'stop every delete and fail that kube-tether starts itself')
    .addOption(formOption('--for <duration>', 'resume by itself after this long', DURATION))
    .addOption(formOption('--reason <text>', 'why, for whoever finds it paused', REASON))
    .action(run(async () => (await import('./pause/pause.js')).pause));
  restraintCommand('resume', 'list what is overdue, and end a pause')
    .option('-y, --yes', 'do not ask first')
    .action(run(async () => (await import('./resume/resume.js')).resume));
  restraintCommand('approve', 'list what the brake holds, and let exactly that go')
    .option('-y, --yes', 'do not ask first')
    .action(run(async () => (await import('./approve/approve.js')).approve));
  clusterCommand('free', 'take our finalizers off one object or one namespace', "the namespace; unset, the context's")
    .argument('[kind/name]', 'the object, as kubectl takes it: deploy/web; unset, all in the namespace')
    .argument('[name]', 'its name, if the first word is only the kind')
    .option('-y, --yes', 'do not ask first')
    .action(run(async () => (await import('./free/free.js')).free));
  clusterCommand('uninstall', 'stop the service, unregister it and remove its finalizers', OWN_NAMESPACE)
    .option('-y, --yes', 'do not ask first')
    .action(run(async () => (await import('./uninstall/uninstall.js')).uninstall));
  program
    .command('completion')
    .description('print the script that completes commands, flags and names in a shell')
    .addArgument(new Argument('<shell>', 'your shell').choices([...SCRIPTS.keys()]))
    .addHelpText('after', SET_UP)
    .action((shell: string) => void process.stdout.write(SCRIPTS.get(shell) ?? ''));
  program
    .command('__complete', { hidden: true })
    .argument('[words...]')
    .action(async (words: string[]) => (await import('./completion/complete.js')).complete(program, words));
  return program;
}
