// Knows tests by the conventions of the common languages. It reads lines and their indentation, and parses nothing.

export interface TestCase {
  name: string;
  /** What follows its name, trimmed. */
  lines: string[];
  isSkipped: boolean;
}

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'));

const TEST_FOLDER = /(^|\/)(tests?|specs?|e2e|testdata|__(tests|snapshots|mocks)__|[\w.]*Tests|\w+Test)\//;
const TEST_NAME = anyOf(
  /(^|[/._-])(tests?|spec|cy)(-d)?\.\w+$/,
  /(^|\/)test[_-][^/]*$/,
  /(Tests?|Spec|IT)\.(java|kt|scala|groovy|cs|fs|swift|php|cpp|m)$/,
  /\.(bats|feature)$/,
);
const CODE =
  /\.([cm]?[jt]sx?|py|go|rs|java|kt|scala|groovy|[cf]s|swift|php|rb|exs|dart|zig|lua|c|cc|cpp|m|sh|bats|feature)$/;
/** A folder named `specs` often holds these. */
const PROSE = /\.(md|rst)$/;

/** The first group that matches is the name. */
const DECLARATION = anyOf(
  // JavaScript, Dart, Ruby, Elixir, bats and Zig, and Go's subtests.
  /^(?:await |Deno\.|t\.)?(?:[xf]?it|x?test|testWidgets|specify|scenario|@test|Run)(?:\.(?!describe|step)\w+(?:\(.*?\)(?=\())?)*[ (]\s*['"`](.*?)['"`]\s*(?:[,){]|do\b|$)/,
  // The same, where the name is on a later line.
  /^(x?(?:it|test)(?:\.(?:each|for|skip|only)\b.*[[(`]|\())$/,
  // Python, Ruby, Go, Swift and PHP.
  /^(?:(?:public|async|static) )*(?:def|func|function) (?:\(\w+ \S+\) )?([Tt]est\w*)/,
  /^(?:TEST|TEST_[FP]|TEST_CASE|TYPED_TEST)\((.*)\)/,
  /^Scenario(?: Outline)?:(.*)/,
);
/** In Rust, Java, Kotlin, C#, Swift and PHP, it makes the next function a test. */
const ATTRIBUTE = /^(#\[(\w+::)*(rs)?[Tt]est\b|@(Parameterized)?Test\b|\[(Fact|Theory|Test|TestCase|TestMethod)\b)/;
const FUNCTION = /^(?![@#[/*]).*?(\w+|`.+`)\s*\(/;

/** It holds for the test or the group that it begins or stands above. */
const SKIP_AHEAD = anyOf(
  /^(x(it|test|describe|context|specify)\b|(it|test|describe|suite|context)(\.\w+)*\.(skip|skipIf|todo|fails|failing|fixme)\b)/,
  /^(it|test|describe|suite|context)\b.*\bskip: (?!false)/,
  /^@(\w+\.)*(skip\w*|xfail|expectedFailure|Disabled\w*|Ignore)\b|^@(module)?tag :skip/,
  /^#\[ignore\b|^\[(Ignore\b|.*\bSkip ?=)/,
);
const SKIP_WITHIN =
  /\b(t\.Skip(f|Now)?|(pytest|this|t|ctx|context)\.skip|skipTest|markTestSkipped|XCTSkip\w*|GTEST_SKIP)\(|^(skip|pending)($|[ (]['"])/;
/** `only` skips all the others. */
const SKIP_FILE =
  /^\s*((it|test|describe|suite|context)\.only\b|f(it|describe)\(|pytestmark\b.*\b(skip|xfail)|\/\/go:build ignore)/;
const BLOCK_COMMENT = /^[ \t]*\/\*[^]*?\*\//gm;
const COMMENT = /^(\/\/(?!go:build)|#(?!\[))/;

/** A test, or what tests use, such as a fixture or a snapshot. */
export const isTestPath = (path: string): boolean =>
  (TEST_FOLDER.test(path) || TEST_NAME.test(path)) && !PROSE.test(path);

/** Rust keeps its tests beside the code. */
export const mayHoldTests = (path: string): boolean => path.endsWith('.rs') || (isTestPath(path) && CODE.test(path));

const codeLines = (text: string): string[] =>
  text
    .replace(BLOCK_COMMENT, '')
    .split('\n')
    .filter(line => line.trim() && !COMMENT.test(line.trim()));

function declaredTests(code: string[]): TestCase[] {
  const tests: TestCase[] = [];
  const isFileSkipped = code.some(line => SKIP_FILE.test(line));
  let open: { test: TestCase; indent: number } | undefined;
  let skip: { indent: number; hasTest: boolean } | undefined;
  let followsAttribute = false;
  for (const whole of code) {
    const line = whole.trim();
    const indent = whole.search(/\S/);
    // A long signature closes, and a brace may open, at the test's own depth.
    if (open && indent <= open.indent && !/^[{)\]]/.test(line)) open = undefined;
    if (skip?.hasTest && indent <= skip.indent) skip = undefined;
    if (SKIP_AHEAD.test(line)) skip ??= { indent, hasTest: false };
    followsAttribute ||= ATTRIBUTE.test(line);
    const declared = followsAttribute ? FUNCTION.exec(line.replace(/^@\w+ /, '')) : DECLARATION.exec(line);
    const name = declared?.slice(1).find(Boolean);
    if (name) {
      open = {
        test: { name, lines: [line.slice(line.indexOf(name) + name.length)], isSkipped: isFileSkipped || !!skip },
        indent,
      };
      tests.push(open.test);
      followsAttribute = false;
    } else open?.test.lines.push(line);
    if (skip && open) skip.hasTest = true;
    if (open && (SKIP_WITHIN.test(line) || skip)) open.test.isSkipped = true;
  }
  return tests;
}

export function testsIn(path: string, text: string): TestCase[] {
  if (!mayHoldTests(path)) return [];
  const code = codeLines(text);
  const tests = declaredTests(code);
  const lines = code.map(line => line.trim());
  // A script that declares none is one test.
  const isScript = TEST_NAME.test(path) || (isTestPath(path) && lines.some(line => /^(assert|expect)\b/.test(line)));
  return tests.length === 0 && lines.length > 0 && isScript ? [{ name: path, lines, isSkipped: false }] : tests;
}
