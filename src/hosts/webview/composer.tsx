import { createRef, type VNode } from 'preact';
import { withoutSent, type ChatView, type Picker, type ToPage } from '../../state/chatMessages';
import { Icon, IconButton } from './controls';
import { post, t } from './host';

/** The key code that browsers report while an input method has the keyboard. */
const IME_KEY_CODE = 229;

// The text lives in the element, so that typing redraws nothing and no redraw disturbs typing.
const input = createRef<HTMLTextAreaElement>();

/** The extension may be a long round trip away, in which a second Enter would send the same text again. */
let awaitsSend = false;

export function applyToComposer(message: ToPage): void {
  if (message.type === 'sendSettled') awaitsSend = false;
  const element = input.current;
  if (!element) return;
  if (message.type === 'focus') element.focus();
  if (message.type === 'draft') element.value = message.text;
  if (message.type === 'sent') element.value = withoutSent(element.value, message.text);
  if (message.type === 'mentioned' && element.value[element.selectionStart - 1] === '@')
    element.setRangeText('', element.selectionStart - 1, element.selectionStart);
  if (message.type === 'sent' || message.type === 'mentioned') post({ type: 'draft', text: element.value });
}

function onInput(event: InputEvent): void {
  const { value, selectionStart } = event.target as HTMLTextAreaElement;
  post({ type: 'draft', text: value });
  if (event.data === '@' && /(^|\s)@$/.test(value.slice(0, selectionStart))) post({ type: 'pickFile', mention: true });
}

function onPaste({ clipboardData }: ClipboardEvent): void {
  for (const file of [...(clipboardData?.files ?? [])].filter(({ type }) => type.startsWith('image/'))) {
    const reader = new FileReader();
    reader.onload = () => post({ type: 'pasteImage', name: file.name, url: reader.result as string });
    reader.readAsDataURL(file);
  }
}

export function Composer({ view, busy }: { view?: ChatView; busy: boolean }): VNode {
  const canSend = !!view?.canSend && !view.sending;
  const send = (): void => {
    if (!canSend || awaitsSend) return;
    awaitsSend = true;
    post({ type: 'send', text: input.current?.value ?? '' });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.keyCode === IME_KEY_CODE) return;
    event.preventDefault();
    // A held key may be the one that has just answered a card.
    if (!event.repeat) send();
  };
  const pickerTitles: Record<Picker, string> = {
    folder: t('Folder'),
    agent: t('Choose Agent'),
    model: t('Choose Model'),
    mode: t('Choose Mode'),
  };
  return (
    <section class="composer">
      <ul class="chips" aria-label={t('Attachments')}>
        {view?.attachments.map(({ id, icon, label, preview }) => (
          <li key={id} title={preview}>
            <Icon name={icon} />
            <span class="name">{label}</span>
            <IconButton
              icon="close"
              title={t('Remove {0}', label)}
              onClick={() => post({ type: 'removeAttachment', id })}
            />
          </li>
        ))}
      </ul>
      <textarea
        ref={input}
        rows={2}
        aria-label={t('Message')}
        placeholder={busy ? t('Queue a message') : t('Ask anything. @ adds a file.')}
        onInput={onInput}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
      />
      <div class="toolbar">
        <div class="pickers">
          {view?.pickers.map(({ picker, label }) => (
            <button
              key={picker}
              type="button"
              class="quiet"
              title={pickerTitles[picker]}
              aria-label={`${pickerTitles[picker]}: ${label}`}
              onClick={() => post({ type: 'pick', picker })}
            >
              {picker === 'folder' && <Icon name="root-folder" />}
              <span class="name">{label}</span>
              <Icon name="chevron-down" />
            </button>
          ))}
        </div>
        <IconButton icon="attach" title={t('Add a File')} onClick={() => post({ type: 'pickFile', mention: false })} />
        {busy && <IconButton icon="debug-stop" title={t('Stop')} onClick={() => post({ type: 'stop' })} />}
        <IconButton icon="send" title={busy ? t('Queue') : t('Send')} disabled={!canSend} onClick={send} />
      </div>
    </section>
  );
}
