// A mention is `@path` within a message, in quotes if the path has spaces.

const MENTION = /(?<![\w@])@(?:"([^"\n]+)"|([^\s"]+))/gu;

export const mentionOf = (path: string): string => (/\s/.test(path) ? `@"${path}"` : `@${path}`);

/** For each mention, the paths that it may mean: as written, and without the punctuation of the sentence around it. */
export const mentionsIn = (text: string): string[][] =>
  [...text.matchAll(MENTION)].map(([, quoted, bare = '']) =>
    quoted ? [quoted] : [bare, bare.replace(/(?:['’]s)?[.,;:!?)\]'’。，；：！？）、]*$/u, '')],
  );

/** Whether the text names exactly this path, and not just one that begins like it. */
export const mentions = (text: string, path: string): boolean => mentionsIn(text).some(paths => paths.includes(path));

/** The mention or the slash command that is being typed at the end of this text. */
export const typedAtEnd = (text: string): string | undefined =>
  /^\/[\w:.-]*$|(?<![\w@])@(?:"[^"\n]*|[^\s"]*)$/u.exec(text)?.[0];
