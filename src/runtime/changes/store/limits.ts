const MIB = 1024 * 1024;

export interface SnapshotLimits {
  /** A larger file is not recorded. */
  fileBytes: number;
  /** The same for an ignored file, and how many of those are kept. */
  ignoredFileBytes: number;
  ignoredFiles: number;
  /** What one snapshot may newly take in. */
  newFiles: number;
  newBytes: number;
  /** How long a turn waits for a snapshot. */
  waitMs: number;
  /** How long after a command a snapshot is taken, if its turn goes on. */
  checkpointAfterMs: number;
  /** The least time between snapshots while the agent thinks. */
  thinkingCheckpointMs: number;
  /** How long a turn's content is kept, and how much of it in one workspace. */
  keepMs: number;
  keptBytes: number;
  /** How long turns must have paused before the store is tidied. */
  tidyAfterMs: number;
}

export const defaultLimits: SnapshotLimits = {
  fileBytes: 16 * MIB,
  ignoredFileBytes: MIB,
  ignoredFiles: 1000,
  checkpointAfterMs: 300,
  thinkingCheckpointMs: 500,
  newFiles: 600_000,
  newBytes: 4096 * MIB,
  waitMs: 120_000,
  keepMs: 30 * 24 * 3600_000,
  keptBytes: 1024 * MIB,
  tidyAfterMs: 20_000,
};
