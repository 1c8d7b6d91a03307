import os from 'node:os';
import type { AppServerClient } from '../../../client/connection/appServerClient';
import { toolsOf } from '../../../system/process/environment';
import { err } from './output';

/** A runtime serves every window and terminal, so it starts from the login shell's environment, and not from ours. */
export async function warnOfShellsTools(client: AppServerClient): Promise<void> {
  if (!client.capabilities.surroundings) return;
  const { tools } = await client.request('workspace/tools/read', {});
  const lost = Object.entries(toolsOf(process.env, os.homedir())).filter(([name, value]) => tools[name] !== value);
  if (lost.length === 0) return;
  const named = lost.map(([name, value]) => `${name} (${value})`).join(', ');
  err.line(
    `The agent does not get this shell's ${named}, and nor does the check. Select that in your shell's profile, or in an .envrc that direnv allows. For an agent alone, set "env" in ~/.craft/acp-agents.json.`,
    'yellow',
  );
}
