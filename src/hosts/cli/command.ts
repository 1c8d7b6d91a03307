// How a command is declared. Its parsing, its help and the types of its arguments all follow from that.
import { parseArgs } from 'node:util';

/** The command line was wrong, so the usage line goes with the message. */
export class UsageError extends Error {}

/** The command's work was stopped. The message says how things stand. */
export class StoppedError extends Error {
  constructor(
    message: string,
    readonly exitCode: number,
  ) {
    super(message);
  }
}

/** A flag with a `value` takes one, and the help calls it that. */
type Flags = Record<string, { help: string; value?: string; short?: string; multiple?: true }>;
/** `many` takes all that are left, or none. */
interface OperandTypes {
  required: string;
  optional: string | undefined;
  many: string[];
}
type Operands = Record<string, keyof OperandTypes>;
type Arguments<O extends Operands, F> = { [K in keyof O]: OperandTypes[O[K]] } & {
  [K in keyof F]?: F[K] extends { multiple: true } ? string[] : F[K] extends { value: string } ? string : boolean;
};

export interface Command<O extends Operands = Operands, F extends Flags = Flags> {
  summary: string;
  operands?: O;
  flags?: F;
  details?: string;
  /** What follows `dotcraft-hub` in each. */
  examples?: string[];
  /** Resolves with the exit code. */
  run(args: Arguments<O, F>): Promise<number> | number;
}

export const command = <const O extends Operands, const F extends Flags>(it: Command<O, F>): Command<O, F> => it;

/** As many whole words as fit beside a flag, in 80 columns. */
const HELP_LINE = /\S.{0,56}(?= |$)|\S+/g;

export const JSON_FLAG = { json: { help: 'Print JSON.' } };

export function parse(name: string, { operands = {}, flags = {} }: Command, args: string[]): Record<string, unknown> {
  const options = Object.fromEntries(
    Object.entries(flags).map(([flag, spec]) => [flag, { ...spec, type: spec.value ? 'string' : 'boolean' } as const]),
  );
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const given = Object.entries(operands).map(([operand, need]) => {
    if (need === 'required' && !positionals[0]) throw new UsageError(`${name} needs ${operand.toUpperCase()}.`);
    return [operand, need === 'many' ? positionals.splice(0) : positionals.shift()] as const;
  });
  if (positionals.length > 0) throw new UsageError(`${name} does not take ${positionals[0]}.`);
  return { ...values, ...Object.fromEntries(given) };
}

export function helpOf(name: string, it: Command): string {
  const { summary, operands = {}, flags = {}, details, examples } = it;
  const words = Object.entries(operands).map(
    ([word, need]) => ({ required: word, optional: `[${word}]`, many: `${word}…` })[need],
  );
  const lines = Object.entries(flags).map(([flag, { help, value = '', short }]) => {
    const spelling = `${short ? `-${short}, ` : ''}--${flag} ${value}`;
    return `  ${spelling.padEnd(20)} ${help.match(HELP_LINE)?.join('\n'.padEnd(24))}`;
  });
  const usage = `Usage: dotcraft-hub ${name} ${[...words, lines.length > 0 ? '[flags]' : ''].join(' ').toUpperCase()}`;
  const shown = examples && ['Examples:', ...examples.map(example => `  dotcraft-hub ${example}`)].join('\n');
  return [usage.trim(), `${summary}.`, lines.join('\n'), details, shown].filter(Boolean).join('\n\n');
}
