import { english } from './translate';

const MAX_NAMED = 10;

/** Something that holds for several files. Each may have a reason after its name. */
export interface FileNote {
  heading: string;
  files: string[];
}

/** The first few, and how many more there are. */
export const nameSome = (names: string[], t = english, limit = MAX_NAMED): string[] =>
  names.length > limit ? [...names.slice(0, limit), t('and {0} more', names.length - limit)] : names;

/** In one line, for a toast or a banner. */
export const noteText = ({ heading, files }: FileNote, t = english): string =>
  files.length > 0 ? t('{0} {1}.', heading, nameSome(files, t).join(t(', '))) : heading;
