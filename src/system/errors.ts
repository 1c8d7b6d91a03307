export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

export const errorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Runs a file operation, giving undefined where the file does not exist. */
export function ifExists<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Undefined after any failure, for callers to whom the cause makes no difference. */
export function attempt<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

export const parseJson = (text = ''): unknown => attempt(() => JSON.parse(text) as unknown);
