import { SecretFilter } from '../../system/logging/secrets';
import { extend } from '../text';
import type { Item, ItemBody, ThreadEvent } from '../history/model';

const MAX_MESSAGE_LENGTH = 2 * 1024 * 1024;
const CUT_OFF = '\n\n… The rest of this message is left out, because it is longer than the limit of 2 MiB.';

interface ItemSink {
  nextSeq(): number;
  save(item: Item): void;
  emit(event: ThreadEvent): void;
}

/** Takes a turn's items through started, deltas and completed, and stores each when it completes. */
export class TurnItems {
  private readonly open = new Map<Item, SecretFilter>();
  /** Text that arrived within one tick goes out as one delta. Until then it is in no snapshot either. */
  private pending?: { item: Item; text: string };

  constructor(
    private readonly turnId: string,
    private readonly sink: ItemSink,
  ) {}

  get active(): Item[] {
    return [...this.open.keys()];
  }

  start<Body extends ItemBody>(body: Body): Item<Body> {
    this.flush();
    const item = { seq: this.sink.nextSeq(), turnId: this.turnId, createdAt: new Date().toISOString(), body };
    this.open.set(item, new SecretFilter());
    this.sink.emit({ type: 'itemStarted', item });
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
    this.publish(item, this.open.get(item)?.end() ?? '');
    Object.assign(item.body, changes);
    item.completedAt = new Date().toISOString();
    this.open.delete(item);
    this.sink.save(item);
    this.sink.emit({ type: 'itemCompleted', item });
    return item;
  }

  add<Body extends ItemBody>(body: Body): Item<Body> {
    return this.complete(this.start(body));
  }

  private flush(): void {
    if (!this.pending) return;
    const { item, text } = this.pending;
    this.pending = undefined;
    this.publish(item, this.open.get(item)?.push(text) ?? '');
  }

  private publish(item: Item, piece: string): void {
    const { body } = item;
    let text = piece;
    if (body.type === 'commandExecution') body.output = extend(body.output, text);
    else if ('text' in body) {
      const room = MAX_MESSAGE_LENGTH - body.text.length;
      if (text.length > room) text = room < 0 ? '' : text.slice(0, room) + CUT_OFF;
      body.text += text;
    }
    if (text) this.sink.emit({ type: 'delta', item, text });
  }
}
