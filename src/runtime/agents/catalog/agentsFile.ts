import fs from 'node:fs';
import { findNodeAtLocation, getNodeValue, parseTree, printParseErrorCode, type ParseError } from 'jsonc-parser';
import * as z from 'zod/mini';
import { errorMessage, ifExists } from '../../../system/errors';

const MAX_FILE_BYTES = 1024 * 1024;

/** No process can be given a NUL. */
const word = z.string().check(z.regex(/^[^\0]*$/));
const variables = z.optional(z.record(word, word));
const command = word.check(z.minLength(1));
const program = z.object({ command, args: z.optional(z.array(word)), env: variables });
/** Other fields are kept, so that they can be named as unknown. */
const mcpServer = z
  .looseObject({
    ...program.shape,
    command: z.optional(command),
    type: z.optional(z.string()),
    url: z.optional(word),
    headers: variables,
    disabled: z.optional(z.boolean()),
    enabled: z.optional(z.boolean()),
  })
  .check(z.refine(server => server.command ?? server.url));
export type McpServerEntry = z.infer<typeof mcpServer>;

const schema = z.object({
  default: z.optional(z.string()),
  agents: z.optional(z.record(z.string(), program)),
  mcpServers: z.optional(z.record(z.string(), mcpServer)),
});
export type AgentsFileContent = z.infer<typeof schema>;

/** Throws with the line of the first mistake. It never quotes a value, which may be a key. */
export function parseAgentSettings(text: string): AgentsFileContent {
  const lineAt = (offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const problem = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw new Error(`line ${lineAt(errors[0].offset)}: ${problem}`);
  }
  if (!tree) return {};
  const parsed = schema.safeParse(getNodeValue(tree));
  if (parsed.success) return parsed.data;
  const issue = parsed.error.issues[0];
  const path = (issue?.path ?? []) as (string | number)[];
  const node = findNodeAtLocation(tree, path) ?? findNodeAtLocation(tree, path.slice(0, -1)) ?? tree;
  const place = `line ${lineAt(node.offset)}: ${path.join('.').replaceAll('\0', '') || 'the top level'}`;
  if (issue?.code === 'custom') throw new Error(`${place} must have a "command" or a "url"`);
  if (issue?.code === 'invalid_format' || issue?.code === 'invalid_key')
    throw new Error(`${place} has a NUL character`);
  const expected = issue?.code === 'invalid_type' ? issue.expected.replace('record', 'object') : 'non-empty string';
  throw new Error(`${place} must be of type ${expected}`);
}

/** The user's agents file. It is read on every use, and a broken one leaves the last good settings in force. */
export class AgentsFile {
  private lastGood: AgentsFileContent = {};

  constructor(readonly path: string) {}

  read(): { settings: AgentsFileContent; error?: string } {
    try {
      if ((ifExists(() => fs.statSync(this.path).size) ?? 0) > MAX_FILE_BYTES)
        throw new Error('it is larger than 1 MiB');
      const bytes = ifExists(() => fs.readFileSync(this.path));
      this.lastGood = parseAgentSettings(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
      return { settings: this.lastGood };
    } catch (error) {
      return { settings: this.lastGood, error: `${this.path}, ${errorMessage(error)}` };
    }
  }
}
