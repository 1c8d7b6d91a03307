import type { SessionListener } from '../../agent';

type Notice = Parameters<SessionListener['notice']>;

/** Shows each of a session's notices once, and holds it until there is a turn to show it in. */
export class Notices {
  private readonly held: Notice[] = [];
  private readonly seen = new Set<string>();

  constructor(private readonly listenerInTurn: () => SessionListener | undefined) {}

  add(...notice: Notice): void {
    const [text] = notice;
    if (this.seen.has(text)) return;
    this.seen.add(text);
    const listener = this.listenerInTurn();
    if (listener) listener.notice(...notice);
    else this.held.push(notice);
  }

  flush(): void {
    for (const notice of this.held.splice(0)) this.listenerInTurn()?.notice(...notice);
  }
}
