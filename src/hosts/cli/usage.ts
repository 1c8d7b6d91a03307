/** The command line was wrong, so the help text goes with the message. */
export class UsageError extends Error {}
