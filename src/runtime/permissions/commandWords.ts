import { parse } from 'unbash';

const MAX_COMMAND_LENGTH = 8192;
/** Quotes hide these from a POSIX shell, but not from cmd or PowerShell, and we are not told which will run the command. */
const SPECIAL_SOMEWHERE = /[$`%^;&|<>(){}\r\n]/;

/** The words of a command that runs one program. Undefined if anything is chained, piped, redirected, assigned or substituted. */
export function plainWords(line: string): string[] | undefined {
  if (line.length > MAX_COMMAND_LENGTH || SPECIAL_SOMEWHERE.test(line.trim())) return undefined;
  const { commands, errors } = parse(line);
  const [only, ...more] = commands;
  if (!only || more.length > 0 || errors?.length || only.background || only.command.type !== 'Command')
    return undefined;
  const { name, prefix, suffix } = only.command;
  const words = suffix.filter(part => part.type === 'Word');
  return name && prefix.length === 0 && words.length === suffix.length
    ? [name, ...words].map(({ value }) => value)
    : undefined;
}
