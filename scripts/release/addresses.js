import { InvalidArgumentError } from 'commander';

const HOST = /^(localhost|[a-z0-9-]+(\.[a-z0-9-]+)+|[a-z0-9-]+(?=:))(:\d{1,5})?$/;
const SEGMENT = /^[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*$/;

/** `HOST[:PORT][/PATH]`, from that or from the address as Helm or a browser shows it. */
export function parseRegistry(typed) {
  const bare = typed
    .trim()
    .replace(/^(oci|docker|https?):\/\//i, '')
    .replace(/\/+$/, '');
  const [host, ...path] = bare.split('/');
  if (!HOST.test(host.toLowerCase())) {
    throw new InvalidArgumentError("It must begin with the registry's host, as in registry.example.com/team.");
  }
  const bad = path.find((segment) => !SEGMENT.test(segment));
  if (bad !== undefined) {
    throw new InvalidArgumentError(`${JSON.stringify(bad)} cannot be in a path: use lower case, and give no tag.`);
  }
  return [host.toLowerCase(), ...path].join('/');
}

/** A folder on the web, without its last slash. */
export function parseFolderUrl(typed) {
  const url = URL.parse(typed.trim());
  if (!/^https?:$/.test(url?.protocol) || url.href !== url.origin + url.pathname) {
    throw new InvalidArgumentError('Give an http or https address with no password, query or fragment.');
  }
  return url.href.replace(/\/+$/, '');
}

/** As for Docker and containerd, only a registry on loopback is spoken to in plain HTTP. */
export const isLoopback = (reference) => /^(localhost|127(\.\d+){3})(:\d+)?(\/|$)/.test(reference);
