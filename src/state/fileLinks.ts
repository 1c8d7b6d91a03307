// Which pieces of an agent's text name a file.

const MAX_LENGTH = 300;
const LINES = String.raw`(?::\d+(?::\d+|[-–]\d+)?|#L\d+(?:-L?\d+)?)`;
const EXTENSIONS =
  '[cm]?[jt]sx?|json|md|py|rs|go|java|kt|swift|php|cs|cpp|[ch]|rb|s?css|html|vue|ya?ml|toml|sh|sql|txt';
const FILE = new RegExp(
  String.raw`^(?:[A-Za-z]:)?[\p{L}\d_.@\\/-]*(?:[\\/][\p{L}\d_.@-]+\.\w{1,8}|\.(?:${EXTENSIONS}))${LINES}?$`,
  'u',
);
/** Letters beyond ASCII are left out, since Chinese puts no space before a path. */
const PLACE = new RegExp(String.raw`(?<![\w.@\\/:-])((?:[A-Za-z]:)?[\w.@\\/-]+${LINES})`);

/** A network path is none, as opening it would make Windows contact its host. */
export const looksLikeFile = (text: string): boolean =>
  text.length < MAX_LENGTH && FILE.test(text) && !/^[\\/]{2}/.test(text);

/** Splits running text around each `file:line` in it. */
export const splitAtPlaces = (text: string): { text: string; isPlace: boolean }[] =>
  text.split(PLACE).map((piece, index) => ({ text: piece, isPlace: index % 2 === 1 && looksLikeFile(piece) }));
