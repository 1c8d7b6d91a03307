/** A file operation was refused. The message tells the agent what it can do instead. */
export class FileRefusal extends Error {
  constructor(
    message: string,
    readonly kind?: 'missing' | 'outside',
  ) {
    super(message);
  }
}

export interface OpenDocument {
  text: string;
  dirty: boolean;
  /** Changes the buffer only if it still holds `text`. Rejects with a {@link FileRefusal} when the editor does not answer. */
  replace(text: string): Promise<'saved' | 'unsaved' | 'stale' | 'editorGone'>;
}

/** An attached editor window. */
export interface Editor {
  /** The up-to-date buffer of a canonical path, if the editor has one. */
  document(path: string): Promise<OpenDocument | undefined>;
  /** The canonical paths of the documents that have changed since they were saved. */
  changedFiles(): string[];
}
