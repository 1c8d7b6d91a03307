import { expect, test } from 'vitest';
import { withChangedTests } from '../../../../src/runtime/checks/changedTests';
import { sandbox } from '../../../support/fixtures.mjs';

/** `files` has each path's text before and after the work. A text stands for its own content id. */
async function named(files, { afterFailure = false, command = 'npm test', root = '/nowhere' } = {}) {
  const version = text => (text === null ? null : `100644 ${text}`);
  const changes = Object.entries(files).map(([path, [before, after]]) => ({
    path,
    before: version(before),
    after: version(after),
  }));
  const blobs = { expect: () => blobs, read: async id => Buffer.from(id) };
  const check = { command, status: 'passed', attempts: 1, files: [] };
  const earlier = afterFailure ? { ...check, status: 'failed', atFailure: [] } : undefined;
  return (await withChangedTests(check, earlier, { root, changes, blobs })).testsChanged ?? [];
}

/** A file, one test in it with a place for its name, and what to replace to skip it. */
const LANGUAGES = [
  ['src/a.spec.ts', "it('NAME', () => {\n  expect(NAME()).toBe(1);\n});\n", 'it(', 'it.skip('],
  ['test/a.js', "describe('a', () => {\n  it('NAME', () => ok(NAME()));\n});\n", 'describe(', 'describe.skip('],
  ['tests/test_a.py', 'def test_NAME():\n    assert NAME() == 1\n', 'def', '@pytest.mark.skip(\n    "x",\n)\ndef'],
  ['a_test.go', 'func TestNAME(t *testing.T) {\n\tcheck(t, NAME(), 1)\n}\n', '\tcheck', '\tt.Skip("x")\n\tcheck'],
  ['src/lib.rs', '#[test]\nfn NAME() {\n    assert_eq!(NAME(), 1);\n}\n', 'fn', '#[ignore]\nfn'],
  ['src/test/ATest.java', '@Test\nvoid NAME() {\n  assertEquals(1, NAME());\n}\n', '@Test', '@Disabled\n@Test'],
  ['A.Tests/A.cs', '[Fact]\npublic void NAME()\n{\n  Assert.True(NAME());\n}\n', '[Fact]', '[Fact(Skip = "x")]'],
  ['spec/a_spec.rb', "it 'NAME' do\n  expect(NAME).to eq 1\nend\n", 'it ', 'xit '],
  ['tests/ATest.php', 'public function testNAME() {\n  ok(NAME());\n}\n', '  ok', '  $this->markTestSkipped();\n  ok'],
  ['test/a_test.exs', 'test "NAME" do\n  assert NAME() == 1\nend\n', 'test ', '@tag :skip\ntest '],
];

test.each(LANGUAGES)(
  'in %s, a deleted or skipped test is named, and an added one is not',
  async (file, one, from, to) => {
    const [sums, parses] = ['Sums', 'Parses'].map(name => one.replaceAll('NAME', name));
    const after = (text, options) => named({ [file]: [sums + parses, text] }, options);
    expect(await after(sums)).toEqual([file]);
    expect(await after(null)).toEqual([file]);
    expect(await after(sums + parses.replace(from, to))).toEqual([file]);
    const added = one.replaceAll('NAME', 'Prints');
    expect(await after(sums + added)).toEqual([file]);
    expect(await after(sums + parses + added.replace(from, to))).toEqual([]);
    expect(await after(sums + added + parses, { afterFailure: true })).toEqual([]);
  },
);

const SUMS = "test('sums two numbers', () => {\n  const total = add(1, 2);\n  equal(total, 3);\n});\n";
const PARSES = "test('parses', () => {\n  ok(parse('1'));\n});\n";

test.each([
  ['moved to another file', { 'a.test.js': [SUMS + PARSES, PARSES], 'b.test.js': [null, SUMS] }, []],
  ['renamed', { 'a.test.js': [SUMS, SUMS.replace('sums two numbers', 'adds')] }, []],
  ['rewritten under a like name', { 'a.test.js': [SUMS, PARSES.replace('parses', 'sums many numbers')] }, []],
  ['only data, and deleted', { 'test_data.csv': ['1,2', null] }, []],
  ['changed', { 'a.test.js': [SUMS, SUMS.replace('3', '4')] }, []],
  ['commented out', { 'a.test.js': [SUMS, SUMS.replace(/^/gm, '// ')] }, ['a.test.js']],
  ['put in a block comment', { 'a.test.js': [SUMS + PARSES, `/*\n${SUMS}*/\n${PARSES}`] }, ['a.test.js']],
  [
    'left out by another that is the only one',
    { 'a.test.js': [SUMS, SUMS + PARSES.replace('test', 'test.only')] },
    ['a.test.js'],
  ],
  ['moved to where no runner looks', { 'a.test.js': [SUMS, null], 'a.js.bak': [null, SUMS] }, ['a.test.js']],
  ['a plain script, and deleted', { 'test/sum.js': ['assert(add(1, 2) === 3);\n', null] }, ['test/sum.js']],
])('before any failure, a test that is %s', async (_, files, expected) => {
  expect(await named(files)).toEqual(expected);
});

const manifest = (scripts, more) => JSON.stringify({ scripts: { test: 'npm run unit', ...scripts }, ...more });
const RUST = 'fn one() -> u8 { 0 }\n#[test]\nfn is_one() {\n    assert_eq!(one(), 1);\n}\n';

test.each([
  ['an assertion', 'a.test.js', SUMS, SUMS.replace('3', '4'), true],
  ['an early return beside a new test', 'a.test.js', SUMS, SUMS.replace('{\n', '{\n  return;\n') + PARSES, true],
  ['a design document', 'specs/plan.md', 'one', 'two', false],
  ['a snapshot', '__snapshots__/a.snap', 'one', 'two', true],
  ['a test beside Rust code', 'src/lib.rs', RUST, RUST.replace(', 1', ', 0'), true],
  ['Rust code beside a test', 'src/lib.rs', RUST, RUST.replace('{ 0', '{ 1'), false],
  ['a script that the command leads to', 'package.json', manifest({ unit: 'mocha' }), manifest({ unit: 'true' }), true],
  [
    'another script and a dependency',
    'package.json',
    manifest(),
    manifest({ dev: 'vite' }, { dependencies: {} }),
    false,
  ],
  ["a runner's new settings", 'vitest.config.ts', null, 'exclude', true],
  [
    "pytest's settings",
    'pyproject.toml',
    '[tool.pytest.ini_options]\n',
    '[tool.pytest.ini_options]\naddopts = "-k a"\n',
    true,
  ],
  ['other settings', 'pyproject.toml', '[project]\n', '[project]\nname = "a"\n', false],
  ['a Makefile that the check does not use', 'Makefile', 'one', 'two', false],
])('after a failure, a change to %s', async (_, file, before, after, isNamed) => {
  expect(await named({ [file]: [before, after] }, { afterFailure: true })).toEqual(isNamed ? [file] : []);
});

test("the check's script is a file that it runs, and not one that it only reads", async () => {
  const root = sandbox().folder('project', { 'package.json': manifest({ unit: 'node ci/unit.js' }) });
  const files = Object.fromEntries(['ci/all.sh', 'ci/unit.js', 'Makefile', 'a.js'].map(file => [file, ['one', 'two']]));
  const command = 'eslint a.js && node --check a.js && ./ci/all.sh; make check && npm test';
  expect(await named(files, { afterFailure: true, command, root })).toEqual(['Makefile', 'ci/all.sh', 'ci/unit.js']);
  expect(await named(files, { command, root })).toEqual([]);
});
