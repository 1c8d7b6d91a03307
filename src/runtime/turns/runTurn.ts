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
  const recording = await (await checkout.changes()).begin(threadId, active.turn.id, active.stopped);
  active.onEdit = file => recording.noteEdited(file);

  const note = message && takesNote(message.input) ? recording.note : undefined;
  const notes: Input[] = note ? [{ type: 'text', text: `\n\n${note}` }] : [];
  let ended: Turn | undefined;
  try {
    // The prompt, and those that steering adds.
    ended = await active.run(session, message && { ...message, input: [...message.input, ...notes] });
    return ended;
  } finally {
    // The last snapshot.
    await recording.end(!!note && ended?.status === 'completed');
  }
}
