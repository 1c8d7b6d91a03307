import fs from 'node:fs';
import { expect, test } from 'vitest';
import { inRoot } from '../../scripts/project.mjs';

const read = (...parts) => fs.readFileSync(inRoot(...parts), 'utf8');
const sources = fs.readdirSync(inRoot('src'), { recursive: true }).filter(file => /^(hosts|state).*\.tsx?$/.test(file));
const placeholders = text => (text.match(/\{\d\}|\(command:[\w.]+\)/g) ?? []).sort();

test('every text of the interface is translated, with the same placeholders', () => {
  const used = new Set(
    sources.flatMap(file => [...read('src', file).matchAll(/\bt\(\s*(['"])((?:(?!\1).)*)\1/g)].map(match => match[2])),
  );
  const bundle = JSON.parse(read('l10n/bundle.l10n.zh-cn.json'));
  expect(Object.keys(bundle).sort()).toEqual([...used].sort());
  for (const [english, chinese] of Object.entries(bundle))
    expect(placeholders(chinese), english).toEqual(placeholders(english));
});

test('every text of the manifest is translated', () => {
  const used = [...new Set([...read('package.json').matchAll(/"%(.+)%"/g)].map(match => match[1]))].sort();
  const [english, chinese] = ['package.nls.json', 'package.nls.zh-cn.json'].map(file => JSON.parse(read(file)));
  expect(Object.keys(english).sort()).toEqual(used);
  expect(Object.keys(chinese).sort()).toEqual(used);
  for (const key of used) expect(placeholders(chinese[key]), key).toEqual(placeholders(english[key]));
});

test('no workspace can name a program, and the extension runs beside the files', () => {
  const { contributes, extensionKind } = JSON.parse(read('package.json'));
  const naming = Object.entries(contributes.configuration.properties).filter(([name]) =>
    /executable|runtimeTools|hub\.kind/.test(name),
  );
  expect(naming.map(([, { scope }]) => scope)).toEqual(Array(4).fill('machine'));
  expect(extensionKind).toEqual(['workspace']);
});
