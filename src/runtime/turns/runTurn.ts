// A turn's stages, in order.
import type { AgentSession } from '../agents/agent';
import type { Checkout } from '../checkouts/checkout';
import type { Input, Turn } from '../model';
import type { ActiveTurn, Unsent } from './activeTurn';

interface TurnContext {
  threadId: string;
  checkout: Checkout;
  session: AgentSession;
}

/** An agent would take a note for its command's argument. */
const takesNote = ([first]: Input[]): boolean => !!first && !(first.type === 'text' && first.text.startsWith('/'));

/** Without `message`, the turn is one that the agent has begun by itself. */
export async function runTurn(
  active: ActiveTurn,
  message: Unsent | undefined,
  { threadId, checkout, session }: TurnContext,
): Promise<Turn> {
  await checkout.ready(active.stopped);

  // The first snapshot.
  const tracker = await checkout.changes();
  const { activity, stopped: stop, turn } = active;
  const endRecording = await tracker.begin({ threadId, turnId: turn.id, activity, stop, isUnprompted: !message });

  const { note, ignoredFiles } = tracker.briefing(threadId);
  const notes: Input[] = note && message && takesNote(message.input) ? [{ type: 'text', text: `\n\n${note}` }] : [];
  active.privateFiles = ignoredFiles;
  try {
    // The prompt, and those that steering adds.
    const ended = await active.run(session, message && { ...message, input: [...message.input, ...notes] });
    if (notes.length > 0 && ended.status === 'completed') await tracker.noteHeard(threadId);
    return ended;
  } finally {
    // The last snapshot.
    await endRecording();
  }
}
