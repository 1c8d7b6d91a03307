// Words a commit's subject in the form that the repository's recent ones have. This is pure.
const MAX_LENGTH = 72;
const FALLBACK = "Commit a thread's changes";

/** `feat(router): `, `net/http: `, `[docs] ` or `SHOP-12 `. */
const PREFIX = /^(?:([\w./-]+)(?:\(([^)]+)\))?!?: |\[([^\]]+)\] |([A-Z]{2,}-\d+):? )/;
const TICKET = /\b[A-Z]{2,}-\d+\b/;
const CONVENTIONAL = /^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)$/;

/** The first that fits is taken. */
const TYPES: [type: string, task: RegExp, everyFile?: RegExp][] = [
  ['chore', /^(merge|bump|upgrade|release)\b/i],
  ['docs', /^(document|docs?)\b|^文档/i, /\.(mdx?|rst|adoc)$|(^|\/)docs?\//i],
  [
    'test',
    /^(test|cover)\b|^(add|write) (an? |more )?(unit )?tests?\b/i,
    /(^|\/)(_*tests?_*|spec)\/|[._](test|spec)\./,
  ],
  ['fix', /^(fix|repair|correct|resolve|prevent|handle|avoid|stop)\b|\bbug\b|修复|修正/i],
  ['perf', /^(speed up|optimi[sz]e)\b|优化/i],
  ['refactor', /^(refactor|rename|move|extract|simplify|split|clean|remove)\b|重构/i],
  ['feat', /./],
];

/** A task's first sentence. */
function sentenceOf(task: string): string {
  const [sentence = ''] = task
    .replace(/^Fork \d+: /, '')
    .trim()
    .split(/\n|[.!?](?:\s|$)|[。！？]/);
  // A thread's name is cut anywhere.
  return sentence.replace(/[\s,;:]+\S*…$|…$/, '').trim() || FALLBACK;
}

function commonest(names: string[]): string | undefined {
  const count = (name: string): number => names.filter(other => other === name).length;
  return names.toSorted((a, b) => count(b) - count(a))[0];
}

/** One of the log's that the files' paths name, or else the folder that has most of them. */
function areaOf(known: string[], files: string[]): string {
  const named = known.filter(area => files.some(file => `/${file.replace(/\.\w+$/, '')}/`.includes(`/${area}/`)));
  return commonest(named) ?? commonest(files.map(file => file.split('/').at(-2) ?? file)) ?? commonest(known) ?? '';
}

function prefixFor(sentence: string, files: string[], subjects: string[]): string {
  const matches = subjects.map(subject => PREFIX.exec(subject)).filter(match => match !== null);
  const group = (index: number): string[] => matches.flatMap(match => match[index] ?? []);
  const [words, scopes, brackets] = [group(1), group(2), group(3)];
  const isUsual = (found: string[], share = 0.5): boolean => found.length > share * subjects.length;
  if (isUsual(words.filter(word => CONVENTIONAL.test(word)))) {
    const fits = ([, task, everyFile]: (typeof TYPES)[number]): boolean =>
      task.test(sentence) || (files.length > 0 && files.every(file => everyFile?.test(file)));
    return `${TYPES.find(fits)?.[0]}${isUsual(scopes, 0.9) ? `(${areaOf(scopes, files)})` : ''}: `;
  }
  const tickets = matches.filter(([prefix]) => TICKET.test(prefix)).map(([prefix]) => prefix);
  // A ticket cannot be made up.
  const [ticket] = TICKET.exec(sentence) ?? [];
  if (isUsual(tickets)) return (ticket && tickets[0]?.replace(TICKET, ticket)) ?? '';
  if (isUsual(words)) return `${areaOf(words, files)}: `;
  return isUsual(brackets) ? `[${areaOf(brackets, files)}] ` : '';
}

/** `subjects` are the log's, and `files` those that the commit changes. */
export function draftSubject(task: string, files: string[], subjects: string[]): string {
  const sentence = sentenceOf(task);
  const texts = subjects.map(subject => subject.replace(PREFIX, ''));
  const isUsual = (form: RegExp): boolean => texts.filter(text => form.test(text)).length > texts.length / 2;
  const [typed] = PREFIX.exec(sentence) ?? [];
  const prefix = typed ?? prefixFor(sentence, files, subjects);
  const end = isUsual(/\.$/) ? '.' : '';
  const rest = sentence
    .slice(typed?.length)
    .replace(new RegExp(`\\s*\\(?${TICKET.exec(prefix)?.[0] ?? '(?!)'}\\)?:?`), '');
  // A name such as `useStore` or `README` keeps its case.
  const text = rest
    .trim()
    .replace(/^\p{L}(?=\p{Ll}*(\s|$))/u, first =>
      isUsual(/^\p{Ll}/u) ? first.toLowerCase() : typed ? first : first.toUpperCase(),
    );
  const whole = prefix + text;
  const room = MAX_LENGTH - end.length;
  return (whole.length > room ? whole.slice(0, room + 1).replace(/[\s,;:]+\S*$|.$/, '') : whole) + end;
}
