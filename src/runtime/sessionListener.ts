import type { ActiveTurn } from './activeTurn';
import type { SessionListener } from './agent';

/** Gives what a thread's agent reports to the turn that is running. */
export function listenerFor(runner: { readonly active: ActiveTurn | undefined }): SessionListener {
  return {
    session: (session, contextLost) => runner.active?.session(session, contextLost),
    text: (type, text, messageId) => runner.active?.text(type, text, messageId),
    tool: call => runner.active?.tool(call),
    plan: entries => runner.active?.plan(entries),
    approve: (call, withdrawn) => runner.active?.approve(call, withdrawn) ?? Promise.resolve('cancel'),
  };
}
