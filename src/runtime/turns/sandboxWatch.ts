// A turn's side of the sandbox: it asks about a host, tells of a refusal once, and takes away what was planted.
import path from 'node:path';
import { errorMessage } from '../../system/errors';
import type { Checkout } from '../checkouts/checkout';
import type { Grant, Reply, ToolCall } from '../model';
import { isApproved } from '../permissions/approvals';
import { grantKey } from '../permissions/grants';
import type { Guard } from '../sandbox/guard';
import type { OnBlocked } from '../sandbox/model';
import { refusalText } from '../sandbox/refusalText';

/** Nobody may be there, and work must not stall. */
const ANSWER_MS = 30_000;

interface Host {
  checkout: Checkout;
  /** What the thread has been told of already. */
  told: Set<string>;
  isSandboxed(): boolean;
  approve(call: ToolCall, withdrawn: AbortSignal): Promise<Reply>;
  notice(text: string, grant?: Grant): void;
}

export class SandboxWatch {
  private readonly asking = new Map<string, Promise<void>>();
  private guard?: Guard;
  /** What the turn's commands and edits have named. */
  private named = '';

  constructor(private readonly host: Host) {}

  readonly blocked: OnBlocked = (need, isWaiting) => {
    const { told } = this.host;
    const key = grantKey(need);
    if (told.has(key)) return this.asking.get(key);
    told.add(key);
    if (!isWaiting) return this.host.notice(refusalText(need), need);
    this.asking.set(key, this.ask(need));
    return this.asking.get(key);
  };

  /** Confined work is about to begin. */
  begin(): void {
    this.guard ??= this.host.checkout.sandboxes.guard(this.host.checkout.root);
  }

  tool({ kind, status, command, title, paths }: ToolCall): void {
    if (!this.guard || (status !== 'completed' && status !== 'failed')) return;
    if (kind !== 'command' && kind !== 'edit') return;
    this.named += [command ?? title, ...paths, '\n'].join(' ').replace(/\bgit +(init|clone)\b/, '.git');
    this.sweep();
  }

  /** The user may make such a place meanwhile, so it has to be one that the agent has named. */
  sweep(): void {
    const names = new Set(this.named.split(/[^\w.-]+/));
    try {
      const moved = this.host.isSandboxed() ? this.guard?.takeAway(file => names.has(path.basename(file))) : [];
      for (const text of moved ?? []) this.host.notice(text);
    } catch (error) {
      this.host.notice(`A new setting could not be taken out of the checkout: ${errorMessage(error)}`);
    }
  }

  private async ask(need: Grant): Promise<void> {
    const place = need.kind === 'port' ? `localhost:${need.value}` : need.value;
    const call: ToolCall = {
      id: `sandbox ${grantKey(need)}`,
      kind: 'other',
      title: `Connect to ${place}`,
      description: "Allowing it holds for this folder's sandbox. It is refused if nobody answers in 30 s.",
      status: 'pending',
      paths: [],
      edits: [],
      output: '',
      grant: need,
    };
    const { decision } = await this.host.approve(call, AbortSignal.timeout(ANSWER_MS));
    if (!isApproved(decision)) return this.host.notice(refusalText(need), need);
    this.host.told.delete(grantKey(need));
    this.host.checkout.sandboxes.allow(need);
  }
}
