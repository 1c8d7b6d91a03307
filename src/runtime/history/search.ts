import fs from 'node:fs';
import { pacer } from '../../system/async';
import { ifExists, parseJson } from '../../system/errors';
import { describeInput } from '../model';
import type { Item } from './model';

const CONTEXT_LENGTH = 60;

export interface Match {
  snippet: string;
  /** Undefined for a match in the title. */
  item?: Item;
}

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function snippetOf(text: string, term: RegExp): string | undefined {
  const match = term.exec(text);
  if (!match) return undefined;
  const [start, end] = [Math.max(0, match.index - CONTEXT_LENGTH), match.index + match[0].length + CONTEXT_LENGTH];
  return `${start > 0 ? '…' : ''}${text.slice(start, end).replace(/\s+/g, ' ')}${end < text.length ? '…' : ''}`;
}

const textOf = ({ body }: Item): string =>
  body.type === 'userMessage' ? describeInput(body.input) : body.type === 'agentMessage' ? body.text : '';

/** Gives a function that finds a text, in any letter case, in a thread's messages or else its title. */
export function searchFor(text: string): (logFile: string, title?: string) => Promise<Match | undefined> {
  const term = new RegExp(literal(text), 'i');
  // The log is searched as it is spelled, and only the lines that match are parsed.
  const spelled = new RegExp(literal(JSON.stringify(text).slice(1, -1)), 'gi');
  const pace = pacer();
  return async (logFile, title = '') => {
    if (pace.isDue()) await pace.pause();
    const log = ifExists(() => fs.readFileSync(logFile, 'utf8')) ?? '';
    for (spelled.lastIndex = 0; spelled.test(log);) {
      const start = log.lastIndexOf('\n', spelled.lastIndex - 1) + 1;
      const end = log.indexOf('\n', start) + 1 || log.length;
      spelled.lastIndex = end;
      const { item } = (parseJson(log.slice(start, end)) ?? {}) as { item?: Item };
      const snippet = item && snippetOf(textOf(item), term);
      if (snippet) return { snippet, item };
    }
    return term.test(title) ? { snippet: title } : undefined;
  };
}
