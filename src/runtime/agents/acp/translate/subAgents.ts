import { isDeepStrictEqual } from 'node:util';
import type { SessionUpdate, SubagentUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { deferred } from '../../../../system/async';
import type { SubAgent } from '../../../model';
import { subAgentName } from '../../../text';
import { asText, at } from '../loose';
import type { Quirks } from '../quirks/quirks';
import { textOfBlock, type CallUpdate } from './toolCalls';

const idleStates = new Map<unknown, SubAgent['state']>([
  ['cancelled', 'cancelled'],
  ['error', 'failed'],
  ['refusal', 'failed'],
]);

function stateOf(reported: SubagentUpdate['state']): Pick<SubAgent, 'state' | 'error'> {
  const name = reported?.state;
  if (name === 'running' || name === 'requires_action') return { state: 'running', error: undefined };
  const state = name === 'idle' ? (idleStates.get(at(reported, 'stopReason')) ?? 'completed') : 'unknown';
  return { state, error: asText(at(reported, 'error', 'message')) };
}

/** The sub-agents of one session, at any depth. */
export class SubAgents {
  private readonly all = new Map<string, SubAgent>();
  /** Those that have a session of their own. Only they are sure to report their end. */
  private readonly announced = new Set<string>();
  /** Those that have ended since they were last given a task. */
  private readonly done = new Set<string>();
  private change = deferred<void>();

  /** `onChange` hears of a sub-agent from when it runs until it has ended. */
  constructor(
    private readonly rootId: string,
    private readonly quirks: Quirks | undefined,
    private readonly onChange: (subAgent: SubAgent) => void,
  ) {}

  get running(): SubAgent[] {
    return [...this.all.values()].filter(({ id, state }) => state === 'running' && this.announced.has(id));
  }

  withId(id = ''): SubAgent | undefined {
    return this.all.get(id);
  }

  hasSession(id: string): boolean {
    return this.announced.has(id);
  }

  async allEnded(): Promise<void> {
    while (this.running.length > 0) await this.change.promise;
  }

  /** For those that no longer count as running, whatever their agent said last. */
  forgetRunning(): void {
    for (const known of this.all.values())
      if (known.state === 'running') this.keep({ ...known, state: 'unknown', canStop: false });
  }

  /** Takes in what an update says of sub-agents, and gives the one that it comes from. */
  read(sessionId: string, update: SessionUpdate): SubAgent | undefined {
    if (update.sessionUpdate === 'subagent_update') this.announce(sessionId, update);
    if (update.sessionUpdate === 'session_message') {
      const recipient = this.all.get(update.recipientSessionId ?? '');
      const task = update.content?.map(textOfBlock).join('\n');
      const isTask = (update.senderSessionId ?? sessionId) === (recipient?.parentId ?? this.rootId);
      // What it is told while it works is no new task.
      if (
        recipient &&
        task &&
        isTask &&
        (this.done.delete(recipient.id) || !recipient.task || recipient.state !== 'running')
      )
        this.patch(recipient.id, { task });
    }
    const ended = this.quirks?.endedSubAgent?.(update);
    if (ended && this.all.has(ended)) this.patch(ended, { state: 'completed' });
    return this.authorOf(sessionId, update);
  }

  /** Ids of calls are unique only within a session. */
  callIn(sessionId: string, update: ToolCallUpdate): CallUpdate {
    const toolCallId = sessionId === this.rootId ? update.toolCallId : `${sessionId}/${update.toolCallId}`;
    return { ...update, toolCallId, subAgent: this.authorOf(sessionId, update) };
  }

  private authorOf(sessionId: string, update: object): SubAgent | undefined {
    const marked = this.quirks?.markedSubAgent?.(update);
    if (marked && this.all.get(marked.id)?.state !== 'running')
      this.patch(marked.id, {
        title: marked.title,
        parentId: this.all.get(marked.parentId ?? '')?.id,
        state: 'running',
      });
    return this.all.get(marked?.id ?? sessionId);
  }

  /** A field that is left out stays, and null clears it. */
  private announce(parentId: string, { sessionId: id, title, cwd, capabilities, state }: SubagentUpdate): void {
    if (typeof id !== 'string' || id === this.rootId) return;
    this.announced.add(id);
    if (state && stateOf(state).state !== 'running') this.done.add(id);
    this.patch(id, {
      ...(!this.all.has(id) && { parentId: this.all.get(parentId)?.id }),
      ...(title !== undefined && { title: asText(title) }),
      ...(cwd !== undefined && { cwd: asText(cwd) }),
      ...(capabilities !== undefined && { canStop: !!capabilities?.cancel }),
      ...(state !== undefined && stateOf(state)),
    });
  }

  private patch(id: string, change: Partial<SubAgent>): void {
    const known = this.all.get(id);
    // Codex says that a new one runs only a moment later, when the prompt may have ended.
    const next = this.namedApart({ id, state: 'running', canStop: false, ...known, ...change });
    if (isDeepStrictEqual(known, next)) return;
    this.keep(next);
    if (known?.state === 'running' || next.state === 'running') this.onChange(next);
  }

  /** Codex's go by the start of their tasks, which is often the same. */
  private namedApart(subAgent: SubAgent): SubAgent {
    const name = subAgentName(subAgent);
    const others = [...this.all.values()].filter(({ id }) => id !== subAgent.id);
    const isTaken = name && others.some(other => other.state === 'running' && subAgentName(other) === name);
    return isTaken
      ? { ...subAgent, title: `(${[...this.all.keys(), subAgent.id].indexOf(subAgent.id) + 1}) ${name}` }
      : subAgent;
  }

  private keep(subAgent: SubAgent): void {
    this.all.set(subAgent.id, subAgent);
    this.change.resolve();
    this.change = deferred();
  }
}
