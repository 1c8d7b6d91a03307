import type { AgentNote } from './entries';

const MAX_NAMED = 40;

const WORDS = {
  undo: 'The user undid earlier changes of yours to',
  revert: 'The user reverted some or all of your changes to',
  redo: 'The user brought back your changes to',
};

/** What the agent must hear, so that it does not build on files as it last saw them. */
export function agentNote(pending: AgentNote[]): string | undefined {
  const lines = pending
    .filter(({ paths }) => paths.length > 0)
    .map(({ action, paths }) => {
      const more = paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more files` : '';
      const names = paths.slice(0, MAX_NAMED).map(path => JSON.stringify(path));
      return `${WORDS[action]} ${names.join(', ')}${more}.`;
    });
  return lines.length > 0 ? `[${lines.join(' ')} Read these files again before you rely on them.]` : undefined;
}
