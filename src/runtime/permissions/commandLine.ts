// Splits a command line into the programs that it runs. It gives up on all that a shell could read in another way.
import { parse, type AndOr, type Command, type PipelineNode, type Redirection } from 'unbash';

const MAX_LINE_LENGTH = 8192;
const MAX_WORDS = 200;

/** On Windows we are not told whether cmd, PowerShell or bash will run a line. */
export type Dialect = 'posix' | 'windows';

export interface Part {
  /** What the program gets, after its variables and its name. */
  words: string[];
  /** The same as they were typed, quotes included. */
  spellings: string[];
  /** Its place in a pipeline, if it is in one. */
  pipe?: 'first' | 'later';
}

export interface CommandLine {
  parts: Part[];
  /** Whether a part may run although one before it has failed. */
  goesOnAfterFailure: boolean;
}

/** All that a line may consist of. So it has no variable, substitution, escape, brace, bracket or comment. */
const PLAIN: Record<Dialect, RegExp> = {
  posix:
    /^(?:[\w\p{L}\p{N} \t\n@%+=:,./~^*?&|;<>-]|'(?:[^'\\\p{C}]|\\[^'\\\p{C}])*'|"(?:[^"$`!\\\p{C}]|\\[^"$`!\\\p{C}])*")*$/u,
  windows: /^(?:[\w\p{L}\p{N} =:./-]|&&|\|| 2>&1|"[\w\p{L}\p{N} =:,./*-]+"(?![^ ]))*$/u,
};

/** zsh expands a leading `=`. A pattern must begin with a folder, or it could match a flag, `..` or `.git`. */
function isPlainWord(spelling: string, value: string): boolean {
  const bare = spelling.replace(/'[^']*'|"[^"]*"/g, '');
  if (value.startsWith('=') && !/^['"]/.test(spelling)) return false;
  return !/[*?]/.test(bare) || (/^(?:\.\/)?\w[^*?]*\//.test(value) && !/\/\.[^/]*[*?]/.test(value));
}

/** It joins stderr to stdout, or throws output away. */
function isHarmless(redirection: Redirection): boolean {
  if (redirection.type !== 'Redirect') return false;
  const { descriptor, operator, target } = redirection;
  const from = descriptor?.type === 'FileDescriptor' ? descriptor.value : (descriptor?.name ?? '');
  return /^(?:[12]?>&[12]|[12]?>\/dev\/null|<\/dev\/null)$/.test(`${from}${operator}${target?.text}`);
}

function partOf({ name, prefix, args, redirects }: Command, pipe: Part['pipe']): Part | undefined {
  const variables = prefix.flatMap(word => (word.type === 'Assignment' ? word : []));
  const rest = args.flatMap(word => (word.type === 'Word' ? word : []));
  if (!name || name.value.includes('=') || rest.length < args.length || !redirects.every(isHarmless)) return undefined;
  const all = [
    ...variables.map(({ text }) => ({ text, value: text.replace(/'([^']*)'|"([^"]*)"/g, '$1$2') })),
    name,
    ...rest,
  ];
  if (!all.every(({ text, value }) => isPlainWord(text, value))) return undefined;
  return { words: all.map(({ value }) => value), spellings: all.map(({ text }) => text), pipe };
}

function partsOf(node: AndOr | PipelineNode, pipe?: Part['pipe']): (Part | undefined)[] {
  if (node.type === 'Command') return [partOf(node, pipe)];
  if (node.type === 'AndOr') return node.commands.flatMap(command => partsOf(command));
  if (node.type !== 'Pipeline' || node.prefixes.length > 0 || node.operators.includes('|&')) return [undefined];
  return node.commands.flatMap((command, index) => partsOf(command, index === 0 ? 'first' : 'later'));
}

export function parseLine(line: string, dialect: Dialect): CommandLine | undefined {
  if (line.length > MAX_LINE_LENGTH || line.split(/[\s;&|]+/).length > MAX_WORDS || !PLAIN[dialect].test(line.trim()))
    return undefined;
  const { commands, errors } = parse(line);
  if (errors?.length || commands.some(({ background }) => background)) return undefined;
  const parts = commands.flatMap(({ command }) => partsOf(command));
  if (parts.length === 0 || !parts.every(part => !!part)) return undefined;
  if (dialect === 'windows' && parts.some(({ words }) => words[0]?.includes('='))) return undefined;
  const hasOr = commands.some(({ command }) => command.type === 'AndOr' && command.operators.includes('||'));
  return { parts, goesOnAfterFailure: commands.length > 1 || hasOr };
}
