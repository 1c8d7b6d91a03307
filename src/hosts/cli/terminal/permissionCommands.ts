import type { Permission } from '../../../protocol/agents';
import { withoutWildcard } from '../../../runtime/permissions/commandRules';
import { command, JSON_FLAG, UsageError } from '../command';
import { harmlessLine } from './harmless';
import { shortId } from './ids';
import { err, out } from './output';
import { exactRuleText, ruleText } from './requestText';
import { refuseInAgentsTree } from './runningWorkspaces';
import { openWorkspace, requireBundled } from './workspaceLink';

function describe({ kind, text, threadId = '', switchedOff }: Permission): string {
  const thread = `in thread ${shortId(threadId)}`;
  const words = {
    commandPrefix:
      ruleText({ text, exact: false }) + (switchedOff ? '  (switched off, because it covers too much)' : ''),
    exactCommand: `${text}  (exactly)`,
    threadEdits: `All edits  (${thread})`,
    threadScope: `${text}  (${thread})`,
    agentChoice: `${text}  (${thread}, kept by the agent)`,
    sandboxGrant: `${text}  (in the sandbox)`,
  };
  return harmlessLine(words[kind]);
}

export const permissions = command({
  summary: "List, add or remove this folder's command rules",
  operands: { action: 'optional', rule: 'optional' },
  flags: JSON_FLAG,
  details: `ACTION is add or remove. A rule is the start of a command that tests, lints,
builds, lists, searches or reads from git. Any other command is allowed exactly
as it is typed, and is refused if a * stands for its end.`,
  examples: ['permissions add "npm test"', 'permissions remove "npm test"'],
  async run({ action, rule, json }) {
    if (action !== undefined && (!['add', 'remove'].includes(action) || !rule?.trim()))
      throw new UsageError('permissions takes "add RULE" or "remove RULE", with the rule in quotes.');
    if (action === 'add') await refuseInAgentsTree('permissions add');
    const { client } = await openWorkspace();
    requireBundled(client, 'permissions');
    const show = (listed: Permission[], lead = ''): number => {
      if (json) out.json(listed);
      else out.line(listed.map(one => lead + describe(one)).join('\n') || 'Nothing is allowed without asking.');
      return 0;
    };
    if (!rule) return show((await client.request('permission/list', {})).permissions);
    if (action === 'add') {
      const { permission } = await client.request('permission/add', { rule });
      if (permission.kind === 'exactCommand') err.line(exactRuleText(permission.text), 'yellow');
      return show([permission], 'Allowed: ');
    }
    const typed = withoutWildcard(rule).replace(/\s+/g, ' ').trim();
    const { permissions: all } = await client.request('permission/list', {});
    const named = all.filter(one =>
      [one.id, one.text, one.text || 'All edits'].some(name => [rule, typed].includes(name)),
    );
    if (named.length === 0) throw new Error(`There is no rule "${rule}". List them with: dotcraft-hub permissions`);
    for (const { id } of named) await client.request('permission/remove', { id });
    return show(named, 'Removed: ');
  },
});
