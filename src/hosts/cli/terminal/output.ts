import { styleText } from 'node:util';
import type { FileNote } from '../../../state/fileNotes';
import { harmless, harmlessLine } from './harmless';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

const diffStyles: [RegExp, Style][] = [
  [/^(diff |--- |\+\+\+ |index )/, 'bold'],
  [/^@@/, 'cyan'],
  [/^\+/, 'green'],
  [/^-/, 'red'],
];

/** Everything that the terminal client prints goes through one of these, so none of it can control a terminal. */
export class Output {
  /** Both streams of a terminal share its cursor. */
  private static screen = { isMidLine: false };
  private readonly cursor: { isMidLine: boolean };

  constructor(readonly stream: NodeJS.WriteStream) {
    this.cursor = stream.isTTY ? Output.screen : { isMidLine: false };
  }

  get isTerminal(): boolean {
    return !!this.stream.isTTY;
  }

  get width(): number {
    return this.stream.columns || 80;
  }

  write(text: string, style?: Style): void {
    if (!text) return;
    const safe = harmless(text);
    this.stream.write(style && this.isTerminal && this.stream.hasColors() ? styleText(style, safe) : safe);
    this.cursor.isMidLine = !text.endsWith('\n');
  }

  endLine(): void {
    if (this.cursor.isMidLine) this.write('\n');
  }

  line(text = '', style?: Style): void {
    this.endLine();
    this.write(text, style);
    this.write('\n');
  }

  note({ heading, files }: FileNote, style: Style): void {
    this.line(heading, style);
    for (const file of files) this.line(`  ${harmlessLine(file)}`);
  }

  diff(patch: string, indent = ''): void {
    for (const line of patch.replace(/\n$/, '').split(/\r?\n/))
      this.line(indent + line, diffStyles.find(([pattern]) => pattern.test(line))?.[1]);
  }

  json(value: unknown): void {
    this.line(JSON.stringify(value));
  }
}

export const [out, err] = [new Output(process.stdout), new Output(process.stderr)];

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
