import { createRef } from 'preact';
import { post, remember } from '../host';

/** The message box. Its text lives in the element, so that typing redraws nothing and no redraw disturbs typing. */
export const box = {
  ref: createRef<HTMLTextAreaElement>(),

  get text(): string {
    return this.ref.current?.value ?? '';
  },

  get beforeCaret(): string {
    return this.text.slice(0, this.ref.current?.selectionStart);
  },

  focus(): void {
    this.ref.current?.focus();
  },

  /** For a text that the extension knows already. */
  show(text: string): void {
    if (this.ref.current) this.ref.current.value = text;
    remember(text);
  },

  setText(text: string): void {
    this.show(text);
    this.report();
  },

  /** It is typed in, so that Undo takes it back. */
  replaceBeforeCaret(length: number, text: string): void {
    const element = this.ref.current;
    element?.focus();
    element?.setSelectionRange(element.selectionStart - length, element.selectionEnd);
    document.execCommand('insertText', false, text);
  },

  report(): void {
    post({ type: 'draft', text: this.text });
    remember(this.text);
  },
};
