import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { judge, ruleFrom } from '../../../../src/runtime/permissions/commandRules';
import { sandbox } from '../../../support/fixtures.mjs';

function coverage(line, rules, more) {
  const box = sandbox();
  const checkout = box.folder('project', { 'a/b/c/file': '' });
  fs.symlinkSync(box.home, path.join(checkout, 'away'), 'junction');
  fs.symlinkSync(path.join(checkout, 'a/b/c'), path.join(checkout, 'deep'), 'junction');
  return judge(line.replace('FOLDER', checkout.replaceAll('\\', '/')), rules, { checkout, dialect: 'posix', ...more });
}
const covers = (rules, line, more) => coverage(line, rules, more)?.missing.length === 0;
const offered = (line, more) => coverage(line, [], more)?.missing;
const prefix = text => ({ text, exact: false });
const exact = text => ({ text, exact: true });

describe('the rule "npx mocha"', () => {
  test.each([
    'npx mocha',
    `'npx'  mocha --grep "two words" 'a|b; $c'`,
    'npx mocha 2>&1 | tail -30',
    'npx mocha 2>/dev/null | grep -E "pass\\|fail" -A 3 | head -n 5 | wc -l',
    'cd FOLDER && npx mocha',
    'cd a && npx mocha ../test',
    'npx mocha a; npx mocha b || npx mocha c',
    'npx mocha test/**/*.js',
  ])('covers %s', line => {
    expect(covers([prefix('npx mocha')], line)).toBe(true);
  });

  test.each([
    'npx mochas',
    'npx mocha && make',
    'npx mocha\nmake',
    'npx mocha # ; make',
    'npx mocha | tee out',
    'npx mocha | tail -5 .env',
    'npx mocha | grep -r key',
    'npx mocha | grep key .env',
    'npx mocha | grep a/*',
    'npx mocha; tail -5',
    'npx mocha > out',
    'npx mocha 2>&1 >out',
    'npx mocha < in',
    'npx mocha &',
    'npx mocha $(make)',
    'npx mocha `make`',
    'npx mocha "$HOME"',
    'npx mocha <(make)',
    'npx mocha {a,../b}',
    'npx mocha .g*/config',
    'npx mocha *',
    'npx mocha "unclosed',
    'NODE_OPTIONS=-r./x npx mocha',
    'npx mocha ../other',
    'npx mocha --out=/etc/x',
    'npx mocha -o/etc/x',
    'npx mocha ~/x',
    'npx mocha away/x',
    'npx mocha deep/../../x',
    'npx mocha .git/hooks/pre-commit',
    'cd && npx mocha',
    'cd - && npx mocha',
    'cd .. && npx mocha',
    'cd away && npx mocha',
    'cd .git && npx mocha',
    'cd missing; npx mocha ../x',
    'cd deep && cd .. && npx mocha ../x',
    `npx mocha ${'a'.repeat(9000)}`,
  ])('does not cover %j', line => {
    expect(covers([prefix('npx mocha')], line)).toBe(false);
  });

  test('does not cover another folder', () => {
    expect(covers([prefix('npx mocha')], 'npx mocha', { cwd: '..' })).toBe(false);
  });

  test.each([
    ['npx mocha --grep "two words" 2>&1', true],
    ['cd a && npx mocha | tail -3', true],
    ["npx mocha '& make'", false],
    ['npx mocha "a & make"', false],
    ['npx mocha %PATH%', false],
    ['npx mocha a\\b', false],
    ['npx mocha a; npx mocha b', false],
    ['npx mocha 2>/dev/null', false],
    ['npx mocha @rest', false],
  ])('on Windows, where any shell may run it, judges %j as %s', (line, isCovered) => {
    expect(covers([prefix('npx mocha')], line, { dialect: 'windows' })).toBe(isCovered);
  });
});

test.each([
  ['npm test -- a.js', 'npm test'],
  ['npm run build --silent 2>&1 | tail -5', 'npm run build'],
  ['git status --short', 'git status'],
  ['git diff HEAD~1', 'git diff'],
  ['git stash list', 'git stash list'],
  ['python3 -m pytest -q', 'python3 -m pytest'],
  ['.venv/bin/python -m pytest', '.venv/bin/python -m pytest'],
  ['poetry run black .', 'poetry run black'],
  ['bundle exec rspec spec/a_spec.rb:12', 'bundle exec rspec'],
  ['docker compose exec web pytest', 'docker compose exec web pytest'],
  ['pnpm vitest run parser', 'pnpm vitest'],
  ['pnpm --filter api test parser', 'pnpm --filter api test'],
  ['pnpm -F @shop/api exec tsc --noEmit', 'pnpm -F @shop/api exec tsc'],
  ['yarn workspace api jest a.js', 'yarn workspace api jest'],
  ['npm -w api run lint', 'npm -w api run lint'],
  ['./gradlew test --info', './gradlew test'],
  ['ls -la a', 'ls'],
  ['rg -n -C2 "total = sum" -g "*.js" a', 'rg'],
  ['py -m pytest', 'py -m pytest'],
  ['timeout 60 npx -y mocha a.js', 'timeout 60 npx -y mocha'],
  ['npm.cmd run build', 'npm.cmd run build'],
  ['CGO_ENABLED=0 go vet ./...', 'CGO_ENABLED=0 go vet'],
])('%j is remembered by its start, %j, which then covers it', (line, start) => {
  expect(offered(line)).toEqual([prefix(start)]);
  expect(covers([prefix(start)], line)).toBe(true);
});

test.each([
  'git tag',
  'git config user.name',
  'Remove-Item out.txt',
  'tsx a.ts',
  'cp a.txt b.txt',
  'npm run env',
  'npm test --script-sh=./x',
  'git diff --output=a.txt',
  'go test -exec ./x',
  'make test deploy',
  'pylint --init-hook=print',
  'poetry run python',
  'pnpm --filter api deploy',
  'pnpm make test',
])('%j is remembered exactly', line => {
  expect(offered(line)).toEqual([exact(line)]);
  expect(covers([exact(line)], `${line} 2>&1 | tail -3`)).toBe(true);
  expect(covers([exact(line)], `${line} more`)).toBe(false);
});

test.each([
  ['make test', 'build-and-push'],
  ['make test', 'lint'],
  ['make test', 'SHELL=./x'],
  ['just test', 'deploy'],
  ['./gradlew build', 'build-and-push'],
  ['vite build', '--outDir src --emptyOutDir'],
  ['npm run build', '-- --outDir src --emptyOutDir'],
  ['yarn build', 'deploy'],
  ['./check.sh', '--publish'],
  ['mocha', '-n eval=1'],
  ['mocha', '-gn eval=1'],
  ['mocha', '--grep --require ./x.js'],
  ['mocha', '--reporter ./x.js'],
  ['mocha', 'init src'],
  ['npm test', '-- -n eval=1'],
  ['npm test', '-g x'],
  ['pnpm test', '--import ./x.js'],
  ['node --test', '--run deploy'],
  ['tap', 'plugin add x'],
  ['jest', '--coverageDirectory src'],
  ['pytest', '--pastebin=all'],
  ['pytest', '-p plugin'],
  ['pytest', '@arguments.txt'],
  ['pytest', '-k @arguments.txt'],
  ['pytest', '--junitxml=setup.py'],
  ['mypy', '--install-types'],
  ['tsc', '--outFile src/main.ts'],
  ['eslint', '-o src/main.js'],
  ['go build', '-o main.go'],
  ['cargo build', '--target-dir src'],
  ['rg', '--pre ./x.sh a'],
  ['rg', '-uu token'],
  ['rg', '-L token'],
  ['rg', 'token away'],
  ['ls', '..'],
  ['git log', '--a-flag-of-next-year'],
])('the rule %j does not cover the arguments %j', (start, rest) => {
  expect(covers([prefix(start)], start)).toBe(true);
  expect(covers([prefix(start)], `${start} ${rest}`)).toBe(false);
});

test.each([
  ['make test', '-j 4 -k'],
  ['./gradlew test', '--tests com.a.BTest --info'],
  ['npx mocha', 'test/a.js -g "two words" --reporter dot --bail'],
  ['npx vitest', 'run parser -t adds --reporter=verbose'],
  ['npx jest', '--runInBand --testPathPattern=api --coverage=false'],
  ['node --test', '--test-name-pattern=adds test/a.js'],
  ['npm test', '-w @scope/api -- parser --grep adds'],
  ['npm test', '-- --run test/a.js'],
  ['npm run lint', '-- --fix src'],
  ['yarn test', '--watchAll=false a.test.js'],
  ['pytest', '-xvs tests/test_a.py::test_b -k "a and not b" --tb=short'],
  ['python -m unittest', 'discover -s tests -v'],
  ['go test', './... -run TestA -count=1 -race -v'],
  ['cargo test', '-p core parser -- --nocapture'],
  ['cargo clippy', '--all-targets -- -D warnings'],
  ['tsc', '--noEmit -p tsconfig.json'],
  ['mypy', '--strict app'],
  ['eslint', '. --max-warnings 0'],
  ['git log', '--oneline -5 --stat -- src'],
  ['git diff', '--cached -U3 main...HEAD'],
])('the rule %j covers the everyday arguments %j', (start, rest) => {
  expect(covers([prefix(start)], `${start} ${rest}`)).toBe(true);
});

test.each(['rd /s /q dist', '.venv\\Scripts\\python.exe -m pytest', 'cp a.txt ../b', 'npm test | sh', 'cd a && rm b'])(
  '%j gives no rule',
  line => {
    expect(offered(line)).toBeUndefined();
  },
);

test('an exact rule tells a quoted star from a pattern', () => {
  expect(covers([exact("rm 'a/*'")], 'rm a/*')).toBe(false);
});

test('a line needs a rule for each of its parts, and names those that it used', () => {
  expect(coverage('npm run lint && npm test && git add a', [prefix('npm test')])).toEqual({
    used: [prefix('npm test')],
    missing: [prefix('npm run lint'), exact('git add a')],
  });
});

test.each([
  ['poetry run', 'poetry run black'],
  ['git stash', 'git stash list'],
  ['git config', 'git config core.pager x'],
  ['cp', 'cp a.txt b.txt'],
])('the prefix %j is wider than the table allows, and does not cover %j', (text, line) => {
  expect(covers([prefix(text)], line)).toBe(false);
});

test('a typed rule is a prefix only if it is an ordinary one', () => {
  expect([' npm  test ', 'npm test *', 'bash'].map(text => ruleFrom(text))).toEqual([
    prefix('npm test'),
    prefix('npm test'),
    exact('bash'),
  ]);
  for (const text of ['', 'npm test && make', 'npm test > out']) expect(() => ruleFrom(text)).toThrow('is not a rule');
});

test.each(['npm test*', 'npm test:*', 'npm test…', 'npm test ...', 'npm test  * '])(
  '%j is the start "npm test"',
  typed => {
    expect(ruleFrom(typed)).toEqual(prefix('npm test'));
  },
);

test.each(['npm run *', 'git *', 'git*', 'npm run:*', 'git push …'])('%j is refused as too wide', typed => {
  expect(() => ruleFrom(typed)).toThrow(/covers too much.*"npm run lint"/);
});

test('a pattern in a path is no wildcard of the rule', () => {
  for (const text of ['rm build/*', 'rm build/a*', 'go generate ./...'])
    expect(ruleFrom(text, 'posix')).toEqual(exact(text));
});
