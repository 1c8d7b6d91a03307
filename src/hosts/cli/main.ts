import { parseArgs } from 'node:util';
import { build } from '../../system/install/build';
import { errorCode, errorMessage } from '../../system/errors';
import { redact } from '../../system/logging/secrets';
import { commands, options, type Command, type Flags } from './commands';
import { harmless } from './terminal/harmless';
import { UsageError } from './usage';

const commandNamed = (name = ''): Command | undefined => (Object.hasOwn(commands, name) ? commands[name] : undefined);

function helpFor(name: string | undefined): string {
  const command = commandNamed(name);
  if (command) {
    const usage = `Usage: dotcraft-hub ${name} ${command.usage}`
      .trim()
      .replace(/^(?=.{81})(.{1,79}\]) /, '$1\n         ');
    return [usage, `${command.summary}.`, command.details ?? []].flat().join('\n\n');
  }
  const lines = Object.entries(commands).map(([word, { summary }]) => `  ${word.padEnd(12)}${summary}`);
  return `Usage: dotcraft-hub <command>\n\n${lines.join('\n')}\n\nEvery command has --help. --version prints the version.`;
}

function check(name: string, { usage }: Command, operands: string[], flags: Flags): void {
  const stray = Object.keys(flags).find(flag => !new RegExp(`\\[--${flag}[ \\]]`).test(usage));
  const [, required, optional] = /^(?:([A-Z]+)|(\[\w))?/.exec(usage) ?? [];
  const extra = operands[(required ?? optional) ? 1 : 0];
  if (stray ?? extra) throw new UsageError(`${name} does not take ${stray ? `--${stray}` : extra}.`);
  if (required && !operands[0]) throw new UsageError(`${name} needs ${required}.`);
}

/** Run by a process tree's watchdog, not by users. */
async function reap([pid, marker = '']: string[]): Promise<number> {
  if (!(Number(pid) > 1) || !/^DOTCRAFT_TREE_\w{32}$/.test(marker)) throw new UsageError('reap is internal.');
  await (await import('../../system/process/watchdog')).reap(Number(pid), marker);
  return 0;
}

async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [name, ...operands] = positionals;
  if (values.version || values.help) {
    console.log(values.version ? build.version : helpFor(name));
    return 0;
  }
  if (name === 'reap') return reap(operands);
  const command = commandNamed(name);
  if (!name || !command) throw new UsageError(name ? `There is no command "${name}".` : 'A command is missing.');
  check(name, command, operands, values);
  return command.run(operands[0], values);
}

function report(error: unknown): number {
  const isUsage = error instanceof UsageError || String(errorCode(error)).startsWith('ERR_PARSE_ARGS');
  console.error(
    `dotcraft-hub: ${harmless(redact(errorMessage(error)))}${isUsage ? `\n\n${helpFor(process.argv[2])}` : ''}`,
  );
  return isUsage ? 2 : 1;
}

// Our parent may be gone, and with it the reader of these pipes.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

void run(process.argv.slice(2))
  .catch(report)
  .then(code => process.stdout.write('', () => process.stderr.write('', () => process.exit(code))));
