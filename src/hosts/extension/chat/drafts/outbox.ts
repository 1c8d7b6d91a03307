import type { CommandResult } from '../../../../client/dotcraft/slashCommands';
import type { OpenThread } from '../../../../client/threads/openThread';
import type { ThreadLease } from '../../../../client/threads/workspaceThreads';
import { OutcomeUnknownError } from '../../../../protocol/rpcErrors';
import type { Draft } from './draft';

/** Where a draft's messages go. It is fixed beforehand, since the user may open another thread at any moment. */
export interface Destination {
  /** False when the user would rather not send yet. */
  mayGo(): Promise<boolean>;
  /** Creates the thread, if it is new. */
  open(): Promise<ThreadLease>;
  /** The message was a slash command, and has been carried out. */
  onCommandResult(result: CommandResult): void;
}

/** Call it after each `draft.take`. Messages go one by one, in order, and at the first failure all go back to the box. */
export async function sendOutgoing(draft: Draft, destination: Destination): Promise<void> {
  // The call for the first message is still at work, and will come to this one.
  if (draft.outgoing.length > 1) return;
  let lease: ThreadLease | undefined;
  try {
    if (!(await destination.mayGo())) return void draft.returnOutgoing({ mayHaveArrived: false });
    lease = await destination.open();
    for (let attempt = draft.outgoing[0]; attempt; attempt = draft.outgoing[0]) {
      const { message } = attempt;
      const result = await lease.thread.runCommand(attempt.text);
      if (result) destination.onCommandResult(result);
      const input = result?.input ? [...result.input, ...message.input.slice(1)] : message.input;
      if (!result || result.input)
        await lease.thread.send({ ...message, input, sentAsGoal: result?.sentAsGoal }, attempt);
      draft.delivered();
    }
  } catch (error) {
    draft.returnOutgoing({ mayHaveArrived: error instanceof OutcomeUnknownError });
    throw error;
  } finally {
    lease?.release();
  }
}

/** Takes a message out of the box again if the runtime turns out to have it. */
export async function settleUnconfirmed(draft: Draft, thread: OpenThread): Promise<void> {
  const { unconfirmed } = draft;
  if (unconfirmed && (await thread.hasArrived(unconfirmed.message)) && draft.unconfirmed === unconfirmed)
    draft.confirm();
}
