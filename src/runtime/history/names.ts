// The names that threads get until the user gives one.
import { removeSecrets } from '../../system/logging/secrets';
import { describeInput } from '../model';
import { NAME_LENGTH, nameFrom } from '../text';
import { pageOfItems } from './pages';
import type { ThreadLog } from './threadLog';

/** How many items, at each end of a thread, are searched for a message that a title repeats. */
const SEARCHED_ITEMS = 200;

const flat = (text: string): string =>
  text
    .trim()
    .slice(0, 4 * NAME_LENGTH)
    .replace(/\s+/g, ' ');

/** Undefined where the thread keeps its name. Until an agent has a title it gives a prompt as one, often the latest. */
export function nameFromTitle(log: ThreadLog, title: string): string | undefined {
  const name = nameFrom(removeSecrets(title));
  if (!log.header.isAutoNamed || !name || name === log.header.name || name.startsWith('<')) return undefined;
  const start = flat(name).replace(/(…|\.{3})$/, '');
  const isPrompt = [false, true]
    .flatMap(descending => pageOfItems(log, [], { limit: SEARCHED_ITEMS, descending }).entries)
    .map(({ body }) => (body.type === 'userMessage' ? flat(describeInput(body.input)) : ''))
    .some(text => text && (text.startsWith(start) || start.startsWith(text)));
  return isPrompt ? undefined : name;
}

/** The number comes first, where a narrow list does not cut it off. */
export function forkName(source: string | undefined, taken: (string | undefined)[]): string | undefined {
  if (!source) return undefined;
  const numbered = (number: number): string => `Fork ${number}: ${source.replace(/^Fork \d+: /, '')}`;
  let number = 1;
  while (taken.includes(numbered(number))) number++;
  return numbered(number);
}
