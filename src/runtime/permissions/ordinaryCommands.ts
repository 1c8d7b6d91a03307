// The reviewed table: the only commands that a rule may cover by their start. Anything else is remembered exactly.

/** A script or target that tests, lints, builds or checks. `npm run deploy` and `npm run env` are not among them. */
const TASK = '(?:tests?|spec|e2e|lint|build|compile|check|verify|type-?check|format|fmt|coverage)(?:[:_-][\\w:-]+)?';

/** These run the program that follows, so a rule names that too. */
const RUNNER =
  /^(?:timeout \d+[sm]?|npx(?: --no-install| --yes| -y)?|bunx|(?:pnpm|yarn|bundle) exec|(?:poetry|pipenv|uv|pdm) run|(?:python[\d.]*|py) -m|docker[ -]compose exec(?: -T)? \w[\w-]*) /;

/** Flags by which some program below runs another, evaluates text, or writes where it is told. */
const RUNS_MORE =
  /^--?(?:[\w-]*exec|vettool|\w+flags|eval|script-shell|node-(?:opt|arg)|config\.|ext-diff|output$|basetemp|init-(?:script|hook))/i;

const noneOf = (flag: RegExp) => (args: string[]) => !args.some(arg => flag.test(arg));
const only = (word: string) => (args: string[]) => args.every(arg => new RegExp(`^(?:${word})$`).test(arg));
/** npm reads all that comes before `--` as its own settings, also abbreviated. */
const npmArguments = (args: string[]): boolean =>
  only('[^-].*|-[sw]|--(?:silent|if-present|watch|coverage|workspaces?(?:=.*)?)')(
    args.includes('--') ? args.slice(0, args.indexOf('--')) : args,
  );

/** How a command starts, and what may follow where that is not everything. */
const TABLE: [start: string, accepts?: (args: string[]) => boolean][] = [
  ['mocha|jest|vitest|ava|tap|playwright test|pytest|unittest|rspec|phpunit|pest'],
  ['tsc|vue-tsc|svelte-check|mypy|pyright|phpstan|(?:vite|next) build'],
  ['eslint|prettier|stylelint|oxlint|biome (?:check|lint|format)|ruff (?:check|format)|black|isort|flake8|pylint'],
  ['rubocop|shellcheck|gofmt|golangci-lint run|go (?:test|vet|build|fmt)'],
  ['node --test', only('[^-].*|--test-(?:only|name-pattern|reporter|concurrency|timeout)(?:=.*)?')],
  ['(?:deno|bun) test|deno (?:lint|check|fmt)', noneOf(/^(?:-A|-e|--allow)/)],
  ['cargo (?:test|build|check|clippy|fmt)', noneOf(/^(?:--config|-[ZC])/)],
  ['(?:dotnet|swift) (?:test|build)|(?:mix|flutter|dart) test', noneOf(/^(?:--?(?:p|property|t|target|e)\b|-X)/)],
  [`npm (?:test|run ${TASK})`, npmArguments],
  [`(?:pnpm|yarn) (?:run )?${TASK}|bun run ${TASK}|${TASK}\\.sh`],
  // Each further word is one more target, or sets a variable.
  [`(?:make|just|rake|mvnw?|gradlew?) ${TASK}`, only(`${TASK}|-[qksB]|-j\\d*|-Dtest=[\\w.#*,]+|--tests=.*|--offline`)],
  ['git (?:status|diff|log|show|blame|ls-files|rev-parse|stash list)', noneOf(/^--(?:ou|ext|help)/)],
];
const STARTS = TABLE.map(([start, accepts]) => ({ start: new RegExp(`^(?:${start}) `), accepts }));

const isAssignment = (word: string): boolean => /^[A-Za-z_]\w*=/.test(word);

/** `npm.cmd` and `.venv/bin/python` are known by their plain names. */
const programName = (word: string): string => word.replace(/^.*\/|\.(?:exe|cmd|bat)$/g, '');

/** The words that make the command an ordinary one, with its variables and runners. Undefined for any other command. */
export function ordinaryPrefix(words: string[]): string[] | undefined {
  let index = words.findIndex(word => !isAssignment(word));
  while (index >= 0 && index < words.length) {
    // A space within a word must not pass for the gap between two.
    const rest = [programName(words[index] ?? ''), ...words.slice(index + 1), ''].map(word => word.replace(/ /g, '\0'));
    const lengthOf = (start: RegExp): number => (start.exec(rest.join(' '))?.[0].split(' ').length ?? 1) - 1;
    const entry = STARTS.find(({ start }) => lengthOf(start) > 0);
    if (entry) {
      const end = index + lengthOf(entry.start);
      const args = words.slice(end);
      const isPlain = !args.some(arg => RUNS_MORE.test(arg.replace(/=.*/s, ''))) && (entry.accepts?.(args) ?? true);
      return isPlain ? words.slice(0, end) : undefined;
    }
    if (lengthOf(RUNNER) === 0) break;
    index += lengthOf(RUNNER);
  }
  return undefined;
}
