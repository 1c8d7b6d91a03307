import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { withoutArrived, withReturned, type ChatView } from '../../../state/chatMessages';
import type { Transcript } from '../../../state/transcript';
import { Boundary, Icon, IconButton } from '../controls';
import { post, t } from '../host';
import { sentCount, useMessages } from '../signals';
import { isMac } from '../words';
import { box } from './box';
import { useCompletions } from './completions';
import { noteSent, recallMessage } from './recall';
import { Chips, ContextMeter, PickerButton } from './toolbar';
import { onPaste } from './transfer';

/** The key code that browsers report while an input method has the keyboard. */
const IME_KEY_CODE = 229;

export const isComposing = (event: KeyboardEvent): boolean => event.isComposing || event.keyCode === IME_KEY_CODE;

function StopButton(): VNode {
  // It takes the place of Send, where the second click of two would land.
  const stop = ({ detail }: MouseEvent): void => {
    if (detail <= 1) post({ type: 'stop' });
    box.focus();
  };
  return (
    <button type="button" class="round stop" title={t('Stop (Esc)')} aria-label={t('Stop')} onClick={stop}>
      <span />
    </button>
  );
}

interface Props {
  view: ChatView;
  transcript?: Transcript;
  /** A turn runs, so a message is queued. */
  hasTurn: boolean;
  canStop: boolean;
}

export function Composer({ view, transcript, hasTurn, canStop }: Props): VNode {
  const [hasText, setHasText] = useState(false);
  const completing = useCompletions(view.can.listCommands, () => send(false));
  const noteText = (): void => setHasText(box.text.trim() !== '');
  useMessages(message => {
    if (message.type === 'focus') box.focus();
    if (message.type === 'draft') box.show(message.text);
    if (message.type === 'returned') box.setText(withReturned(box.text, message.text));
    if (message.type === 'arrived') box.setText(withoutArrived(box.text, message.text));
    if (message.type !== 'facts') noteText();
  });
  const send = (now: boolean): void => {
    const { text } = box;
    if (!view.canSend || (!text.trim() && view.attachments.length === 0)) return;
    post({ type: 'send', text, now });
    noteSent(text);
    if (now || !hasTurn) sentCount.value++;
    box.show('');
    box.focus();
    completing.close();
    noteText();
  };
  const handleKey = (event: KeyboardEvent): boolean => {
    const { key, shiftKey, ctrlKey, metaKey, altKey, repeat } = event;
    if (completing.handleKey(event)) return true;
    if (shiftKey || altKey) return false;
    if (key === 'ArrowUp' || key === 'ArrowDown')
      return recallMessage(transcript, key === 'ArrowUp' ? 'older' : 'newer');
    // A held key may be the one that has just answered a card.
    if (key === 'Enter' && !repeat) send(ctrlKey || metaKey);
    return key === 'Enter';
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isComposing(event) || !handleKey(event)) return;
    event.preventDefault();
    noteText();
  };
  const onInput = (): void => {
    box.report();
    completing.update();
    noteText();
  };
  const hasMessage = hasText || view.attachments.length > 0;
  const steerKey = isMac ? '⌘Enter' : 'Ctrl+Enter';
  const usage = transcript?.thread.contextUsage;
  return (
    <section class={`composer${view.canSend ? ' ready' : ''}`}>
      {completing.list}
      <Chips view={view} />
      <textarea
        ref={box.ref}
        rows={2}
        aria-label={t('Message')}
        aria-autocomplete="list"
        {...completing.aria}
        placeholder={hasTurn ? t('Enter queues. {0} sends now.', steerKey) : t('Ask anything. @ adds a file.')}
        onInput={onInput}
        onKeyDown={onKeyDown}
        onKeyUp={({ key }) => /^(Arrow(Left|Right)|Home|End)$/.test(key) && completing.close()}
        onClick={completing.close}
        onBlur={completing.close}
        onPaste={onPaste}
      />
      <div class="toolbar">
        <div class="pickers">
          {view.pickers.map(picker => (
            <PickerButton key={picker.id} picker={picker} />
          ))}
          <Boundary data={usage}>{!!usage?.tokens && <ContextMeter usage={usage} />}</Boundary>
        </div>
        <div class="buttons">
          <IconButton icon="attach" title={t('Add a File')} onClick={() => post({ type: 'pickFile' })} />
          {canStop && <StopButton />}
          {(hasMessage || !canStop) && (
            <button
              type="button"
              class="round send"
              title={hasTurn ? t('Queue (Enter), or send now ({0})', steerKey) : t('Send')}
              aria-label={hasTurn ? t('Queue') : t('Send')}
              disabled={!view.canSend || !hasMessage}
              onClick={({ ctrlKey, metaKey }) => send(ctrlKey || metaKey)}
            >
              <Icon name="arrow-up" />
            </button>
          )}
        </div>
      </div>
    </section>
  );
}
