import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judge, ruleFrom } from '../../../../src/runtime/permissions/commandRules';
import { findOnPath } from '../../../../scripts/project.mjs';
import { sandbox } from '../../../support/fixtures.mjs';
import { readTree } from '../../../support/trees.mjs';

const rules = ['npx mocha', 'FAST=1 go vet', 'deploy staging'].map(text => ruleFrom(text));
/** A line of the stand-ins' log: the variables that were set, the program, and its arguments. */
const GRANTED_OR_HARMLESS =
  /^(<> npx \[mocha\].*|<1> go \[vet\].*|<> deploy \[staging\]|<> (head|tail|grep|wc)( .*)?)$/;

const mostly = (usual, other) =>
  fc.oneof({ weight: 7, arbitrary: fc.constantFrom(...usual) }, { weight: 1, arbitrary: fc.constantFrom(...other) });
const syntax = fc
  .array(fc.constantFrom(...`'"\\$\`;&|<>()#*?=~!{} \n`, '2', 'other', ' other ', 'out'), {
    minLength: 1,
    maxLength: 6,
  })
  .map(pieces => pieces.join(''));
const argument = fc.oneof(
  {
    weight: 3,
    arbitrary: mostly(
      ['a.js', '--grep', 'sub/*.js', '"two words"', "'$(other)'", "'; other'", '"| other >out"', '2>&1', '>/dev/null'],
      [
        '$(other)',
        '`other`',
        '"$(other)"',
        '<(other)',
        '=(other)',
        'sub/*(e:other:)',
        '${x:=a}',
        '>out',
        '2>out',
        '>>out',
        '>&out',
        '&>out',
        '<>out',
        '>|out',
        '1>&2out',
        '# ; other',
        '\\; other',
        '\\\nother',
      ],
    ),
  },
  {
    weight: 1,
    arbitrary: fc.tuple(fc.constantFrom("'", '"', ''), syntax).map(([quote, text]) => quote + text + quote),
  },
);
const start = mostly(
  ['npx mocha', `"npx" 'mocha'`, 'FAST=1 go vet', 'deploy staging', 'cd sub'],
  [
    'other',
    'npx other',
    'go vet',
    'deploy live',
    'FAST=2 go vet',
    'FAST=1 npx mocha',
    'eval other',
    'time other',
    '! other',
    '(other)',
    '{ other; }',
    'exec other',
    'cd ..',
    'FAST=1',
  ],
);
const filter = mostly(
  ['| tail -30', '| head -n 2', '| grep -i "a|b"', '| wc -l'],
  ['| other', '|& other', '| tail -1 >out', '| cd sub'],
);
const pipeline = fc
  .tuple(start, fc.array(argument, { maxLength: 2 }), fc.array(filter, { maxLength: 2 }))
  .map(words => words.flat().join(' '));
const line = fc
  .tuple(
    pipeline,
    fc.array(fc.tuple(mostly([' && ', '; ', ' || ', '\n'], [' & ', ' ', ';;']), pipeline), { maxLength: 2 }),
  )
  .map(parts => parts.flat(2).join(''));

test.each(['bash', 'zsh'])('in %s, a covered line runs only what is granted or harmless, and writes no file', shell => {
  const box = sandbox();
  const checkout = box.folder('outer/project', { 'sub/a.js': '' });
  const log = box.write('ran.log', '');
  // One write for each run, since the programs of a pipeline run at once.
  const standIn =
    '#!/bin/sh\nran="<$FAST> ${0##*/}"; for word; do ran="$ran [$word]"; done; printf "%s\\n" "$ran" >>"$LOG"; exit $STATUS\n';
  for (const name of ['npx', 'go', 'deploy', 'other', 'head', 'tail', 'grep', 'wc'])
    box.write(`bin/${name}`, standIn, { mode: 0o755 });
  const before = readTree(box.root);
  const counts = { covered: 0, asked: 0, ran: 0 };
  const property = fc.property(line, fc.constantFrom('0', '1'), (text, STATUS) => {
    if (judge(text, rules, { checkout })?.missing.length !== 0) return void counts.asked++;
    counts.covered++;
    const env = { HOME: box.home, PATH: box.bin, LOG: log, STATUS };
    const { stderr, error } = spawnSync(findOnPath(shell), ['-c', text], {
      cwd: checkout,
      env,
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const ran = fs.readFileSync(log, 'utf8').split('\n').filter(Boolean);
    fs.writeFileSync(log, '');
    counts.ran += ran.length;
    expect(error).toBeUndefined();
    expect(stderr).not.toMatch(/command not found|syntax error|parse error/);
    expect(ran.filter(entry => !GRANTED_OR_HARMLESS.test(entry))).toEqual([]);
    expect(readTree(box.root)).toEqual(before);
  });
  fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 1500) });
  expect(Math.min(...Object.values(counts))).toBeGreaterThan(200);
});
