import path from 'node:path';
import type { AppServerClient } from '../../../client/connection/appServerClient';
import { OutdatedRuntimeError } from '../../../protocol/rpcErrors';
import { GRANT_KINDS, sandboxGrant, type SandboxGrant, type SandboxResults } from '../../../protocol/sandbox';
import { canonicalPath } from '../../../system/fs/paths';
import { command, JSON_FLAG, UsageError } from '../command';
import { harmlessLine } from './harmless';
import { err, out } from './output';
import { refuseInAgentsTree } from './runningWorkspaces';
import { openWorkspace, requireBundled } from './workspaceLink';

const ALWAYS =
  "It writes its checkout, reads the system and your toolchains, and reaches its agent's service and your package registries.";

const wordsOf = ({ kind, value }: SandboxGrant): string => harmlessLine(`${kind} ${value}`);

export function readSandbox(client: AppServerClient): Promise<SandboxResults['sandbox/read']> {
  requireBundled(client, 'a sandbox');
  if (!client.capabilities.sandbox) throw new OutdatedRuntimeError();
  return client.request('sandbox/read', {});
}

function typedGrant(action: string, [kind, value = '', ...more]: string[]): SandboxGrant {
  const isPlace = (kind === 'read' || kind === 'write') && !value.startsWith('~');
  const { data } = sandboxGrant.safeParse({ kind, value: isPlace ? canonicalPath(path.resolve(value)) : value });
  if (data && value && more.length === 0) return data;
  throw new UsageError(`sandbox ${action} takes one of ${GRANT_KINDS.join(', ')}, and then one value.`);
}

async function remove(client: AppServerClient, { kind, value }: SandboxGrant): Promise<SandboxGrant> {
  const { grants } = await readSandbox(client);
  const spellings = [value, value.toLowerCase(), canonicalPath(value.replace(/^~/, process.env.HOME ?? '~'))];
  const found = grants.find(grant => grant.kind === kind && spellings.includes(grant.value));
  if (!found) throw new Error(`There is no grant "${wordsOf({ kind, value })}". List them with: dotcraft-hub sandbox`);
  await client.request('permission/remove', { id: `sandbox ${found.kind} ${found.value}` });
  return found;
}

async function change(action: 'allow' | 'remove', typed: SandboxGrant, json?: boolean): Promise<number> {
  if (action === 'allow') await refuseInAgentsTree('sandbox allow');
  const { client } = await openWorkspace();
  await readSandbox(client);
  const grant = action === 'allow' ? (await client.request('sandbox/allow', typed)).grant : await remove(client, typed);
  if (json) out.json(grant);
  else out.line(`${action === 'allow' ? 'Allowed' : 'Removed'}: ${wordsOf(grant)}`);
  if (action === 'allow' && grant.kind === 'write')
    err.line(
      'Agents can now change or delete all of it. Undo does not cover it, and what you run from there is not confined.',
      'yellow',
    );
  if (grant.kind !== 'host' && grant.kind !== 'port') err.line("It holds from each thread's next message.", 'dim');
  return 0;
}

async function show(isDefault: boolean | undefined, json?: boolean): Promise<number> {
  if (isDefault !== undefined) await refuseInAgentsTree('sandbox on or off');
  const { client } = await openWorkspace();
  await readSandbox(client);
  if (isDefault !== undefined) await client.request('sandbox/update', { isDefault });
  const { works, problem, isDefault: isOn = false, grants } = await readSandbox(client);
  if (json) out.json({ works, problem, default: isOn, grants });
  else {
    out.line(problem ?? `The sandbox works here. ${ALWAYS}`);
    out.line(isOn ? 'New worktree threads work in it.' : 'New worktree threads do not work in it.');
    if (grants.length > 0) out.note({ heading: 'Also allowed:', files: grants.map(wordsOf) }, 'bold');
  }
  return 0;
}

export const sandbox = command({
  summary: 'Show what the sandbox allows, change that, or try a command in it',
  operands: { action: 'optional', words: 'many' },
  flags: JSON_FLAG,
  details: `ACTION is one of these:
  on, off               Whether new worktree threads work in the sandbox.
  allow KIND VALUE      KIND is host, port, read, write or env.
  remove KIND VALUE     Take that back.
  exec -- COMMAND…      Run a command in it, as a check would run.`,
  examples: ['sandbox allow host github.com', 'sandbox allow port 5432', 'sandbox exec -- npm test'],
  async run({ action, words, json }) {
    if (action === 'allow' || action === 'remove') return change(action, typedGrant(action, words), json);
    if (action === 'exec' && words.length > 0) return (await import('./sandboxExec')).execInSandbox(words);
    if (words.length > 0 || ![undefined, 'on', 'off'].includes(action))
      throw new UsageError('sandbox takes on, off, allow KIND VALUE, remove KIND VALUE or exec -- COMMAND.');
    return show(action === undefined ? undefined : action === 'on', json);
  },
});
