import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import * as z from 'zod/mini';
import type { InputPart, ThreadConfig } from '../../../../protocol/threads';
import { withoutArrived, withReturned } from '../../../../state/chatMessages';
import { mentions } from '../../../../state/mentions';
import { shorten } from '../../../../state/toastRules';

const LABEL_LENGTH = 60;

const part = z.custom<InputPart>(value => typeof (value as Partial<InputPart> | null)?.type === 'string');
const attachments = z.array(z.object({ id: z.string(), icon: z.string(), label: z.string(), part }));
const message = z.object({ id: z.string(), input: z.array(part), afterTurnId: z.optional(z.string()) });
/** A message that has left the box, with all that it takes to put it back. */
const attempt = z.object({ message, text: z.string(), attachments, now: z.boolean(), isResend: z.boolean() });

const word = z.optional(z.string());
/** What the user has picked for a new thread, beyond its agent and model. */
const choices = z.object({
  config: z.optional(z.custom<ThreadConfig>(value => typeof value === 'object' && value !== null)),
  worktree: z.optional(z.object({ branchName: word, baseRef: word })),
});

export const draftContent = z.object({
  text: z.string(),
  attachments,
  choices: z.optional(choices),
  /** Oldest first. The first may be on its way. */
  outgoing: z.optional(z.array(attempt)),
  /** A message that is back in the box although it may have arrived. */
  unconfirmed: z.optional(z.object({ message, text: z.string(), attachmentIds: z.array(z.string()) })),
});

export type DraftContent = z.infer<typeof draftContent>;
type Attachment = DraftContent['attachments'][number];

interface Sending {
  /** The files that the text names. */
  mentioned?: InputPart[];
  now?: boolean;
  afterTurnId?: string;
}

interface Events {
  /** The user typed. */
  text: [];
  /** Anything else changed. */
  change: [];
  returned: [text: string];
  arrived: [text: string];
}

function attachmentFor(part: InputPart): Omit<Attachment, 'id'> {
  const label = part.displayPath ?? part.path ?? part.fileName ?? part.text?.split('\n', 1)[0] ?? part.type;
  const icon = part.type === 'text' ? 'selection' : part.type === 'fileRef' ? 'file' : 'file-media';
  return { icon, label: shorten(label, LABEL_LENGTH), part };
}

/** What the user has written for one thread and the runtime does not have yet. */
export class Draft extends EventEmitter<Events> implements DraftContent {
  text = '';
  attachments: Attachment[] = [];
  outgoing: z.infer<typeof attempt>[] = [];
  unconfirmed: DraftContent['unconfirmed'];
  choices: DraftContent['choices'];

  get isEmpty(): boolean {
    return !this.text && this.attachments.length === 0 && this.outgoing.length === 0;
  }

  /** Undefined takes them all back. */
  choose(change: DraftContent['choices']): void {
    this.choices = change && { ...this.choices, ...change };
    this.emit('change');
  }

  setText(text: string): void {
    this.text = text;
    this.emit('text');
  }

  attach(attachment: Omit<Attachment, 'id'>): void {
    const others = this.attachments.filter(({ part }) => JSON.stringify(part) !== JSON.stringify(attachment.part));
    this.attachments = [...others, { ...attachment, id: randomUUID() }];
    this.emit('change');
  }

  detach(id: string): void {
    this.attachments = this.attachments.filter(attachment => attachment.id !== id);
    this.emit('change');
  }

  /** Empties the box into `outgoing`. False when there is nothing to send. */
  take(text: string, { mentioned = [], now = false, afterTurnId }: Sending = {}): boolean {
    const { attachments, unconfirmed } = this;
    const attached = attachments.map(({ part }) => part);
    const input = [
      ...(text.trim() ? [{ type: 'text', text: text.trim() }] : []),
      ...mentioned.filter(({ path }) => !attached.some(part => part.path === path)),
      ...attached,
    ];
    this.text = '';
    if (input.length === 0) return false;
    const isResend = JSON.stringify(unconfirmed?.message.input) === JSON.stringify(input);
    const message = isResend && unconfirmed ? unconfirmed.message : { id: randomUUID(), input, afterTurnId };
    this.outgoing = [...this.outgoing, { message, text, attachments, now, isResend }];
    this.attachments = [];
    this.unconfirmed = undefined;
    this.emit('change');
    return true;
  }

  /** The first outgoing message has reached the runtime. */
  delivered(): void {
    this.outgoing = this.outgoing.slice(1);
    this.emit('change');
  }

  /** Puts every outgoing message back into the box, and gives their text. */
  returnOutgoing({ mayHaveArrived }: { mayHaveArrived: boolean }): string {
    const [first] = this.outgoing;
    if (!first) return '';
    const { message, text, attachments } = first;
    if (mayHaveArrived || first.isResend)
      this.unconfirmed = { message, text, attachmentIds: attachments.map(({ id }) => id) };
    const returned = this.outgoing.splice(0);
    this.attachments = [...returned.flatMap(attempt => attempt.attachments), ...this.attachments];
    const texts = returned.reduceRight((later, attempt) => withReturned(later, attempt.text), '');
    this.putBackText(texts);
    return texts;
  }

  /** Puts a message that was sent or queued back into the box, and keeps what is there. */
  putBack(input: InputPart[]): void {
    const [first, ...rest] = input;
    const text = first?.type === 'text' ? (first.text ?? '') : '';
    for (const part of first?.type === 'text' ? rest : input)
      if (part.type !== 'fileRef' || !mentions(text, part.path ?? '')) this.attach(attachmentFor(part));
    this.putBackText(text);
  }

  /** The unconfirmed message did reach the runtime. */
  confirm(): void {
    if (!this.unconfirmed) return;
    const { text, attachmentIds } = this.unconfirmed;
    this.text = withoutArrived(this.text, text);
    this.attachments = this.attachments.filter(({ id }) => !attachmentIds.includes(id));
    this.unconfirmed = undefined;
    this.emit('arrived', text);
    this.emit('change');
  }

  private putBackText(text: string): void {
    this.text = withReturned(this.text, text);
    this.emit('returned', text);
    this.emit('change');
  }
}
