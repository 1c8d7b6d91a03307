import type { ActiveTurn } from './activeTurn';
import type { SessionListener } from '../agents/agent';
import type { Reply } from '../model';
import type { ThreadHeader } from '../history/model';

interface ReportTarget {
  /** Gives a report to the running turn, or to one that it begins. `turn` is undefined if none can begin. */
  inTurn(report: (turn: ActiveTurn | undefined) => void): void;
  active(): ActiveTurn | undefined;
  header(): ThreadHeader;
  /** Stores a change that the thread can go on without. */
  note(change: Partial<ThreadHeader>): void;
  titled(title: string): void;
  stateChanged(): void;
}

/** Sorts what a thread's agent reports into what belongs to a turn and what belongs to the thread. */
export function listenerFor(thread: ReportTarget): SessionListener {
  const request = (open: (turn: ActiveTurn) => Promise<Reply>): Promise<Reply> =>
    new Promise(resolve => thread.inTurn(turn => resolve(turn ? open(turn) : { decision: 'cancel' })));
  return {
    text: words => thread.inTurn(turn => turn?.text(words)),
    tool: call => thread.inTurn(turn => turn?.tool(call)),
    subAgent: subAgent => thread.inTurn(turn => turn?.subAgent(subAgent)),
    plan: entries => thread.inTurn(turn => turn?.plan(entries)),
    approve: (call, withdrawn, options) => request(turn => turn.approve(call, withdrawn, options)),
    ask: (questions, withdrawn, subAgent) => request(turn => turn.ask(questions, withdrawn, subAgent)),
    write: (file, work) =>
      new Promise(resolve => thread.inTurn(turn => resolve(turn ? turn.monitor.write(file, work) : work()))),
    session: (session, handover) => thread.active()?.session(session, handover),
    notice: (text, kind) => thread.active()?.notice(kind ?? 'agentNotice', text),
    blocked: (need, isWaiting) =>
      thread.active()?.ended === false ? thread.active()?.sandbox.blocked(need, isWaiting) : undefined,
    retrying: text => thread.active()?.retrying(text),
    modeChanged(mode) {
      const { config } = thread.header();
      if ((config.mode ?? 'agent') === mode) return;
      thread.active()?.requests.allow(undefined);
      thread.note({ config: { ...config, mode } });
    },
    contextUsed: contextUsage => thread.note({ contextUsage }),
    titled: title => thread.titled(title),
    stateChanged: () => thread.stateChanged(),
  };
}
