// The README, as the installed extension shows it. An extension's page in VS Code can neither load nor link to a file in
// the package, and the project has no public address to point at.
import fs from 'node:fs';
import { inRoot } from './project.mjs';

const RELATIVE_LINK = /(!?)\[([^\]]*)\]\((?!https?:)([^)]+)\)/g;
const REPOSITORY_ONLY = /<!-- repository -->.*?<!-- \/repository -->\n*/gs;
const MANUAL = '## Manual\n';

/** It has no pictures, since only those on an HTTPS server would show, and its links to the manual are plain text. */
export const extensionPage = readme =>
  readme
    .replace(REPOSITORY_ONLY, '')
    .replace(MANUAL, `${MANUAL}\nRun **DotCraft: Open Manual** from the Command Palette to read these pages.\n`)
    .replace(RELATIVE_LINK, (_, isPicture, text) => (isPicture ? '' : text));

/** The list of pages, for a file in `dist/`. */
export const manualContents = readme =>
  `# DotCraft Hub manual\n${readme.split(MANUAL)[1].replace(RELATIVE_LINK, '[$2](../$3)')}`;

export function writePages() {
  const readme = fs.readFileSync(inRoot('README.md'), 'utf8').replaceAll('\r\n', '\n');
  fs.writeFileSync(inRoot('dist/page.md'), extensionPage(readme));
  fs.writeFileSync(inRoot('dist/manual.md'), manualContents(readme));
}
