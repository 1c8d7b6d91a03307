import type { Chat } from '../chat';

/** A place where a chat is shown: the side bar, or a tab. */
export interface Panel {
  readonly chat: Chat;
  readonly visible: boolean;
  /** Shows it, and puts the cursor in its box. */
  focus(): Promise<void>;
}
