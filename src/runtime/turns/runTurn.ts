// A turn's stages, in order.
import type { AgentSession } from '../agents/agent';
import type { Checkout } from '../checkouts/checkout';
import type { CheckContext, CheckReason } from './checkStage';
import type { Input } from '../model';
import type { Turn } from '../history/model';
import type { ActiveTurn, Unsent } from './activeTurn';

interface TurnContext extends Pick<CheckContext, 'checks' | 'earlier' | 'save' | 'log'> {
  threadId: string;
  checkout: Checkout;
  session: AgentSession;
}

/** What begins a turn: a message, the agent by itself, or the user's wish for the check alone. */
export type Start = { kind: 'message'; message: Unsent } | { kind: 'agent' } | { kind: 'check'; reason: CheckReason };

/** An agent would take a note for its command's argument. */
const takesNote = ([first]: Input[]): boolean => !!first && !(first.type === 'text' && first.text.startsWith('/'));

export async function runTurn(active: ActiveTurn, start: Start, context: TurnContext): Promise<Turn> {
  const { threadId, checkout, session, checks } = context;
  await checkout.ready(active.stopped);

  // The first snapshot.
  const tracker = await checkout.changes();
  const { activity, stopped: stop, turn } = active;
  const isUnprompted = start.kind === 'agent';
  const recording = await tracker.begin({ threadId, turnId: turn.id, activity, stop, isUnprompted });

  const message = start.kind === 'message' ? start.message : undefined;
  const { note, ignoredFiles } = tracker.briefing(threadId);
  const notes: Input[] = note && message && takesNote(message.input) ? [{ type: 'text', text: `\n\n${note}` }] : [];
  active.privateFiles = ignoredFiles;
  try {
    // The prompt, and those that steering adds.
    if (isUnprompted) await active.follow(session);
    await active.converse(session, message && { ...message, input: [...message.input, ...notes] });

    // The check, and another prompt for as long as it or the user has more to say.
    const { command } = checks.settings;
    const reason = start.kind === 'check' ? start.reason : 'afterTurn';
    const check = command
      ? new (await import('./checkStage')).CheckStage(command, reason, { ...context, active, tracker, recording })
      : undefined;
    while (active.takesInput) {
      if (check) await active.betweenPrompts(signal => check.run(signal));
      if (!active.hasUnsent) break;
      await active.converse(session);
    }

    const ended = { ...active.end(), check: check?.result };
    if (notes.length > 0 && ended.status === 'completed') await tracker.noteHeard(threadId);
    return ended;
  } finally {
    // The last snapshot.
    await recording.end();
  }
}
