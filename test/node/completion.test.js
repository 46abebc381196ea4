// The Tab key, pressed in real shells at a terminal. It needs zsh and fish, but no kubelet.
import { symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import t from 'tap';
import { KUBECTL_COMPLETER, SET_UP } from '#dist/cli/completion/scripts.js';
import { deployment, startCluster } from '../support/index.js';
import { start } from '../support/terminal.js';
import { MAIN } from '../support/tether.js';

const cluster = await startCluster(t, { node: false });
const ns = await cluster.namespace();
await ns.create(deployment('checkout', { replicas: 0 }));

const contexts = ['arn:aws:eks/prod', 'odd $(touch pwned) name'].map((name) => ({
  name,
  context: { cluster: 'none' },
}));
const home = t.testdir({ 'many.yaml': JSON.stringify({ contexts }), bin: {} });
for (const name of ['tether', 'kubectl-tether', KUBECTL_COMPLETER]) symlinkSync(MAIN, join(home, 'bin', name));
const PATH = [join(home, 'bin'), cluster.binDir, dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter);
const env = { KUBECONFIG: cluster.env.KUBECONFIG, HOME: home, PATH, TERM: 'xterm' };

const SHELLS = {
  bash: {
    command: 'bash --norc',
    before: 'source /usr/share/bash-completion/bash_completion; source <(kubectl completion bash)',
  },
  zsh: { command: 'zsh -f', before: 'bindkey -e; autoload compinit; compinit -u; source <(kubectl completion zsh)' },
  fish: {
    command: `fish --no-config -C 'function fish_prompt; printf "\\e[?2004h> "; end'`,
    before: 'kubectl completion fish | source',
  },
};

/** What is typed before Tab, and the last words that the shell then reads. The X is typed after Tab. */
const CASES = [
  ['tether expl', 'explain|X'],
  ['tether scan --exit', '--exit-code|X'],
  ['tether scan --output=j', '--output=json|X'],
  [`tether scan -n ${ns.name.slice(0, -1)}`, `${ns.name}|X`],
  ['tether keep stateful', 'keep|statefulset/X'],
  [`tether -n ${ns.name} keep deploy/ch`, 'deploy/checkout|X'],
  ['tether scan --kubeconfig man', 'many.yaml|X'],
  ['tether scan --kubeconfig=man', '--kubeconfig=many.yaml|X'],
  ['tether scan --kubeconfig ~/many.yaml --context arn:a', 'arn:aws:eks/prod|X'],
  ['tether scan --kubeconfig many.yaml --context od', 'odd $(touch pwned) name|X'],
  ['tether status man', 'status|manX'],
  ['kubectl tether paus', 'pause|X'],
  [`kubectl tether explain -n ${ns.name} deployment/`, 'deployment/checkout|X'],
];

for (const [name, { command, before }] of Object.entries(SHELLS)) {
  await t.test(name, async (t) => {
    const [, setUp] = new RegExp(`^  ${name} +(.*)`, 'm').exec(SET_UP);
    const file = join(home, `${name}.rc`);
    writeFileSync(file, `cd\n${before}\n${setUp}\n`);
    const shell = start(t, { env }, 'script', ['--quiet', '--command', `stty cols 500; ${command}`, '/dev/null']);
    // Until a shell reads a line, the terminal takes the control keys for itself. Bash and zsh say so with this sequence.
    const isReading = (after) => shell.says(new RegExp(`${after}[^]*\\x1b\\[\\?2004h`));
    await isReading('');
    shell.type(`source ${file}; printf '%s-%s' set up\r`);
    await isReading('set-up');

    for (const [index, [typed, wanted]] of CASES.entries()) {
      shell.type(`${typed}\tX end${index}\x01printf '%s|' \r`);
      const output = await isReading(`\\|end${index}\\|`);
      t.match(new RegExp(`.*\\|end${index}\\|`).exec(output)[0], `|${wanted}|end${index}|`, typed);
    }
  });
}
