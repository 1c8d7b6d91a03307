// The reviewed table: the only commands that a rule may cover by their start, and the only arguments that may follow.
// Patterns are matched against words that each end in a space.

const named = (names: string): string => `(?:${names})(?:[:_-][\\w:-]+)?`;
const TEST_TASK = named('tests?|spec|e2e|coverage');
/** A script or target that tests, lints, builds or checks. `npm run deploy` and `npm run env` are not among them. */
const TASK = `(?:${TEST_TASK}|${named('lint|build|compile|check|verify|type-?check|format|fmt')})`;

/** With the packages of a monorepo that they are to work in, which are then part of the rule. */
const NPM = 'npm(?: (?:-w|--workspace)[= ][^- ][^ ]*)*';
const PNPM_OR_YARN = '(?:pnpm(?: -r| --recursive| (?:-F|--filter)[= ][^- ][^ ]*)*|yarn(?: workspace [^- ][^ ]*)?)';

/** These run the program that follows, so a rule names that too. */
const RUNNERS = [
  'npx(?: --no-install| --yes| -y)?|bunx|bundle exec|(?:poetry|pipenv|uv|pdm) run|(?:python[\\d.]*|py) -m',
  `${PNPM_OR_YARN}(?: exec|(?= (?:vitest|jest|mocha|ava|playwright|tsc|vue-tsc|eslint|prettier|stylelint|oxlint|biome) ))`,
  'timeout \\d+[sm]?|docker[ -]compose exec(?: -T)? \\w[\\w-]*',
];
const RUNNER = new RegExp(`^(?:${RUNNERS.join('|')}) `);

/** A leading `@` names a file of further arguments. */
const withValue = (flags: string): string => `(?:${flags})[= ][^-@ ][^ ]*`;
/** A file, or a part of a test's name. The exceptions are subcommands of mocha, vitest and ava. */
const NAME = '(?!(?:init|inspect|debug|reset-cache) )[^-@= ][^= ]*';
/** For programs to which a plain word may be a subcommand or a target. */
const PATH = '(?![-@])(?=[^ ]*[./])[^= ]+|src|lib|tests?';

const VERBOSITY = '-[qv]+|--(?:verbose|quiet|silent|version|no-color|color(?:=\\w+)?)';
const TEST_FLAGS = [
  '--(?:bail(?:=\\d+)?|fail-?fast|ci|exit|recursive|runInBand|passWithNoTests|no-cache)',
  // Before a plain word, Node takes this for the order to run a script.
  '--run(?= $| -| [^ ]*/)',
  '--(?:no-)?(?:watch|watchAll|coverage)(?:=false)?',
  '--(?:test-)?reporter[= ](?:dot|spec|min|list|line|tap|json|verbose|basic|default)',
  withValue('-[gkt]|--(?:f?grep|filter|match|project|testNamePattern|testPathPatterns?|test-name-pattern)'),
  withValue('--(?:timeout|testTimeout|test-timeout|workers|maxWorkers|test-concurrency|seed)'),
];
const PYTEST_FLAGS = [
  '-[xsvql]+|-r[a-zA-Z]+|-n ?(?:\\d+|auto)|-p no:\\w+',
  '--(?:lf|ff|last-failed|co|collect-only|no-header|disable-warnings|no-cov|cov(?:=[\\w./]+)?)',
  '--cov-report[= ]term(?:-missing)?',
  withValue('-[km]|--(?:tb|maxfail|durations|ignore|deselect|timeout)'),
];
const LINT_FLAGS = [
  '--(?:check|check-only|diff|list-different|fix|write|cache|no-cache|statistics)',
  '--(?:output-)?format[= ](?:json|compact|concise|stylish|unix|text)',
  withValue('--(?:ext|max-warnings|select|ignore|line-length|max-line-length)'),
];
const TYPE_FLAGS = ['--(?:noEmit|skipLibCheck|strict|pretty(?: false)?|ignore-missing-imports|check-untyped-defs)'];
const CARGO_FLAGS = [
  '--(?:release|workspace|all|all-targets|all-features|no-default-features|lib|bins|tests|doc|locked|offline)',
  '--(?:check|no-run|no-fail-fast|nocapture|exact|ignored|show-output)|--|-D ?warnings',
  withValue('-[pj]|--(?:package|features|test|bin|skip|test-threads|message-format)'),
];
const GIT_FLAGS = [
  '--|-[sbpwzMR]+|-[nU]?\\d+|-u(?:no|all)?',
  '--(?:short|branch|porcelain|stat|numstat|shortstat|name-only|name-status|summary|decorate|word-diff)(?:=\\w+)?',
  '--(?:cached|staged|check|exit-code|patch|no-patch|no-ext-diff|oneline|graph|all|follow|reverse|no-merges)',
  '--(?:first-parent|others|modified|ignored|exclude-standard|abbrev-ref|show-toplevel|verify)',
  withValue('-[nLSG]|--(?:max-count|since|until|author|grep|format|pretty|date|unified|diff-filter|untracked-files)'),
];
const SEARCH_PATTERN = '[^- ][^ ]*';
/** Not those that run a program, follow links or read hidden files. */
const RG_FLAGS = [
  '-[cFiIlnNosSUvwx]+|-[ABCm] ?\\d+',
  '--(?:files|files-with-matches|count|line-number|no-heading|ignore-case|smart-case|fixed-strings|word-regexp|json)',
  withValue('-[egtT]|--(?:glob|type|max-count|max-depth|context)'),
];
/** npm reads all that comes before `--` as its own settings, also abbreviated. */
const NPM_FLAGS = ['-s|--(?:if-present|watch|coverage|workspaces)', '(?:-w|--workspace)[= ][^- ][^ ]*', '--'];
const afterDashes = (patterns: string[]): string => `(?<=(?:^| )-- .*)(?:${patterns.join('|')})`;
/** A script may pass its arguments to any program, so these mean the same to all. */
const SCRIPT_FLAGS = [...TEST_FLAGS, ...LINT_FLAGS, ...TYPE_FLAGS];

/** How a command starts, and the arguments that are known to be harmless after that. */
const TABLE: [start: string, harmless: string[]][] = [
  ['mocha|jest|vitest|ava|playwright test|node --test|(?:deno|bun) test', [NAME, ...TEST_FLAGS, '-i|--test-only']],
  ['tap', [PATH, ...TEST_FLAGS]],
  ['pytest', [NAME, ...PYTEST_FLAGS]],
  ['unittest', [NAME, '-[bf]|--failfast', withValue('-[kpst]')]],
  ['rspec', [NAME, '--fail-fast|-f ?[dp]|--format[= ](?:documentation|progress)', withValue('-[et]|--example|--tag')]],
  ['phpunit|pest', [NAME, '--testdox|--stop-on-failure', withValue('--(?:filter|group|testsuite)')]],
  ['tsc|vue-tsc|svelte-check', [PATH, ...TYPE_FLAGS, '-b|--build|--watch', withValue('-p|--project|--tsconfig')]],
  ['mypy|pyright', [NAME, ...TYPE_FLAGS, withValue('-p')]],
  ['phpstan', [PATH, 'analy[sz]e|--no-progress', withValue('-l|--level')]],
  ['(?:vite|next) build', []],
  ['eslint|prettier|stylelint|oxlint|biome (?:check|lint|format)|deno (?:lint|check|fmt)', [NAME, ...LINT_FLAGS]],
  ['ruff (?:check|format)|black|isort|flake8|pylint|rubocop|shellcheck|golangci-lint run', [NAME, ...LINT_FLAGS]],
  ['gofmt', [NAME, '-[ldsw]']],
  [
    'go (?:test|vet|build|fmt)',
    [NAME, '-(?:race|short|cover|failfast|json)', withValue('-(?:run|count|timeout|tags)')],
  ],
  ['cargo (?:test|build|check|clippy|fmt)', [NAME, ...CARGO_FLAGS]],
  ['(?:dotnet|swift) (?:test|build)', [PATH, '--no-(?:build|restore)|--nologo', withValue('-c|--filter|--verbosity')]],
  ['(?:mix|flutter|dart) test', [NAME, '--failed|--stale|--trace', withValue('--(?:only|name|plain-name)')]],
  [`${NPM} (?:test|run ${TEST_TASK})`, [NAME, ...NPM_FLAGS, afterDashes([...TEST_FLAGS, '-i'])]],
  [`${NPM} run ${TASK}`, [PATH, ...NPM_FLAGS, afterDashes(SCRIPT_FLAGS)]],
  [`(?:${PNPM_OR_YARN}(?: run)?|bun run) ${TEST_TASK}`, [NAME, ...TEST_FLAGS, '--']],
  [`(?:${PNPM_OR_YARN}(?: run)?|bun run) ${TASK}|${TASK}\\.sh`, [PATH, ...SCRIPT_FLAGS, '--']],
  // Any other word is one more target, or sets a variable.
  [`make ${TASK}`, ['-[ksB]|-j ?\\d+|-j']],
  [`(?:just|rake) ${TASK}`, ['TEST=\\w[\\w./-]*']],
  [`(?:mvnw?|gradlew?) ${TASK}`, ['-B|--offline|--info|--stacktrace|-Dtest=[\\w.#*,]+', withValue('--tests')]],
  ['git (?:status|diff|log|show|blame|ls-files|rev-parse|stash list)', [NAME, ...GIT_FLAGS]],
  ['ls', [NAME, '-[1aAdFhlrRSt]+']],
  ['rg', [SEARCH_PATTERN, ...RG_FLAGS]],
];
const ENTRIES = TABLE.map(([start, harmless]) => ({
  start: new RegExp(`^(?:${start}) `),
  harmless: new RegExp(`(?:${[VERBOSITY, ...harmless].join('|')}) `, 'gy'),
}));

const isAssignment = (word: string): boolean => /^[A-Za-z_]\w*=/.test(word);

/** `npm.cmd` and `.venv/bin/python` are known by their plain names. */
const programName = (word: string): string => word.replace(/^.*\/|\.(?:exe|cmd|bat)$/g, '');

/** A space within a word must not pass for the gap between two. */
const joined = (words: string[]): string => words.map(word => `${word.replaceAll(' ', '\0')} `).join('');

/** The table's entry for a command, and how many words its start takes, with its variables and runners. */
export function findStart(words: string[]): { length: number; harmless: RegExp } | undefined {
  let index = words.findIndex(word => !isAssignment(word));
  while (index >= 0 && index < words.length) {
    const rest = joined([programName(words[index] ?? ''), ...words.slice(index + 1)]);
    const lengthOf = (start: RegExp): number => (start.exec(rest)?.[0].split(' ').length ?? 1) - 1;
    const entry = ENTRIES.find(({ start }) => start.test(rest));
    if (entry) return { length: index + lengthOf(entry.start), harmless: entry.harmless };
    if (!RUNNER.test(rest)) break;
    index += lengthOf(RUNNER);
  }
  return undefined;
}

/** The start of a command that is in the table and has only harmless arguments. Undefined for any other. */
export function ordinaryPrefix(words: string[]): string[] | undefined {
  const start = findStart(words);
  if (!start) return undefined;
  const unknownArguments = joined(words.slice(start.length)).replace(start.harmless, '');
  return unknownArguments ? undefined : words.slice(0, start.length);
}
