// How rows are grouped for reading: by turn, with runs of like steps as one block.
import { parentKeyOf, type Chunks, type Row } from './rows';
import { summarizeTool } from './toolSummary';

/** Fewer steps than this take no more room than their summary would. */
const MIN_FOLDED_STEPS = 3;
/** A message this long is an answer, wherever in the turn it stands. */
const ANSWER_LENGTH = 400;

export interface Block {
  /** The key of its first row. */
  key: string;
  /** For steps of a sub-agent, the key of its row. */
  parentKey?: string;
  kind: 'row' | 'lookups' | 'edits';
  rows: [Row, ...Row[]];
}

/** The part of a turn that lies in one chunk. It keeps its identity for as long as the chunk does. */
export interface Segment {
  key: string;
  turnId: string;
  blocks: Block[];
}

function blockKind(row: Row): Block['kind'] {
  if (row.kind !== 'tool') return 'row';
  const { kind, outcome, changes } = summarizeTool(row, {});
  if (outcome === 'done' && changes.length > 0) return 'edits';
  const isPlain = !row.items.approvalRequest && (outcome === 'done' || outcome === 'open');
  return (kind === 'read' || kind === 'search') && isPlain ? 'lookups' : 'row';
}

const segmentsByChunk = new WeakMap<readonly Row[], Segment[]>();

function segmentsOf(chunk: readonly Row[]): Segment[] {
  const known = segmentsByChunk.get(chunk);
  if (known) return known;
  const segments: Segment[] = [];
  for (const row of chunk) {
    const { key, turnId } = row;
    if (segments.at(-1)?.turnId !== turnId) segments.push({ key, turnId, blocks: [] });
    const { blocks } = segments.at(-1) as Segment;
    const [kind, parentKey] = [blockKind(row), parentKeyOf(row)];
    const last = blocks.findLast(block => block.parentKey === parentKey);
    if (kind !== 'row' && last?.kind === kind) last.rows.push(row);
    else blocks.push({ key, parentKey, kind, rows: [row] });
  }
  segmentsByChunk.set(chunk, segments);
  return segments;
}

/** Each turn's segments, oldest turn first. The last turn is there even while it has no row. */
export function outline(chunks: Chunks, lastTurnId: string | undefined): Map<string, Segment[]> {
  const turns = new Map<string, Segment[]>();
  for (const segment of chunks.flatMap(segmentsOf)) {
    const segments = turns.get(segment.turnId);
    if (segments) segments.push(segment);
    else turns.set(segment.turnId, [segment]);
  }
  if (lastTurnId !== undefined && !turns.has(lastTurnId)) turns.set(lastTurnId, []);
  return turns;
}

/** The blocks of each of a turn's sub-agents, by the key of its row. */
export type Nesting = Map<string | undefined, Block[]>;

/** Takes the sub-agents' steps out of a turn's segments. Those of one whose row is not loaded yet stay in place. */
export function nest(segments: Segment[]): [own: Segment[], Nesting] {
  const all = segments.flatMap(({ blocks }) => blocks);
  const nesting: Nesting = new Map(all.filter(({ rows }) => rows[0].kind === 'subAgent').map(({ key }) => [key, []]));
  for (const block of all) nesting.get(block.parentKey)?.push(block);
  const isOwn = ({ parentKey }: Block): boolean => !nesting.has(parentKey);
  return [segments.map(segment => ({ ...segment, blocks: segment.blocks.filter(isOwn) })), nesting];
}

export const rowsOf = (segments: Segment[]): Row[] =>
  segments.flatMap(({ blocks }) => blocks.flatMap(({ rows }) => rows));

const isStep = ({ kind }: Row): boolean => kind === 'tool' || kind === 'reasoningContent' || kind === 'subAgent';

/** The agent's last run of messages. */
export function answerOf(rows: Row[]): Row[] {
  const end = rows.findLastIndex(({ kind }) => kind === 'agentMessage') + 1;
  return rows.slice(rows.slice(0, end).findLastIndex(({ kind }) => kind !== 'agentMessage') + 1, end);
}

export interface Fold {
  stepCount: number;
  /** The keys of the steps, and of the remarks between them, in order. */
  hidden: Set<string>;
}

/** What a finished turn puts away, so that its answer stands out. */
export function foldOf(rows: Row[]): Fold | undefined {
  const stepCount = rows.filter(isStep).length;
  if (stepCount < MIN_FOLDED_STEPS) return undefined;
  const answer = new Set(answerOf(rows));
  const isRemark = (row: Row): boolean =>
    row.kind === 'agentMessage' &&
    !answer.has(row) &&
    (row.items.agentMessage?.payload.text ?? '').length < ANSWER_LENGTH;
  return { stepCount, hidden: new Set(rows.filter(row => isStep(row) || isRemark(row)).map(({ key }) => key)) };
}

/** Reasoning usually opens with a heading, in bold or after `#`. Without one, its first line stands in. */
export function headingOf(reasoning: string): string {
  const heading = /^(?:#+[ \t]+(.+)|\*\*(.+?)\*\*[ \t]*$)/m.exec(reasoning);
  // Gemini CLI sends an empty heading as `****`.
  return (heading?.[1] ?? heading?.[2] ?? /[^\s*].*/.exec(reasoning)?.[0] ?? '').replace(/\*\*|`/g, '').trim();
}
