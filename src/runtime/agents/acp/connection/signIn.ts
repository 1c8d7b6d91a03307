import type { AuthMethod } from '@agentclientprotocol/sdk';
import { deferred } from '../../../../system/async';
import { rememberSecret } from '../../../../system/logging/secrets';
import type { SignInMethod, TerminalCommand } from '../../agent';
import { Refusal } from '../../../errors';
import type { Question, Reply } from '../../../model';
import type { AgentConnection } from './agentConnection';
import { storeKey } from '../../catalog/keys';
import { ownArgs } from '../../catalog/launch';
import { asList, asObject, at } from '../loose';

/** Time for a person to sign in with a browser. */
const SIGN_IN_DEADLINE_MS = 10 * 60_000;
const OWN_KEY = 'dotcraft-key';
const OWN_LOGIN = 'dotcraft-login';

const takesKey = (method: AuthMethod): boolean => !!at(method, '_meta', 'api-key');

/** The agent's own methods, and those that a well-known one has but does not offer. */
export async function signInMethods(connection: AgentConnection): Promise<SignInMethod[]> {
  const { authMethods = [] } = await connection.hello;
  const { quirks, launched } = connection;
  const { args, env } = launched.provider;
  const terminal = (all: string[], more?: unknown): { kind: 'terminal' } & TerminalCommand => ({
    kind: 'terminal',
    command: launched.command,
    args: all,
    // Keys stay in this process.
    env: Object.fromEntries(
      Object.entries({ ...env, PATH: launched.env.PATH, ...asObject(more) })
        .filter(([name, value]) => value !== undefined && !/key|token|secret|password/i.test(name))
        .map(([name, value]) => [name, String(value)]),
    ),
  });
  const login = quirks?.loginArgs && terminal([...ownArgs(launched.provider, quirks), ...quirks.loginArgs]);
  const offered = authMethods
    // A gateway needs an address and headers, which belong in the agents file.
    .filter(method => !at(method, '_meta', 'gateway'))
    .map((method): SignInMethod => {
      const named = { id: method.id, name: method.name, description: method.description ?? undefined };
      if (takesKey(method)) return { ...named, kind: 'key' };
      if (at(method, 'type') === 'terminal')
        return { ...named, ...terminal([...args, ...asList(at(method, 'args')).map(String)], at(method, 'env')) };
      // These name a command in their description, and `authenticate` does nothing for them.
      const isByHand =
        at(method, '_meta', 'type') === 'terminal' || /\bin the terminal\b/.test(named.description ?? '');
      return { ...named, ...(isByHand && login ? login : { kind: 'agent' }) };
    });
  const lacks = (kind: SignInMethod['kind']): boolean => !offered.some(method => method.kind === kind);
  return [
    ...offered,
    ...(login && lacks('terminal') && lacks('agent')
      ? [{ id: OWN_LOGIN, name: 'Sign in with a terminal', ...login }]
      : []),
    ...(quirks?.keyVariable && lacks('key') ? [{ id: OWN_KEY, name: 'API key', kind: 'key' as const }] : []),
  ];
}

/** Agents read their credentials when they start, so the process is replaced afterwards. */
async function signIn(connection: AgentConnection, methodId: string, typed?: string): Promise<void> {
  const { home, provider } = connection.launched;
  const method = (await signInMethods(connection)).find(({ id }) => id === methodId);
  const key = method?.kind === 'key' ? rememberSecret(typed?.trim() ?? '') : undefined;
  if (!method) throw new Refusal('invalid', `${connection.name} has no such way to sign in.`);
  if (key?.includes('\0')) throw new Refusal('invalid', 'The key has a NUL character.');
  if (key === '') throw new Refusal('invalid', 'The key is empty.');
  if (method.kind !== 'terminal' && methodId !== OWN_KEY) {
    // Gemini CLI reads a key as a string, and Codex as an object.
    const meta = connection.quirks?.keyVariable ? key : { apiKey: key };
    await connection.request(
      'authenticate',
      { methodId, ...(key && { _meta: { 'api-key': meta } }) },
      SIGN_IN_DEADLINE_MS,
    );
  }
  const variable = connection.quirks?.keyVariable;
  // A stored key would win over any other way of signing in.
  storeKey(home, provider, key && variable ? { variable, key } : undefined);
  connection.login = 'renewed';
  // An agent that we do not know may hold its sign-in in memory alone.
  if (connection.quirks || method.kind === 'terminal') connection.retire();
}

/** One sign-in, during which the agent may have questions. */
export class SignInAttempt {
  private readonly done: Promise<undefined>;
  private asked = deferred<Question[]>();
  private reply?: (reply: Reply) => void;

  constructor(connection: AgentConnection, methodId: string, key?: string) {
    connection.askUser = questions =>
      new Promise(resolve => {
        this.reply = resolve;
        this.asked.resolve(questions);
      });
    this.done = connection
      .use(() => signIn(connection, methodId, key))
      .then(() => undefined)
      .finally(() => (connection.askUser = undefined));
  }

  /** Answers what was asked last. Gives the next questions, or undefined once the user is signed in. */
  next(answers?: Reply['answers']): Promise<Question[] | undefined> {
    if (answers) {
      this.asked = deferred();
      this.reply?.({ decision: Object.keys(answers).length > 0 ? 'accept' : 'cancel', answers });
    }
    return Promise.race([this.done, this.asked.promise]);
  }
}
