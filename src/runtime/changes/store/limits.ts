const MIB = 1024 * 1024;

export const defaultLimits = {
  /** A larger file is not recorded. */
  fileBytes: 16 * MIB,
  /** The same for an ignored file, and how many of those are kept. */
  ignoredFileBytes: MIB,
  ignoredFiles: 1000,
  /** What one snapshot may newly take in. */
  newFiles: 600_000,
  newBytes: 4096 * MIB,
  /** How long a turn waits for a snapshot. */
  waitMs: 120_000,
  /** How long after a command a snapshot is taken, if its turn goes on. */
  checkpointAfterMs: 300,
  /** The least time between snapshots while the agent thinks. */
  thinkingCheckpointMs: 500,
  /** How long a turn's content is kept, and how much of it in one workspace. */
  keepMs: 30 * 24 * 3600_000,
  keptBytes: 1024 * MIB,
  /** How long turns must have paused before the store is tidied. */
  tidyAfterMs: 20_000,
};
export type SnapshotLimits = typeof defaultLimits;
