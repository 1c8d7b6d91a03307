import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { extensionPage, manualContents } from '../../scripts/pages.mjs';
import { inRoot } from '../../scripts/project.mjs';

const read = file => fs.readFileSync(inRoot(file), 'utf8');
const linksIn = text => [...text.matchAll(/\]\(([^)#]+)/g)].map(match => match[1]);

/** What is known to need no proposed API in that version. code-server lets any through, so no editor test would tell. */
const stable = {
  version: '^1.106.0',
  points:
    'commands configuration configurationDefaults jsonValidation keybindings languages menus resourceLabelFormatters ' +
    'views viewsContainers viewsWelcome walkthroughs',
  containers: 'activitybar panel secondarySidebar',
  menus:
    'commandPalette comments/comment/context comments/comment/title comments/commentThread/context ' +
    'comments/commentThread/title editor/context editor/title explorer/context view/item/context view/title',
};

test('the manifest asks for nothing that the oldest VS Code which it admits would refuse', () => {
  const { engines, contributes } = JSON.parse(read('package.json'));
  const beyond = (used, allowed) => Object.keys(used).filter(key => !allowed.split(' ').includes(key));
  expect(engines.vscode).toBe(stable.version);
  expect([
    ...beyond(contributes, stable.points),
    ...beyond(contributes.viewsContainers, stable.containers),
    ...beyond(contributes.menus, stable.menus),
    ...contributes.viewsWelcome.filter(({ group }) => group),
  ]).toEqual([]);
});

test("the extension's page neither shows nor links to a file, which VS Code could not load", () => {
  const kinds = linksIn(extensionPage(read('README.md'))).map(link => link.split(':')[0]);
  expect(new Set(kinds)).toEqual(new Set(['https']));
});

test("the packaged manual's contents lead to every page", () => {
  const pages = fs.readdirSync(inRoot('docs')).filter(name => name.endsWith('.md'));
  const linked = linksIn(manualContents(read('README.md'))).map(link => path.posix.join('dist', link));
  expect(linked.sort()).toEqual(pages.map(name => `docs/${name}`).sort());
});
