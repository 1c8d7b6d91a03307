import { parseArgs } from 'node:util';
import { build } from '../../system/build';
import { errorCode, errorMessage } from '../../system/errors';
import { redact } from '../../system/secrets';
import { UsageError } from './usage';

const HELP = `Usage: dotcraft-hub <command>

  connect [FOLDER] [--init] [--json]   Find or launch the Hub, and connect to the folder's AppServer.
                                       --init sets the folder up first.
  list [--json]                        List the Hub's AppServers.
  stop [FOLDER]                        Stop the folder's AppServer.
  shutdown                             Stop the Hub and everything that it started.
  hub [--idle-seconds N]               Run the Hub in the foreground.
  app-server [--listen URL] [--token T] [--idle-seconds N]
                                       Run an AppServer for the current folder: on stdio,
                                       at ws://HOST:PORT, or on both with ws+stdio://HOST:PORT.

  --help, --version`;

const options = {
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean' },
  init: { type: 'boolean' },
  json: { type: 'boolean' },
  listen: { type: 'string' },
  token: { type: 'string' },
  'idle-seconds': { type: 'string' },
} as const;

function idleMsFrom(seconds: string | undefined): number {
  const ms = Number(seconds ?? 30 * 60) * 1000;
  if (!(ms > 0 && ms < 2 ** 31)) throw new UsageError('--idle-seconds takes a positive number, up to 24 days.');
  return ms;
}

/** Each command's code is loaded only when it runs, which keeps the Hub small. */
async function run(args: string[]): Promise<number> {
  const {
    values,
    positionals: [command, ...operands],
  } = parseArgs({ args, options, allowPositionals: true });
  const accept = (maxOperands: number, ...flags: (keyof typeof options)[]): void => {
    const stray = Object.keys(values).find(flag => !(flags as string[]).includes(flag));
    if (stray || operands.length > maxOperands)
      throw new UsageError(`${command} does not take ${stray ? `--${stray}` : operands[maxOperands]}.`);
  };
  if (values.version || values.help) {
    console.log(values.version ? build.version : HELP);
    return 0;
  }
  switch (command) {
    case 'hub':
      accept(0, 'idle-seconds');
      return (await import('./hubCommand')).runHub(idleMsFrom(values['idle-seconds']));
    case 'app-server':
      accept(0, 'listen', 'token', 'idle-seconds');
      return (await import('./appServerCommand')).runAppServer({
        ...values,
        idleMs: idleMsFrom(values['idle-seconds']),
      });
    case 'connect':
      accept(1, 'init', 'json');
      return (await import('./clientCommands')).connect(operands[0] ?? '.', values);
    case 'list':
      accept(0, 'json');
      return (await import('./clientCommands')).list(values);
    case 'stop':
      accept(1);
      return (await import('./clientCommands')).stop(operands[0] ?? '.');
    case 'shutdown':
      accept(0);
      return (await import('./clientCommands')).shutdown();
    // Run by a process tree's watchdog, not by users.
    case 'reap': {
      const [pid, marker = ''] = operands;
      if (!(Number(pid) > 1) || !/^DOTCRAFT_TREE_\w{32}$/.test(marker)) throw new UsageError('reap is internal.');
      await (await import('../../system/processTree')).killTree(Number(pid), marker);
      return 0;
    }
    default:
      throw new UsageError(command ? `There is no command "${command}".` : 'A command is missing.');
  }
}

function report(error: unknown): number {
  const isUsage = error instanceof UsageError || String(errorCode(error)).startsWith('ERR_PARSE_ARGS');
  console.error(`dotcraft-hub: ${redact(errorMessage(error))}${isUsage ? `\n\n${HELP}` : ''}`);
  return isUsage ? 2 : 1;
}

// Our parent may be gone, and with it the reader of these pipes.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

void run(process.argv.slice(2))
  .catch(report)
  .then(code => process.stdout.write('', () => process.stderr.write('', () => process.exit(code))));
