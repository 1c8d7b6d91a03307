// What Gemini CLI keeps in its own folder. It lists no sessions over ACP, and `--list-sessions` may call its model.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { LRUCache } from 'lru-cache';
import { ifExists, parseJson } from '../../../../system/errors';
import { samePath } from '../../../../system/fs/paths';
import { homeIn, type Environment } from '../../../../system/process/programs';
import type { PastConversation } from '../../agent';
import { asList, asObject, asText, at } from '../loose';

/** By file, size and time, since a session's file can be many megabytes. */
const known = new LRUCache<string, { conversation?: PastConversation }>({ max: 2000 });

export const geminiPath = (env: Environment, ...names: string[]): string =>
  path.join(env.GEMINI_CLI_HOME ?? homeIn(env), '.gemini', ...names);

/** It stores its own context, its tools' results and the text of named files as words of the user's. */
export const typedText = (text: string): string =>
  /^\s*(<(session|hook)_context>|\[Function Response: )/.test(text)
    ? ''
    : text.replace(/\n--- Content from referenced \w+ ---[^]*/, '');

/** A `.jsonl` file has a header, messages and `$set` lines. An older `.json` file is one object that has them all. */
async function* recordsIn(file: string): AsyncGenerator {
  if (file.endsWith('.json')) yield parseJson(await fs.promises.readFile(file, 'utf8'));
  else for await (const line of (await fs.promises.open(file)).readLines()) yield parseJson(line);
}

async function conversationIn(file: string, modified: Date): Promise<PastConversation | undefined> {
  const facts: Record<string, unknown> = {};
  let firstMessage = '';
  for await (const record of recordsIn(file)) {
    const fields = asObject(at(record, '$set') ?? record);
    if (!fields.type) Object.assign(facts, fields);
    for (const message of [fields, ...asList(fields.messages)].filter(one => at(one, 'type') === 'user')) {
      const content = at(message, 'content');
      const parts = asList(content).map(part => asText(at(part, 'text')) ?? '');
      firstMessage ||= typedText(asText(content) ?? parts.join('')).trim();
    }
  }
  const id = asText(facts.sessionId);
  return id && firstMessage && facts.kind !== 'subagent'
    ? {
        id,
        title: asText(facts.summary) ?? firstMessage,
        updatedAt: asText(facts.lastUpdated) ?? modified.toISOString(),
      }
    : undefined;
}

export function chatsFolder(env: Environment, cwd: string): string {
  const registry = parseJson(ifExists(() => fs.readFileSync(geminiPath(env, 'projects.json'), 'utf8')) ?? '');
  const [, slug] = Object.entries(asObject(at(registry, 'projects'))).find(([root]) => samePath(root, cwd)) ?? [];
  // Older releases name a project's folder by a hash.
  return geminiPath(env, 'tmp', asText(slug) ?? createHash('sha256').update(cwd).digest('hex'), 'chats');
}

export async function storedConversations(env: Environment, cwd: string): Promise<PastConversation[]> {
  const folder = chatsFolder(env, cwd);
  const conversations: PastConversation[] = [];
  for (const name of ifExists(() => fs.readdirSync(folder)) ?? []) {
    const file = path.join(folder, name);
    const stat = /^session-.*\.jsonl?$/.test(name) && fs.statSync(file, { throwIfNoEntry: false });
    if (!stat || !stat.isFile()) continue;
    const key = `${file} ${stat.size} ${stat.mtimeMs}`;
    const entry = known.get(key) ?? { conversation: await conversationIn(file, stat.mtime) };
    known.set(key, entry);
    if (entry.conversation) conversations.push(entry.conversation);
  }
  return conversations;
}
