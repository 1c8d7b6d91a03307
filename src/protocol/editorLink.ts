// What the editor link adds to plain LSP.

export const EDITOR_LINK_PATH = '/lsp';

/** Server to editor. LSP does not say whether a document is saved, nor whether all its changes have arrived. */
export const DOCUMENT_STATE_METHOD = 'dotcraft/documentState';

/** Null when the editor does not have the document open. */
export type DocumentState = { version: number; dirty: boolean } | null;

/** The `failureReason` of a `workspace/applyEdit` that was made in the buffer but could not be saved. */
export const NOT_SAVED = 'notSaved';
