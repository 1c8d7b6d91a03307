import { deferred } from '../../system/async';
import { errorMessage } from '../../system/errors';
import type { ModeEffect } from '../agents/agent';
import { agentGrantIn, approvalSubject } from '../permissions/approvals';
import { ruleText } from '../permissions/commandRules';
import type {
  ApprovalOption,
  ApprovalSubject,
  CommandRule,
  Decision,
  Message,
  Question,
  Reply,
  SubAgent,
  ToolCall,
} from '../model';
import type { NoticeKind, RequestItem, ThreadEvent, ThreadHeader } from '../history/model';
import type { Preferences } from '../permissions/preferences';
import { coveringRules, isOrdinaryEdit, offersFor } from '../permissions/standing';
import { subAgentName } from '../text';
import type { TurnItems } from './turnItems';

interface Host {
  workspace: string;
  preferences: Preferences;
  /** What the turn's starter has granted, and can answer. The rest is refused without asking. */
  abilities: Pick<Message, 'canApprove' | 'canAnswer' | 'grants'>;
  header(): ThreadHeader;
  change(change: Partial<ThreadHeader>): void;
  emit(event: ThreadEvent): void;
  notice(kind: NoticeKind, text: string): void;
  activityChanged(): void;
  decided(call: ToolCall, decision: Decision): void;
}

export interface PendingRequest {
  item: RequestItem;
  /** Undefined for a question. */
  call?: ToolCall;
  subAgentId?: string;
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

  private get rules(): CommandRule[] {
    return [...(this.host.abilities.grants?.commands ?? []), ...this.host.preferences.rules];
  }

  get(requestId: string): PendingRequest | undefined {
    return this.waiting.get(requestId);
  }

  approve(call: ToolCall, withdrawn: AbortSignal, options?: ApprovalOption[]): Promise<Reply> {
    const { workspace, abilities } = this.host;
    const asked = approvalSubject(`approval_${++this.count}`, call, workspace);
    const subject = { ...asked, options, offers: offersFor(call, this.rules, workspace) };
    const { requestId, callId } = subject;
    const item = this.items.add({ type: 'approvalRequest', subject });
    const standing = this.standingReply({ item, call }) ?? (abilities.canApprove ? undefined : { decision: 'decline' });
    return this.open(
      { item, call, subAgentId: call.subAgent?.id },
      requestId,
      withdrawn,
      standing,
      ({ decision, rule }) => {
        // A connection is no step of the agent's, so its answer begins no row.
        const about = { requestId, callId: call.grant ? '' : callId };
        const response = this.items.start({ type: 'approvalResponse', ...about, decision, rule });
        this.host.emit({ type: 'approvalResolved', item: response });
        this.items.complete(response);
        this.host.decided(call, decision);
      },
    );
  }

  ask(questions: Question[], withdrawn: AbortSignal, asker?: SubAgent): Promise<Reply> {
    const requestId = `question_${++this.count}`;
    const subAgent = asker && { id: asker.id, name: subAgentName(asker) };
    const item = this.items.add({ type: 'userInputRequest', requestId, questions, subAgent });
    const standing: Reply | undefined = this.host.abilities.canAnswer ? undefined : { decision: 'decline' };
    return this.open({ item, subAgentId: asker?.id }, requestId, withdrawn, standing, reply => {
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
    try {
      if (body.type === 'approvalRequest') this.remember(body.subject, reply);
    } catch (error) {
      this.host.notice('notRemembered', `That was allowed once, and not remembered. ${errorMessage(error)}`);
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

  cancelThoseOf(subAgentId: string): void {
    for (const request of this.all) if (request.subAgentId === subAgentId) request.settle({ decision: 'cancel' });
  }

  private standingReply({ item: { body }, call }: Omit<PendingRequest, 'settle'>): Reply | undefined {
    if (!call || body.type !== 'approvalRequest') return undefined;
    const { workspace, abilities } = this.host;
    const { config, allowedScopes, allowsEdits, session } = this.host.header();
    if (config.approvalPolicy === 'deny') return { decision: 'decline' };
    if (call.grant) return this.host.preferences.isGranted(call.grant) ? { decision: 'accept' } : undefined;
    // A choice between ways to go on is not a permission, and Plan promises that nothing changes unasked.
    const ways = body.subject.options?.filter(({ kind }) => kind === 'allow_once').length ?? 1;
    if (call.kind === 'plan' || ways > 1) return undefined;
    // The session says where the agent really runs, which lags behind the user's choice.
    const staysInside = config.sandbox && session?.isSandboxed && !call.leavesSandbox;
    if (staysInside && config.mode !== 'plan') return { decision: 'accept' };
    if (ways === 0) return undefined;
    if (allowedScopes.includes(body.subject.scopeKey)) return { decision: 'acceptForSession' };
    if (config.mode === 'plan') return undefined;
    const coversEdits = allowsEdits || abilities.grants?.edits || this.allowed === 'edits';
    if (this.allowed === 'everything' || (coversEdits && isOrdinaryEdit(call, workspace)))
      return { decision: 'accept' };
    const rules = coveringRules(call, this.rules, workspace);
    return rules && { decision: 'accept', rule: rules.map(ruleText).join(', ') };
  }

  private remember(subject: ApprovalSubject, reply: Reply): void {
    const { scopeKey, operation, target, offers, grant } = subject;
    if (grant) return;
    const { allowedScopes, scopeTexts } = this.host.header();
    const own = reply.decision === 'acceptForSession' ? { key: scopeKey, text: `${operation} ${target}` } : undefined;
    const scope = own ?? agentGrantIn(subject, reply);
    if (scope && !allowedScopes.includes(scope.key))
      this.host.change({
        allowedScopes: [...allowedScopes, scope.key],
        scopeTexts: { ...scopeTexts, [scope.key]: scope.text.trim().slice(0, 500) },
      });
    const remember = reply.decision === 'accept' ? reply.remember : undefined;
    if (remember === 'threadEdits' && offers?.threadEdits) this.host.change({ allowsEdits: true });
    if (remember === 'commandRules' && offers?.commandRules) this.host.preferences.addRules(offers.commandRules);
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
