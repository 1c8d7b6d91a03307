import type { PromptResponse } from '@agentclientprotocol/sdk';
import { deferred } from '../../../../system/async';

/** A stretch of an agent's work in one session: after a prompt, or begun by the agent itself. */
export class AgentWork {
  readonly stop = new AbortController();
  /** The reason, if one of the agent's private signs says that it has failed. */
  failure?: string;
  /** To the latest prompt. Another can follow while only sub-agents are at work. */
  reply?: Promise<PromptResponse>;
  isPrompting = false;
  /** Approvals and questions that wait for the user. */
  requests = 0;
  private readonly ending = deferred<void>();
  private readonly silence: NodeJS.Timeout;

  /** `onSilence` is called each time that the agent has said nothing for `quietMs`. */
  constructor(
    readonly prompted: boolean,
    quietMs: number,
    onSilence: () => void,
  ) {
    this.silence = setInterval(onSilence, quietMs).unref();
  }

  get ended(): Promise<void> {
    return this.ending.promise;
  }

  heard(): void {
    this.silence.refresh();
  }

  end(): void {
    clearInterval(this.silence);
    this.ending.resolve();
  }
}
