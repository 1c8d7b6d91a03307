import { deferred } from '../../system/async';
import type { ModeEffect, ToolCall } from '../agents/agent';
import { approvalSubject } from '../permissions/approvals';
import type { ApprovalOption, Decision, Question, Reply, RequestItem, ThreadEvent, ThreadHeader } from '../model';
import type { Preferences } from '../permissions/preferences';
import { isOrdinaryEdit, offersFor, prefixCovers } from '../permissions/standing';
import type { TurnItems } from './turnItems';

interface Host {
  workspace: string;
  preferences: Preferences;
  /** What the turn's starter can answer. The rest is refused without asking. */
  abilities: { canApprove: boolean; canAnswer?: boolean };
  header(): ThreadHeader;
  change(change: Partial<ThreadHeader>): void;
  emit(event: ThreadEvent): void;
  activityChanged(): void;
  decided(call: ToolCall, decision: Decision): void;
}

export interface PendingRequest {
  item: RequestItem;
  /** Undefined for a question. */
  call?: ToolCall;
  settle: (reply: Reply) => void;
}

/** What an agent has asked in a turn, and waits for. The first answer decides. */
export class PendingRequests {
  private readonly waiting = new Map<string, PendingRequest>();
  private count = 0;
  /** What a mode that the user chose during this turn allows, for agents that go on asking. */
  private allowed?: ModeEffect['allows'];

  constructor(
    private readonly items: TurnItems,
    private readonly host: Host,
  ) {}

  get all(): PendingRequest[] {
    return [...this.waiting.values()];
  }

  get(requestId: string): PendingRequest | undefined {
    return this.waiting.get(requestId);
  }

  approve(call: ToolCall, withdrawn: AbortSignal, options?: ApprovalOption[]): Promise<Reply> {
    const { workspace, abilities } = this.host;
    const about = approvalSubject(`approval_${++this.count}`, call, workspace);
    const subject = { ...about, options, offers: offersFor(call, workspace) };
    const { requestId, callId } = subject;
    const item = this.items.add({ type: 'approvalRequest', subject });
    const standing = this.standingReply({ item, call }) ?? (abilities.canApprove ? undefined : { decision: 'decline' });
    return this.open({ item, call }, requestId, withdrawn, standing, ({ decision }) => {
      const response = this.items.start({ type: 'approvalResponse', requestId, callId, decision });
      this.host.emit({ type: 'approvalResolved', item: response });
      this.items.complete(response);
      this.host.decided(call, decision);
    });
  }

  ask(questions: Question[], withdrawn: AbortSignal): Promise<Reply> {
    const requestId = `question_${++this.count}`;
    const item = this.items.add({ type: 'userInputRequest', requestId, questions });
    const standing: Reply | undefined = this.host.abilities.canAnswer ? undefined : { decision: 'decline' };
    return this.open({ item }, requestId, withdrawn, standing, reply => {
      const given = questions.flatMap(({ id, isSecret }) => {
        const answer = reply.answers?.[id];
        return answer ? [[id, isSecret ? ['***'] : answer] as const] : [];
      });
      const response = this.items.start({ type: 'userInputResponse', requestId, answers: Object.fromEntries(given) });
      this.host.emit({ type: 'questionResolved', item: response });
      this.items.complete(response);
    });
  }

  /** A user's answer, with what it asks to be remembered. */
  answer({ item: { body }, settle }: PendingRequest, reply: Reply): void {
    if (body.type === 'approvalRequest') {
      const { scopeKey, operation, target, offers } = body.subject;
      const { allowedScopes, scopeTexts } = this.host.header();
      if (reply.decision === 'acceptForSession' && !allowedScopes.includes(scopeKey))
        this.host.change({
          allowedScopes: [...allowedScopes, scopeKey],
          scopeTexts: { ...scopeTexts, [scopeKey]: `${operation} ${target}`.trim().slice(0, 500) },
        });
      const remember = reply.decision === 'accept' ? reply.remember : undefined;
      if (remember === 'threadEdits' && offers?.threadEdits) this.host.change({ allowsEdits: true });
      if (remember === 'commandPrefix' && offers?.commandPrefix)
        this.host.preferences.addCommandPrefix(offers.commandPrefix);
    }
    settle(reply);
    this.review();
  }

  allow(allowed: ModeEffect['allows']): void {
    this.allowed = allowed;
    this.review();
  }

  /** Settles what a permission, a mode or a policy has come to cover. */
  review(): void {
    for (const request of this.all) {
      const reply = this.standingReply(request);
      if (reply) request.settle(reply);
    }
  }

  cancelAll(): void {
    for (const request of this.all) request.settle({ decision: 'cancel' });
  }

  private standingReply({ item: { body }, call }: Omit<PendingRequest, 'settle'>): Reply | undefined {
    if (!call || body.type !== 'approvalRequest') return undefined;
    const { workspace, preferences } = this.host;
    const { config, allowedScopes, allowsEdits } = this.host.header();
    if (config.approvalPolicy === 'deny') return { decision: 'decline' };
    // A choice between ways to go on is not a permission, and Plan promises that nothing changes unasked.
    const ways = body.subject.options?.filter(({ kind }) => kind === 'allow_once').length ?? 1;
    if (call.kind === 'plan' || ways !== 1) return undefined;
    if (allowedScopes.includes(body.subject.scopeKey)) return { decision: 'acceptForSession' };
    if (config.mode === 'plan') return undefined;
    const isCovered =
      this.allowed === 'everything' ||
      ((allowsEdits || this.allowed === 'edits') && isOrdinaryEdit(call, workspace)) ||
      (call.words && prefixCovers(preferences.read().commandPrefixes, call, workspace));
    return isCovered ? { decision: 'accept' } : undefined;
  }

  private open(
    request: Omit<PendingRequest, 'settle'>,
    requestId: string,
    withdrawn: AbortSignal,
    standing: Reply | undefined,
    record: (reply: Reply) => void,
  ): Promise<Reply> {
    const answer = deferred<Reply>();
    const settle = (reply: Reply): void => {
      if (!this.waiting.delete(requestId)) return;
      record(reply);
      this.host.activityChanged();
      answer.resolve(reply);
    };
    this.waiting.set(requestId, { ...request, settle });
    if (withdrawn.aborted) settle({ decision: 'cancel' });
    else if (standing) settle(standing);
    else {
      withdrawn.addEventListener('abort', () => settle({ decision: 'cancel' }));
      const { item } = request;
      const { name } = this.host.header();
      this.host.activityChanged();
      this.host.emit({ type: request.call ? 'approvalRequested' : 'questionAsked', item, name });
    }
    return answer.promise;
  }
}
