// Which command lines a rule covers. Each part of a line is judged by itself.
import path from 'node:path';
import { canonicalPath } from '../../system/fs/paths';
import { shellDialect } from '../../system/process/programs';
import { Refusal } from '../errors';
import type { CommandRule } from '../model';
import { parseLine, type Dialect, type Part } from './commandLine';
import { ordinaryPrefix } from './ordinaryCommands';
import { namesOrdinaryPlaces } from './places';

export interface Coverage {
  /** The rules that cover some part. */
  used: CommandRule[];
  /** The narrowest rules that would cover the other parts. The line is covered if there are none. */
  missing: CommandRule[];
}

interface ShellContext {
  checkout: string;
  cwd?: string;
  dialect?: Dialect;
}

/** Each `cd` that may fail doubles the folders in which the rest may run. */
const MAX_FOLDERS = 16;

/** With these arguments, joined by NUL, a filter reads nothing but its pipe. */
const COUNT = String.raw`\0-\d+|\0-[nc]\0?[+-]?\d+|\0--(?:lines|bytes)=[+-]?\d+`;
const GREP_FLAGS = String.raw`(?:\0-[EFPGacinoqsvwx]+|\0-[ABCm]\0?\d+|\0--(?:color=\w+|line-buffered))*`;
const GREP_PATTERN = String.raw`(?:\0[^-\0][^\0]*|(?:\0-e\0[^\0]+)+)`;
const FILTER = new RegExp(
  `^(?:(?:head|tail)(?:${COUNT})?|wc(?:\\0-[lwcm]+)*|grep${GREP_FLAGS}${GREP_PATTERN}${GREP_FLAGS})$`,
);

/** A pattern without quotes could become the names of files. */
const isFilter = ({ words, spellings, pipe }: Part): boolean =>
  pipe === 'later' && FILTER.test(words.join('\0')) && spellings.every(word => /^[^*?]*$|^(['"])[^'"]*\1$/.test(word));

function onlyPart(text: string, dialect: Dialect): Part | undefined {
  const [part, ...more] = parseLine(text, dialect)?.parts ?? [];
  return more.length === 0 ? part : undefined;
}

export const wordsOf = (text: string, dialect = shellDialect): string[] => onlyPart(text, dialect)?.words ?? [];

export const ruleText = ({ text, exact }: CommandRule): string => (exact ? text : `${text} …`);

/** It stands for "and whatever follows". Within a path, as in `rm build/*` or `go vet ./...`, it is the command's own. */
export const withoutWildcard = (typed: string): string =>
  typed.replace(/(?:\s(?:\*|…|\.\.\.)|:?[*…](?=\s*$)(?<!\/\S*))\s*$/, '');

/** The rule that a user has typed. */
export function ruleFrom(typed: string, dialect = shellDialect): CommandRule {
  const start = withoutWildcard(typed);
  const part = onlyPart(start, dialect);
  if (!part)
    throw new Refusal(
      'invalid',
      `"${typed}" is not a rule. A rule is the start of one plain command, such as "npm test".`,
    );
  const exact = !ordinaryPrefix(part.words);
  if (exact && start !== typed)
    throw new Refusal(
      'invalid',
      `"${typed}" covers too much. Only a test, a linter, a build, ls, rg or a git command that reads is allowed by its start, such as "npm run lint" or "git diff". Type any other command in full.`,
    );
  return { text: part.spellings.join(' '), exact };
}

/** Where the parts after a `cd` run. The shell goes up by the path's spelling, and a program by where its links lead. */
function afterCd({ words: [, target = '', ...more], spellings, pipe }: Part, folders: string[]): string[] | undefined {
  if (pipe || more.length > 0 || !/^[^-+]/.test(target) || /[*?]/.test(spellings.join(''))) return undefined;
  const reached = folders.map(folder => path.resolve(folder, target));
  return [...reached, ...reached.map(canonicalPath)];
}

/** Undefined for a line that no rule can cover. */
export function judge(line: string, rules: CommandRule[], context: ShellContext): Coverage | undefined {
  const { checkout, cwd = '.', dialect = shellDialect } = context;
  const parsed = parseLine(line, dialect);
  if (!parsed) return undefined;
  const [used, missing] = [new Set<CommandRule>(), new Map<string, CommandRule>()];
  let folders = [...new Set([path.resolve(checkout, cwd), canonicalPath(path.resolve(checkout, cwd))])];
  for (const part of parsed.parts.filter(one => !isFilter(one))) {
    const { words, spellings } = part;
    // The program's own path is part of the rule, and may well lead outside, as a virtualenv's Python does.
    const program = words.findIndex(word => !word.includes('='));
    const named = ['.', ...words.toSpliced(program, 1)];
    if (!folders.every(folder => named.every(word => namesOrdinaryPlaces(word, folder, checkout)))) return undefined;
    if (words[0] === 'cd') {
      const reached = afterCd(part, folders);
      folders = [...new Set([...(reached ?? []), ...(parsed.goesOnAfterFailure ? folders : [])])];
      if (!reached || folders.length > MAX_FOLDERS) return undefined;
      continue;
    }
    const prefix = ordinaryPrefix(words);
    // Elsewhere, or fed by a pipe, the same words would be another command.
    const canBeExact =
      part.pipe !== 'later' && folders.every(folder => canonicalPath(folder) === canonicalPath(checkout));
    const covers = (rule: CommandRule): boolean => {
      if (rule.exact) return canBeExact && rule.text === spellings.join(' ');
      const start = wordsOf(rule.text, dialect);
      return !!prefix && start.length >= prefix.length && start.every((word, at) => word === words[at]);
    };
    const rule = rules.find(covers);
    const text = spellings.slice(0, prefix?.length).join(' ');
    if (rule) used.add(rule);
    else if (prefix ?? canBeExact) missing.set(text, { text, exact: !prefix });
    else return undefined;
  }
  return used.size + missing.size > 0 ? { used: [...used], missing: [...missing.values()] } : undefined;
}
