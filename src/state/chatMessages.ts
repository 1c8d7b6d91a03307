import type { ChangeSet, ThreadChanges } from '../protocol/changes';
import type { SandboxGrant } from '../protocol/sandbox';
import type { PendingRequest, ThreadFact } from '../protocol/threadFacts';
import type { Answers, ApprovalReply, InputPart } from '../protocol/threads';
import type { Transcript } from './transcript';

// What the extension and the chat page say to each other. None of it holds a token or an endpoint.

/** The commands that the page may ask for. Each is given the page's thread. */
export const chatCommands = [
  'setUp',
  'start',
  'restart',
  'showLog',
  'trust',
  'chooseAgent',
  'openAgentsFile',
  'unarchiveThread',
  'showApproval',
  'newThread',
  'openInEditor',
  'searchThreads',
  'importConversation',
  'continueInTerminal',
  'returnFromTerminal',
  'reviewChanges',
  'revertFile',
  'undoTurn',
  'undoToHere',
  'redo',
  'stageChanges',
  'includeChanges',
  'excludeChanges',
  'setCheck',
  'runCheck',
  'fixCheck',
  'sendComments',
  'discardComments',
  'askForReview',
  'sendFindings',
  'worktreeActions',
  'reviewWorktree',
  'mergeWorktree',
  'undoApply',
  'commitChanges',
  'landWorktree',
  'landAnyway',
  'updateWorktree',
  'includeFiles',
  'setSetupCommand',
  'publishWorktree',
  'resolveConflicts',
  'openMergeEditor',
  'abortUpdate',
  'openWorktree',
  'openWorktreeTerminal',
  'discardWorktree',
  'retrySetup',
  'skipSetup',
  'fixSetup',
  'connectRemote',
] as const;
export type ChatCommand = (typeof chatCommands)[number];

export interface Banner {
  tone: 'info' | 'warning' | 'error';
  text: string;
  /** A command's output. */
  output?: string;
  /** None of its actions is urged. */
  isQuiet?: boolean;
  actions: { title: string; message: FromPage }[];
}

export interface Picker {
  id: 'folder' | 'worktree' | 'agent' | 'model' | 'mode' | 'settings' | 'permissions';
  title: string;
  label: string;
  icon?: string;
  /** Shown on hover. */
  note?: string;
}

export interface Entry {
  id: string;
  name: string;
  detail?: string;
}

/** What the editor newly reports in the files of the latest turn that changed any. */
export interface NewProblems {
  /** Shorter than `errorCount` when there are very many. */
  errors: { path: string; line: number; message: string; rule: string }[];
  errorCount: number;
  /** Those that may be older than the turn. */
  unsureCount: number;
  /** Some of the files are not open, and so have probably not been looked at. */
  canLookFurther: boolean;
}

export interface ChatView {
  /** Where the page is, for it to come back to after a reload. */
  place: ChatAddress;
  /** The thread's name, where no tab shows it. */
  title?: string;
  /** The branch of the thread's worktree. */
  branch?: string;
  /** The folder in which the thread works. */
  checkout: string;
  connected: boolean;
  canSend: boolean;
  loading: boolean;
  /** The runtime is the bundled one, which has agents to choose from, undo, commits and scheduled messages. */
  isBundled: boolean;
  can: { fork: boolean; listCommands: boolean; continueInTerminal: boolean; compact: boolean; stopCompacting: boolean };
  banners: Banner[];
  /** `fileCount` is of its work, whoever wrote that. */
  worktree?: { fileCount?: number; nextStep?: Banner };
  /** Names another thread that waits for the user. */
  waitingElsewhere?: string;
  /** Other threads that have ended unseen. The id is that of the one to open. */
  endedElsewhere?: { id: string; text: string; hasFailed: boolean };
  /** The folder's check. */
  checkCommand?: string;
  problems?: NewProblems;
  pickers: Picker[];
  attachments: { id: string; icon: string; label: string; preview: string }[];
  /** The active editor's file, while it is not attached. */
  activeFile?: string;
  /** Messages that have left the box and not yet reached the runtime. */
  outgoing: { id: string; text: string }[];
  requests: { key: string; request: PendingRequest }[];
  /** The sandbox works here, and the thread is not in it. */
  offersSandbox?: boolean;
  /** For a new thread. */
  recentThreads: Entry[];
  /** For a new thread: the latest of the agents' own conversations, and whether there may be others. */
  importable?: { conversations: (Entry & { providerId: string })[]; hasMore: boolean };
  /** While there is no agent. */
  installable: Entry[];
  /** The installed agents other than the thread's. */
  otherAgents: Entry[];
  signIn?: { agent: string; methods: Entry[] };
  /** An install or a sign-in that is under way. */
  settingUp?: string;
}

export interface ChatAddress {
  root?: string;
  threadId?: string;
  tabId?: string;
}

export interface RecordedChanges extends ThreadChanges {
  /** The sum of the turns that are not undone. */
  total?: ChangeSet;
}

export interface Completion {
  /** Takes the place of what was typed. */
  text: string;
  icon: string;
  label: string;
  detail?: string;
}

export type ToPage =
  | { type: 'strings'; strings: Record<string, string> }
  | { type: 'view'; view: ChatView }
  | { type: 'transcript'; transcript?: Transcript }
  | { type: 'facts'; facts: ThreadFact[] }
  | { type: 'changes'; changes?: RecordedChanges }
  /** Another draft is in the box. */
  | { type: 'draft'; text: string }
  /** This text goes back into the box, ahead of whatever was typed since. */
  | { type: 'returned'; text: string }
  /** Text that had gone back has arrived after all, and leaves the box again. */
  | { type: 'arrived'; text: string }
  /** Without `takesEnter` none is selected at first, since what was typed may be meant as it stands. */
  | { type: 'completions'; typed: string; completions: Completion[]; takesEnter: boolean }
  /** A key has answered the card that is on show. */
  | { type: 'decideShown'; decision: 'accept' | 'decline' }
  | { type: 'revealRow'; key: string }
  | { type: 'focus' };

export type GoalAction = 'pause' | 'resume' | 'clear';

export type FromPage =
  /** `memory` is what this page had in this very window before a reload. */
  | { type: 'ready'; memory?: ChatAddress & { text: string } }
  | { type: 'focused' | 'stop' | 'loadOlder' | 'reload' | 'compact' }
  | { type: 'goal'; action: GoalAction }
  | { type: 'startQueue' | 'acceptPlan' | 'pickFile' | 'attachActiveFile' }
  | { type: 'draft' | 'copy' | 'openText' | 'insertInTerminal'; text: string }
  /** `now` steers a running turn, where the message would otherwise be queued. */
  | { type: 'send'; text: string; now: boolean }
  /** Without `at`, the user is asked when. */
  | { type: 'continueLater'; at?: string }
  | { type: 'sendProblems' | 'lookForProblems' }
  | { type: 'answerCheck'; command: string; isAccepted: boolean }
  | { type: 'retry'; providerId?: string }
  | { type: 'useSandbox'; isOn: boolean }
  | { type: 'allowInSandbox'; grant: SandboxGrant }
  | { type: 'stopServer'; port: number }
  | { type: 'stopSubAgent'; turnId: string; id: string }
  /** `typed` begins with `@` or `/`. */
  | { type: 'complete'; typed: string }
  | { type: 'answer'; key: string; reply: ApprovalReply | { answers: Answers } }
  /** What stands in a card's box for a denial's reason. */
  | { type: 'reason'; key: string; text: string }
  | { type: 'pick'; picker: Picker['id'] }
  | { type: 'command'; command: ChatCommand; turnId?: string; file?: string; meanwhile?: boolean }
  | { type: 'attachImage'; name: string; url: string }
  | { type: 'attachText'; name: string; text: string; size: number }
  | { type: 'attachUris'; uris: string[] }
  | { type: 'removeAttachment' | 'removeQueued' | 'editQueued' | 'sendQueuedNow'; id: string }
  | { type: 'openThread' | 'installAgent' | 'trustFolder' | 'signIn'; id: string }
  | { type: 'declineTrust' }
  | { type: 'import'; providerId: string; sessionId: string }
  | { type: 'openFile'; path: string }
  | { type: 'showProposal'; key: string; path: string }
  | { type: 'fork'; turnId: string }
  | { type: 'editAndResend'; turnId: string; input: InputPart[] };

export const commandButton = (title: string, command: ChatCommand): Banner['actions'][number] => ({
  title,
  message: { type: 'command', command },
});

export const withReturned = (draft: string, returned: string): string => [returned, draft].filter(Boolean).join('\n\n');

export const withoutArrived = (draft: string, arrived: string): string =>
  draft.startsWith(arrived) ? draft.slice(arrived.length).replace(/^\n\n/, '') : draft;
