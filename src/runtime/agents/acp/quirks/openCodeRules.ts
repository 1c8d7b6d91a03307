// OpenCode asks for nothing by default. Its last matching rule wins and ours come last, so a plain "ask" would turn the
// user's "deny" into a question. We read the rules that are in force and repeat them, changing only what we tighten.
import { parse } from 'jsonc-parser';
import { parseJson } from '../../../../system/errors';
import type { Environment } from '../../../../system/process/programs';
import { asList, asObject, at } from '../loose';
import type { Launch } from './quirks';

interface Rule {
  tool: string;
  pattern: string;
  effect: string;
}

const rulesFrom = (list: unknown, tool: string, pattern: string, effect: string): Rule[] =>
  asList(list).map(rule => ({
    tool: String(at(rule, tool)),
    pattern: String(at(rule, pattern)),
    effect: String(at(rule, effect)),
  }));

const matches = (wildcard: string, tool: string): boolean =>
  new RegExp(
    `^${wildcard
      .replace(/[^\w*?]/g, '\\$&')
      .replaceAll('?', '.')
      .replaceAll('*', '.*')}$`,
  ).test(tool);

/** A tool's rules from its last catch-all onwards, which is all that can still match. */
function rulesOf(all: Rule[], tool: string): Rule[] {
  const own = all.filter(rule => matches(rule.tool, tool)).map(rule => ({ ...rule, tool }));
  return own.slice(
    Math.max(
      0,
      own.findLastIndex(({ pattern }) => pattern === '*'),
    ),
  );
}

/** What is allowed wholesale asks instead. What the user allowed or denied by name stays so. */
function asking(all: Rule[], tool: string): Rule[] {
  const [catchAll, ...named] = rulesOf(all, tool);
  return catchAll?.pattern === '*' && catchAll.effect === 'allow' ? [{ ...catchAll, effect: 'ask' }, ...named] : [];
}

/** In version 1 a subagent's question reaches nobody and hangs the turn, so it is refused instead. */
function neverAsking(all: Rule[]): Rule[] {
  const tools = new Set(
    all.flatMap(({ tool, effect }) => (effect !== 'ask' ? [] : tool === '*' ? ['edit', 'bash', 'webfetch'] : tool)),
  );
  return [...tools]
    .flatMap(tool => rulesOf(all, tool))
    .map(rule => (rule.effect === 'ask' ? { ...rule, effect: 'deny' } : rule));
}

function forVersion2(listing: unknown[], config: Record<string, unknown>): object {
  const agents = { ...asObject(config.agents) };
  for (const agent of listing.filter(one => !at(one, 'hidden'))) {
    const id = String(at(agent, 'id'));
    const all = rulesFrom(at(agent, 'permissions'), 'action', 'resource', 'effect');
    const ours = ['edit', 'shell']
      .flatMap(tool => asking(all, tool))
      .map(({ tool, pattern, effect }) => ({ action: tool, resource: pattern, effect }));
    agents[id] = { ...asObject(agents[id]), permissions: [...asList(at(agents[id], 'permissions')), ...ours] };
  }
  return { ...config, agents };
}

function forVersion1(listing: string, config: Record<string, unknown>): object | undefined {
  const agents = { ...asObject(config.agent) };
  const listed = [...listing.matchAll(/^(\S.*) \((\w+)\)\r?\n\s*(\[[^]*?^\s*\])\s*$/gm)];
  for (const [, id = '', role, json = ''] of listed) {
    const all = rulesFrom(parseJson(json), 'permission', 'pattern', 'action');
    const ours = role === 'subagent' ? neverAsking(all) : ['edit', 'bash', 'task'].flatMap(tool => asking(all, tool));
    const permission = { ...asObject(at(agents[id], 'permission')) };
    // A key that the user has too would keep its earlier place when the two are merged. With a star, it is a new key.
    for (const { tool, pattern, effect } of ours) {
      const others = Object.entries(asObject(permission[`${tool}*`])).filter(([key]) => key !== pattern);
      permission[`${tool}*`] = Object.fromEntries([...others, [pattern, effect]]);
    }
    if (ours.length > 0) agents[id] = { ...asObject(agents[id]), permission };
  }
  return listed.length > 0 ? { ...config, agent: agents } : undefined;
}

/** Runs another of its commands, through whatever wrapper the user starts it with. Empty if that fails. */
export const runInPlaceOfAcp = async ({ args, run }: Launch, ...words: string[]): Promise<string> =>
  (args.includes('acp') && (await run([...args.slice(0, args.indexOf('acp')), ...words]))) || '';

export async function makeAsk(launch: Launch): Promise<{ env: Environment; approvalWarning?: string }> {
  const config = asObject(parse(launch.env.OPENCODE_CONFIG_CONTENT ?? '{}'));
  const withConfig = (content: object): Environment => ({ OPENCODE_CONFIG_CONTENT: JSON.stringify(content) });
  const version2 = parseJson(await runInPlaceOfAcp(launch, 'debug', 'agents', '--standalone'));
  if (Array.isArray(version2)) return { env: withConfig(forVersion2(version2, config)) };
  const version1 = forVersion1(await runInPlaceOfAcp(launch, 'agent', 'list'), config);
  return version1
    ? {
        env: withConfig(version1),
        approvalWarning: 'It asks before it starts a subagent, which then works without asking.',
      }
    : { env: {}, approvalWarning: 'Its rules could not be read, so it may edit and run commands without asking.' };
}
