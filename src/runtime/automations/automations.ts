import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { attempt, errorMessage } from '../../system/errors';
import type { Log } from '../../system/logging/logFile';
import { AutomationRefusal, Refusal } from '../errors';
import { resolveCommit } from '../git/repository';
import type { Clock } from '../jobs/clock';
import { PrivateFile } from '../privateFile';
import { stored, type Automation, type AutomationEvent, type AutomationInput, type Run } from './model';
import { failedStart, perform, type Parts } from './perform';
import { checkSchedule, nextTime } from './times';

const MAX_UNLANDED = 5;
const MAX_KEPT_RUNS = 50;

interface Options {
  parts: Parts;
  file: string;
  clock: Clock;
  emit: (event: AutomationEvent) => void;
  log: Log;
}

type Content = ReturnType<typeof stored.parse>;

const now = (): string => new Date().toISOString();

/** A workspace's automations and their runs. Each has one run at a time. */
export class Automations {
  private readonly file: PrivateFile<Content>;
  /** Only this process writes the file. */
  private content: Content;
  private readonly running = new Map<string, Promise<void>>();
  private isClosing = false;

  constructor(private readonly options: Options) {
    this.file = new PrivateFile(options.file, stored, { version: 1, automations: [], runs: [] });
    this.content = this.file.read();
    for (const run of this.content.runs.filter(({ completedAt }) => !completedAt))
      this.saveRun({ ...run, status: 'interrupted', completedAt: now() });
    for (const automation of this.list()) this.setAlarm(automation.id, automation);
  }

  get busy(): boolean {
    return this.running.size > 0;
  }

  list(): Automation[] {
    return this.content.automations;
  }

  get(id: string): Automation {
    const found = this.list().find(automation => automation.id === id);
    if (!found) throw new AutomationRefusal('notFound', 'There is no such automation.');
    return found;
  }

  runsOf(id: string): Run[] {
    this.get(id);
    return this.content.runs.filter(({ automationId }) => automationId === id);
  }

  async create(input: AutomationInput): Promise<Automation> {
    const baseRef = await this.checked(input);
    const made = {
      ...input,
      id: `automation_${randomUUID()}`,
      version: 1,
      createdAt: now(),
      updatedAt: now(),
      baseRef,
    };
    return this.save({
      ...made,
      nextRunAt: input.status === 'active' ? nextTime(input.schedule, new Date()) : undefined,
    });
  }

  /** It replaces all that the user can set. */
  async update(id: string, expectedVersion: number, input: AutomationInput): Promise<Automation> {
    this.get(id);
    const currentBranch = await this.checked(input);
    const { version, status, schedule, nextRunAt: planned, createdAt, baseRef = currentBranch } = this.get(id);
    if (version !== expectedVersion)
      throw new AutomationRefusal('versionConflict', 'The automation has changed meanwhile. Try again.');
    if (status === 'completed')
      throw new AutomationRefusal('completedReadOnly', 'It has had its one run. It can be run again, or removed.');
    if (status === 'paused' && input.status === 'active' && this.waitingThreads(id).length >= MAX_UNLANDED)
      throw new AutomationRefusal('invalidStatus', 'Too many of its runs wait. Merge, discard or archive some first.');
    const kept = isDeepStrictEqual(schedule, input.schedule) ? planned : undefined;
    const nextRunAt = input.status === 'active' ? (kept ?? nextTime(input.schedule, new Date())) : undefined;
    return this.save({ ...input, id, version: version + 1, createdAt, updatedAt: now(), baseRef, nextRunAt });
  }

  /** Its threads stay. */
  delete(id: string): void {
    this.get(id);
    if (this.running.has(id)) throw new AutomationRefusal('running', 'It is running. Stop its thread first.');
    const { automations, runs } = this.content;
    this.store({
      version: 1,
      automations: automations.filter(other => other.id !== id),
      runs: runs.filter(({ automationId }) => automationId !== id),
    });
    this.setAlarm(id, undefined);
    this.options.emit({ type: 'automationChanged', automationId: id });
  }

  /** Without `scheduledAt` it is the user's own, and leaves the schedule alone. */
  run(id: string, scheduledAt?: string): Run {
    const automation = this.get(id);
    if (this.running.has(id)) throw new AutomationRefusal('alreadyRunning', 'It is running already.');
    const about = { automationId: id, definitionVersion: automation.version, scheduledAt };
    const run = this.saveRun({ ...about, id: `run_${randomUUID()}`, status: 'queued', createdAt: now() });
    const ended = this.carryOut(automation, run).catch((error: unknown) => this.logFailure(error));
    this.running.set(id, ended);
    return run;
  }

  markRead(id: string, runIds: string[], isRead: boolean): Run[] {
    const runs = this.runsOf(id).filter(run => runIds.includes(run.id));
    return runs.map(run => this.saveRun({ ...run, readAt: isRead ? (run.readAt ?? now()) : undefined }));
  }

  /** What ends from now on was interrupted. Resolves once that is stored. */
  async close(): Promise<void> {
    this.isClosing = true;
    await Promise.all(this.running.values());
  }

  /** Gives the branch from which its runs would start. */
  private async checked({ schedule, targetThreadId, providerId }: AutomationInput): Promise<string | undefined> {
    const { parts } = this.options;
    checkSchedule(schedule);
    if (targetThreadId) return void parts.threads.use(targetThreadId, ({ record }) => record.requireUnarchived());
    await parts.defaults.requireAgent(providerId);
    try {
      return (await (await parts.worktrees()).startOptions()).currentBranch;
    } catch (error) {
      throw error instanceof Refusal ? new AutomationRefusal('invalidWorkspace', error.message) : error;
    }
  }

  private setAlarm(id: string, automation: Automation | undefined): void {
    this.options.clock.set(id, automation?.nextRunAt, () => {
      try {
        this.onDue(id);
      } catch (error) {
        this.logFailure(error);
      }
    });
  }

  /** The next time is stored first, or a run that crashes its runtime would be repeated for ever. */
  private onDue(id: string): void {
    // Its alarm is set again when that run has ended.
    if (this.running.has(id) || this.pauseIfPiledUp(id)) return;
    const automation = this.get(id);
    const nextRunAt = nextTime(automation.schedule, new Date(), automation.nextRunAt);
    const completed = !nextRunAt && ({ status: 'completed', version: automation.version + 1 } as const);
    this.save({ ...automation, nextRunAt, ...completed });
    this.run(id, automation.nextRunAt);
  }

  private async carryOut(automation: Automation, queued: Run): Promise<void> {
    const { id } = automation;
    const { parts } = this.options;
    const latest = (): Run => this.runsOf(id).find(run => run.id === queued.id) ?? queued;
    const change = (fields: Partial<Run>): void => void this.saveRun({ ...latest(), ...fields });
    const onTurn = (turn: Partial<Run>): void => change({ ...turn, status: 'running', startedAt: now() });
    const outcome = await this.withExistingBase(automation)
      .then(based => perform(parts, based, onTurn))
      .catch((cause: unknown): Partial<Run> => {
        if (!(cause instanceof Refusal)) this.logFailure(cause);
        const error = cause instanceof Refusal ? cause.message : "It failed unexpectedly. The Hub's log has the cause.";
        const isUntold = !latest().threadId && !this.isClosing;
        return (isUntold && attempt(() => failedStart(parts, automation, error))) || { status: 'failed', error };
      });
    this.running.delete(id);
    const isCutOff = this.isClosing && outcome.status !== 'succeeded';
    change({ ...outcome, ...(isCutOff && { status: 'interrupted' }), completedAt: now() });
    if (!this.pauseIfPiledUp(id)) this.setAlarm(id, this.get(id));
  }

  /** A branch that was renamed or deleted gives way to the one that the folder is on. */
  private async withExistingBase(automation: Automation): Promise<Automation> {
    if (!automation.baseRef) return automation;
    const worktrees = await this.options.parts.worktrees();
    if (await resolveCommit((await worktrees.openFolder()).git, automation.baseRef)) return automation;
    const { currentBranch } = await worktrees.startOptions();
    return this.save({ ...this.get(automation.id), baseRef: currentBranch });
  }

  /** Those of its runs' threads that are neither landed nor put away, the latest first. */
  private waitingThreads(id: string): string[] {
    const waiting = this.options.parts.threads
      .summaries()
      .filter(({ archived, stage = 'unmerged' }) => !archived && !['merged', 'published', 'discarded'].includes(stage));
    const ids = new Set(waiting.map(thread => thread.id));
    return [...new Set(this.runsOf(id).map(({ threadId = '' }) => threadId))].filter(threadId => ids.has(threadId));
  }

  /** Nobody is reading its work, so more of it would only cost tokens. */
  private pauseIfPiledUp(id: string): boolean {
    const [automation, waiting] = [this.get(id), this.waitingThreads(id)];
    if (automation.status !== 'active' || waiting.length < MAX_UNLANDED) return false;
    const paused = { status: 'paused', nextRunAt: undefined, unlandedRuns: waiting.length, updatedAt: now() } as const;
    this.save({ ...automation, ...paused, version: automation.version + 1 });
    // That is how the inbox learns of it, also once this process has ended.
    this.options.parts.threads.use(waiting[0] ?? '', thread => {
      thread.setOutcome({ hasPausedAutomation: true });
      thread.markRead(false);
    });
    return true;
  }

  private save(automation: Automation): Automation {
    const all = this.content;
    const automations = [automation, ...all.automations.filter(({ id }) => id !== automation.id)];
    this.store({ ...all, automations: automations.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt)) });
    this.setAlarm(automation.id, automation);
    this.options.emit({ type: 'automationChanged', automationId: automation.id, automation });
    return automation;
  }

  private saveRun(run: Run): Run {
    const all = this.content;
    const runs = all.runs.some(({ id }) => id === run.id)
      ? all.runs.map(other => (other.id === run.id ? run : other))
      : [run, ...all.runs];
    const dropped = runs.filter(({ automationId }) => automationId === run.automationId).slice(MAX_KEPT_RUNS);
    this.store({ ...all, runs: runs.filter(other => !dropped.includes(other)) });
    this.options.emit({ type: 'runChanged', run });
    return run;
  }

  private store(content: Content): void {
    this.file.write(content);
    this.content = content;
  }

  private logFailure(error: unknown): void {
    this.options.log(`An automation has failed: ${errorMessage(error)}`);
  }
}
