// A turn's stages, in order.
import type { AgentSession } from '../agents/agent';
import type { Checkout } from '../checkouts/checkout';
import type { Checks } from '../checks/checks';
import type { CheckResult } from '../checks/model';
import type { Refusal } from '../errors';
import type { Input } from '../model';
import type { Turn } from '../history/model';
import type { ActiveTurn, Unsent } from './activeTurn';
import type { CheckContext, TurnCheck } from './turnCheck';

interface TurnContext extends Pick<CheckContext, 'earlier' | 'save' | 'log'> {
  threadId: string;
  checkout: Checkout;
  checks: Checks;
  session: AgentSession;
}

/** What begins a turn: a message, which may be about a check that has just failed, or the agent by itself. */
export type Start =
  | { kind: 'message'; message: Unsent; failedCheck?: CheckResult }
  | { kind: 'agent' }
  | { kind: 'refused'; reason: Refusal };

/** An agent would take a note for its command's argument. */
const takesNote = ([first]: Input[]): boolean => !!first && !(first.type === 'text' && first.text.startsWith('/'));

export async function runTurn(active: ActiveTurn, start: Start, context: TurnContext): Promise<Turn> {
  const { threadId, checkout, session, checks } = context;
  if (start.kind === 'refused') throw start.reason;
  await checkout.ready(threadId, active.stopped);

  // The first snapshot.
  const tracker = await checkout.changes();
  const { monitor, stopped: stop, turn } = active;
  const isUnprompted = start.kind === 'agent';
  const recording = await tracker.begin({ threadId, turnId: turn.id, monitor, stop, isUnprompted });

  const { message, failedCheck } = start.kind === 'message' ? start : {};
  const { note, ignoredFiles } = tracker.briefing(threadId);
  const notes: Input[] = note && message && takesNote(message.input) ? [{ type: 'text', text: `\n\n${note}` }] : [];
  active.privateFiles = ignoredFiles;
  try {
    // The prompt, and those that steering adds.
    if (isUnprompted) await active.follow(session);
    await active.converse(session, message && { ...message, input: [...message.input, ...notes] });

    // The check, and another prompt for as long as it or the user has more to say.
    const { command } = checks.settings;
    let check: TurnCheck | undefined;
    if (command) {
      const [{ TurnCheck }, checker] = await Promise.all([import('./turnCheck'), checks.in(checkout)]);
      check = new TurnCheck(command, { ...context, active, checker, root: checkout.root, recording }, failedCheck);
    }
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
