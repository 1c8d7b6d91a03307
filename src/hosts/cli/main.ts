import { build } from '../../system/install/build';
import { errorCode, errorMessage } from '../../system/errors';
import { redact } from '../../system/logging/secrets';
import { helpOf, parse, StoppedError, UsageError } from './command';
import { commandGroups, commands } from './commands';
import { harmless } from './terminal/harmless';

const args = process.argv.slice(2);
const name = args.find(word => !word.startsWith('-')) ?? '';
const rest = args.toSpliced(args.indexOf(name), 1);
const load = commands.get(name);

async function help(): Promise<string> {
  if (load) return helpOf(name, await load());
  const lines: string[] = [];
  for (const [heading, group] of Object.entries(commandGroups)) {
    lines.push('', `${heading}:`);
    for (const [word, it] of group) lines.push(`  ${word.padEnd(13)}${(await it()).summary}`);
  }
  const notes = 'Every command has --help, and the start of an id is enough.\n--version prints the version.';
  return `Usage: dotcraft-hub <command>\n${lines.join('\n')}\n\n${notes}`;
}

/** Run by a process tree's watchdog, not by users. */
async function reap([pid, marker = '']: string[]): Promise<number> {
  if (!(Number(pid) > 1) || !/^DOTCRAFT_TREE_\w{32}$/.test(marker)) throw new UsageError('reap is internal.');
  await (await import('../../system/process/watchdog')).reap(Number(pid), marker);
  return 0;
}

async function run(): Promise<number> {
  const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  if (['--version', '--help', '-h'].some(flag => flags.includes(flag))) {
    console.log(flags.includes('--version') ? build.version : await help());
    return 0;
  }
  if (name === 'reap') return reap(rest);
  if (!load) throw new UsageError(name ? `There is no command "${name}".` : 'A command is missing.');
  const command = await load();
  return command.run(parse(name, command, rest) as never);
}

async function usage(): Promise<string> {
  const [line] = (await help()).split('\n');
  return `${line}\nFor more, run: dotcraft-hub ${load ? `${name} ` : ''}--help`;
}

async function report(error: unknown): Promise<number> {
  const isUsage = error instanceof UsageError || String(errorCode(error)).startsWith('ERR_PARSE_ARGS');
  console.error(`dotcraft-hub: ${harmless(redact(errorMessage(error)))}${isUsage ? `\n${await usage()}` : ''}`);
  if (error instanceof StoppedError) return error.exitCode;
  return isUsage ? 2 : 1;
}

// Our parent may be gone, and with it the reader of these pipes.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

void run()
  .catch(report)
  .then(code => process.stdout.write('', () => process.stderr.write('', () => process.exit(code))));
