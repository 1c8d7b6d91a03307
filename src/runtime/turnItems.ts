import type { Item, ItemBody, ThreadEvent } from './model';

interface Ledger {
  nextSeq(): number;
  save(item: Item): void;
  emit(event: ThreadEvent): void;
}

/** Takes a turn's items through started, deltas and completed, and stores each when it completes. */
export class TurnItems {
  private readonly open = new Set<Item>();
  /** Text that arrived within one tick goes out as one delta. Until then it is in no snapshot either. */
  private pending?: { item: Item; text: string };

  constructor(
    private readonly turnId: string,
    private readonly ledger: Ledger,
  ) {}

  get active(): Item[] {
    return [...this.open];
  }

  start<Body extends ItemBody>(body: Body): Item<Body> {
    this.flush();
    const item = { seq: this.ledger.nextSeq(), turnId: this.turnId, createdAt: new Date().toISOString(), body };
    this.open.add(item);
    this.ledger.emit({ type: 'itemStarted', item });
    return item;
  }

  append(item: Item, text: string): void {
    if (this.pending?.item === item) return void (this.pending.text += text);
    this.flush();
    this.pending = { item, text };
    setImmediate(() => this.flush());
  }

  complete<Body extends ItemBody>(item: Item<Body>, changes?: Partial<Body>): Item<Body> {
    this.flush();
    Object.assign(item.body, changes);
    item.completedAt = new Date().toISOString();
    this.open.delete(item);
    this.ledger.save(item);
    this.ledger.emit({ type: 'itemCompleted', item });
    return item;
  }

  add<Body extends ItemBody>(body: Body): Item<Body> {
    return this.complete(this.start(body));
  }

  private flush(): void {
    if (!this.pending) return;
    const { item, text } = this.pending;
    this.pending = undefined;
    if (item.body.type === 'commandExecution') item.body.output += text;
    else if ('text' in item.body) item.body.text += text;
    this.ledger.emit({ type: 'delta', item, text });
  }
}
