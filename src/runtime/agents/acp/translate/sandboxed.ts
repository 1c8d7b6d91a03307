// What differs for a session whose agent runs in the sandbox.
import type { Input, ToolCall } from '../../../model';
import type { Sandbox } from '../../../sandbox/model';
import type { ReadyServer } from '../../catalog/mcpServers';
import { asText } from '../loose';

const CONFINED = `You work in a sandbox, and need no approval to edit or to run commands.
- You can write only the project, /tmp and a home of your own. Editors' and agents' settings in the project are read-only.
- Git is read-only: do not commit, stage, stash or switch. The user's tools make the commits.
- Package registries can be reached. The proxy refuses other hosts with 403, and services on the user's localhost are not there.
Do not try to get round a refusal. Go on without it, and say what the user would have to allow.`;
const RELEASED = 'You no longer work in a sandbox, and what was said of its limits has ended.';

export const sandboxBriefing = (isSandboxed: boolean): Input => ({
  type: 'text',
  text: `<sandbox>\n${isSandboxed ? CONFINED : RELEASED}\n</sandbox>`,
});

/** Whether a call goes to an MCP server that is not known to run inside. ACP has no kind for that, so its words decide. */
export function leavesSandbox({ kind, title, paths, input = {} }: ToolCall, servers: ReadyServer[]): boolean {
  if (kind === 'command' || paths.length > 0) return false;
  const words = [title, ...['name', 'server', 'serverName'].map(key => asText(input[key]) ?? '')].join(' ');
  const spaced = (text: string): string => ` ${text.toLowerCase().replace(/[^\p{L}\d]+/gu, ' ')} `;
  const named = servers.filter(({ name }) => spaced(words).includes(spaced(name)));
  return named.some(server => 'url' in server) || (named.length === 0 && spaced(words).includes(' mcp '));
}

/** What the sandbox has refused shows only in a command's output, or as an edit that failed. */
export function explainRefusals({ kind, status, output, paths }: ToolCall, sandbox?: Sandbox): void {
  if (kind === 'command' && (status === 'completed' || status === 'failed')) sandbox?.explain(output);
  if (kind === 'edit' && status === 'failed') sandbox?.explain('', paths);
}
