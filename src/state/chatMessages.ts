import type { PendingRequest, ThreadFact } from '../protocol/threadFacts';
import type { Answers, ApprovalDecision } from '../protocol/threads';
import type { Transcript } from './transcript';

// What the extension and the chat page say to each other. None of it holds a token or an endpoint.

/** The commands that the page may ask for. */
export const chatCommands = [
  'setUp',
  'start',
  'restart',
  'showLog',
  'trust',
  'chooseAgent',
  'openAgentsFile',
  'openThread',
  'unarchiveThread',
  'showApproval',
] as const;
export type ChatCommand = (typeof chatCommands)[number];

export type Picker = 'agent' | 'model' | 'mode' | 'folder';

export interface Banner {
  tone: 'info' | 'warning' | 'error';
  text: string;
  actions: { title: string; command: ChatCommand }[];
}

export interface ChatView {
  connected: boolean;
  canSend: boolean;
  sending: boolean;
  loading: boolean;
  banners: Banner[];
  pickers: { picker: Picker; label: string }[];
  attachments: { id: string; icon: string; label: string; preview: string }[];
  prompts: { key: string; prompt: PendingRequest; hasDiff: boolean }[];
  /** Whether the error rows may offer our agent commands. */
  hasAgents: boolean;
}

export type ToPage =
  | { type: 'strings'; strings: Record<string, string> }
  | { type: 'view'; view: ChatView }
  | { type: 'transcript'; transcript?: Transcript }
  | { type: 'facts'; facts: ThreadFact[] }
  | { type: 'draft'; text: string }
  /** This text has been delivered, and leaves the composer. Whatever was typed since stays. */
  | { type: 'sent'; text: string }
  /** A `send` has been dealt with, one way or the other. */
  | { type: 'sendSettled' }
  /** Takes back the `@` that opened the file picker. */
  | { type: 'mentioned' }
  | { type: 'focus' };

export type FromPage =
  | { type: 'ready' | 'stop' | 'loadOlder' | 'startQueue' }
  | { type: 'draft' | 'send' | 'copy' | 'openText'; text: string }
  | { type: 'pickFile'; mention: boolean }
  | { type: 'decide'; key: string; decision: ApprovalDecision }
  | { type: 'answer'; key: string; answers: Answers }
  | { type: 'pick'; picker: Picker }
  | { type: 'command'; command: ChatCommand }
  | { type: 'pasteImage'; name: string; url: string }
  | { type: 'removeAttachment' | 'removeQueued'; id: string }
  | { type: 'openFile'; path: string }
  | { type: 'showProposal'; key: string; path: string }
  | { type: 'showEdits'; turnId: string; path: string };

export const withoutSent = (draft: string, sent: string): string =>
  draft.startsWith(sent) ? draft.slice(sent.length) : draft;
