// A job on the command line: what it does and its output go to stderr, and Ctrl-C stops it.
import { stripVTControlCharacters } from 'node:util';
import type { AppServerClient } from '../../../client/connection/appServerClient';
import { requestJob } from '../../../client/threads/jobRequest';
import type { ParamsOf, ResultOf } from '../../../protocol/clientRequests';
import { jobKinds, type JobKind, type JobMethod, type JobUpdate } from '../../../protocol/jobs';
import { OutcomeUnknownError, RpcError } from '../../../protocol/rpcErrors';
import { jobText, stoppedText, tooLateText } from '../../../state/jobText';
import { StoppedError } from '../command';
import { harmlessLine } from './harmless';
import { err } from './output';

/** It can be given a job's news any number of times, and prints what is new. */
export class JobPrinter {
  private heading?: string;
  private printedLength = 0;

  constructor(private readonly kind: JobKind) {}

  get hasOutput(): boolean {
    return this.printedLength > 0;
  }

  print(update?: JobUpdate): void {
    const { output = '', outputLength = 0, progress } = update ?? {};
    // A line for each tenth is enough.
    const tenths = progress ? Math.floor(progress * 10) / 10 : undefined;
    const heading = jobText(this.kind, update && { ...update, progress: tenths || undefined });
    if (heading !== this.heading) err.line(harmlessLine(heading), 'dim');
    this.heading = heading;
    const unprinted = outputLength - this.printedLength;
    if (unprinted <= 0) return;
    if (unprinted > output.length)
      err.line(`… ${unprinted - output.length} characters came too fast to be shown`, 'dim');
    err.write(stripVTControlCharacters(output.slice(-unprinted)).replace(/\r\n?/g, '\n'));
    this.printedLength = outputLength;
  }
}

/** Throws a `StoppedError` if it was stopped in time. A second Ctrl-C does not wait for that. */
export async function runJob<M extends JobMethod>(
  client: AppServerClient,
  method: M,
  params: ParamsOf<M>,
): Promise<ResultOf<M>> {
  const kind = jobKinds[method];
  const printer = new JobPrinter(kind);
  const stop = new AbortController();
  const abort = (signal: NodeJS.Signals): void => stop.abort(signal);
  process.once('SIGINT', abort).once('SIGTERM', abort);
  printer.print();
  try {
    const result = await requestJob(client, method, params, {
      stopped: stop.signal,
      onUpdate: update => printer.print(update),
    });
    if (!result) throw new StoppedError(stoppedText(kind), stop.signal.reason === 'SIGTERM' ? 143 : 130);
    if (stop.signal.aborted) err.line(tooLateText(), 'yellow');
    return result;
  } catch (error) {
    // Below its first line, a refusal quotes the output that has just been printed.
    if (error instanceof RpcError && printer.hasOutput) error.message = error.message.replace(/\n.*/s, '');
    if (error instanceof OutcomeUnknownError) error.message += ' See how things stand with: dotcraft-hub threads';
    throw error;
  } finally {
    err.endLine();
    process.off('SIGINT', abort).off('SIGTERM', abort);
  }
}
