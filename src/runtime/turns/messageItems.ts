import type { AgentWords } from '../agents/agent';
import type { Item } from '../history/model';
import { wordsBody } from './toolBodies';
import type { TurnItems } from './turnItems';

const QUIET_MS = 3000;

/** Joins pieces of text into messages. The agent and each of its sub-agents can be in the middle of one. */
export class MessageItems {
  /** By sub-agent, and under undefined for the agent itself. */
  private readonly open = new Map<string | undefined, { item: Item; first: AgentWords }>();
  private quiet?: NodeJS.Timeout;

  constructor(private readonly items: TurnItems) {}

  append(words: AgentWords): void {
    const speaker = words.subAgent?.id;
    if (!speaker) clearTimeout(this.quiet);
    let message = this.open.get(speaker);
    if (message?.first.type !== words.type || message.first.messageId !== words.messageId) {
      this.end(speaker);
      message = { item: this.items.start(wordsBody({ ...words, text: '' })), first: words };
      this.open.set(speaker, message);
    }
    this.items.append(message.item, words.text);
  }

  /** Only a whole message is stored, and nothing marks the end of one while sub-agents keep the turn open for hours. */
  endWhenQuiet(): void {
    this.quiet = setTimeout(() => this.end(), QUIET_MS).unref();
  }

  end(subAgentId?: string): void {
    if (!subAgentId) clearTimeout(this.quiet);
    const message = this.open.get(subAgentId);
    this.open.delete(subAgentId);
    if (message) this.items.complete(message.item);
  }

  closeAll(): void {
    for (const speaker of this.open.keys()) this.end(speaker);
  }
}
