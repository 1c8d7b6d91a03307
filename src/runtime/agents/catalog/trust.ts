// What follows where an agent keeps its own list of trusted folders.
import fs from 'node:fs';
import path from 'node:path';
import type { Provider } from './providers';

/** Its variables on top of the login shell's. A worktree or a sandbox is trusted as its folder is. */
export const ownEnv = ({ env, quirks, folderTrust }: Provider, isPlainFolder: boolean): Record<string, string> => ({
  ...(folderTrust === 'trusted' && !isPlainFolder && quirks?.trust?.worktreeEnv),
  ...env,
});

/** Undefined for an agent that trusts the folder, or does not care. */
export const distrustText = (
  { displayName, folderTrust = 'trusted' }: Provider,
  outcome: string,
): string | undefined =>
  folderTrust === 'trusted'
    ? undefined
    : `${displayName} does not trust this folder, so ${outcome}. Trust the folder in the chat, or in its own command line.`;

/** Nothing is said where nothing is lost. */
export function distrustNotices(provider: Provider, cwd: string): string[] {
  const files = provider.quirks?.trust?.files.filter(name => fs.existsSync(path.join(cwd, name))) ?? [];
  const ignored = [...files, ...(provider.mcpServers.length > 0 ? ['its MCP servers'] : [])];
  const text = ignored.length > 0 && distrustText(provider, `it ignores ${ignored.join(' and ')}`);
  return text ? [text] : [];
}
