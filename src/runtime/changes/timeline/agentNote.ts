import { nameSome } from '../../text';
import type { AgentNote } from './entries';

const FILES_IN_NOTE = 40;

const quoted = (path: string): string => JSON.stringify(path);

const WORDS = {
  undo: 'The user undid earlier changes of yours to',
  revert: 'The user reverted some or all of your changes to',
  redo: 'The user brought back your changes to',
};

/** What the agent must hear, so that it does not build on files as it last saw them. */
export function agentNote(pending: AgentNote[]): string | undefined {
  const lines = pending
    .filter(({ paths }) => paths.length > 0)
    .map(({ action, paths }) => `${WORDS[action]} ${nameSome(paths.map(quoted), FILES_IN_NOTE)}.`);
  return lines.length > 0 ? `[${lines.join(' ')} Read these files again before you rely on them.]` : undefined;
}
