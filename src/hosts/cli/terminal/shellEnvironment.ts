import { loginEnvironment } from '../../../system/process/environment';
import { err } from './output';

/** Each says that the user has activated a set of tools in this shell alone. */
const ACTIVATED = ['VIRTUAL_ENV', 'CONDA_PREFIX', 'DIRENV_DIR', 'IN_NIX_SHELL'];

/** An agent serves every window and terminal, so it starts from the login shell's environment, and not from ours. */
export async function warnOfActivatedTools(): Promise<void> {
  const active = ACTIVATED.filter(name => process.env[name]);
  if (active.length === 0) return;
  const login = await loginEnvironment(process.env);
  const lost = active.filter(name => login[name] !== process.env[name]);
  if (lost.length === 0) return;
  err.line(
    `The agent does not get this shell's ${lost.join(' and ')}, since it starts from your login shell. Name the programs by their paths in the message, or set PATH under "env" in ~/.craft/acp-agents.json.`,
    'yellow',
  );
}
