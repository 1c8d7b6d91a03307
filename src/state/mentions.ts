// A mention is `@path` within a message, in quotes if the path has spaces.

const MENTION = /(?<![\w@])@(?:"([^"\n]+)"|([^\s"]+))/gu;

export const mentionOf = (path: string): string => (/\s/.test(path) ? `@"${path}"` : `@${path}`);

/** The paths that a mention may mean: as written, and without the punctuation of the sentence around it. */
const pathsOf = ([, quoted, bare = '']: RegExpExecArray): string[] =>
  quoted ? [quoted] : [bare, bare.replace(/(?:['’]s)?[.,;:!?)\]'’。，；：！？）、]*$/u, '')];

export const mentionsIn = (text: string): string[][] => [...text.matchAll(MENTION)].map(pathsOf);

/** Splits a message around its mentions of these files. */
export function splitAtMentions(text: string, files: string[]): { text: string; path?: string }[] {
  const pieces: { text: string; path?: string }[] = [];
  let end = 0;
  for (const match of text.matchAll(MENTION)) {
    const path = pathsOf(match).find(one => files.includes(one));
    if (!path) continue;
    const written = match[1] ? match[0] : `@${path}`;
    pieces.push({ text: text.slice(end, match.index) }, { text: written, path });
    end = match.index + written.length;
  }
  return [...pieces, { text: text.slice(end) }];
}

/** Whether the text names exactly this path, and not just one that begins like it. */
export const mentions = (text: string, path: string): boolean => mentionsIn(text).some(paths => paths.includes(path));

/** The mention or the slash command that is being typed at the end of this text. */
export const typedAtEnd = (text: string): string | undefined =>
  /^\/[\w:.-]*$|(?<![\w@])@(?:"[^"\n]*|[^\s"]*)$/u.exec(text)?.[0];
