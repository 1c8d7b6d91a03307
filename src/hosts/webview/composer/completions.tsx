import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Completion } from '../../../state/chatMessages';
import { typedAtEnd } from '../../../state/mentions';
import { Icon } from '../controls';
import { post, t } from '../host';
import { useMessages } from '../signals';
import { box } from './box';

const LIST_ID = 'completions';
const optionId = (index: number): string => `completion-${index}`;

interface Offer {
  /** What these complete. */
  typed: string;
  completions: Completion[];
  /** -1 while none is selected, and Enter sends the message. */
  index: number;
}

interface Completing {
  list: VNode | undefined;
  /** Attributes for the box. */
  aria: Record<string, string | undefined>;
  /** Call it when the text or the caret has moved. */
  update: () => void;
  close: () => void;
  /** True when the key was the list's. */
  handleKey: (event: KeyboardEvent) => boolean;
}

function List({ offer, accept }: { offer: Offer; accept: (completion: Completion) => void }): VNode {
  const { completions, index } = offer;
  useLayoutEffect(() => void document.getElementById(optionId(index))?.scrollIntoView({ block: 'nearest' }), [offer]);
  return (
    <ul
      id={LIST_ID}
      class="completions"
      role="listbox"
      aria-label={t('Suggestions')}
      onMouseDown={event => event.preventDefault()}
    >
      {completions.map((completion, at) => (
        <li
          key={completion.text}
          id={optionId(at)}
          role="option"
          aria-selected={at === index}
          title={completion.detail}
          onClick={() => accept(completion)}
        >
          <Icon name={completion.icon} />
          <span class="path name">
            {completion.label} <span class="folder">{completion.detail}</span>
          </span>
        </li>
      ))}
    </ul>
  );
}

/** Offers files after `@`, and commands after a leading `/`. */
export function useCompletions(listsCommands: boolean, send: () => void): Completing {
  const [offer, setOffer] = useState<Offer>();
  /** What was last asked for. */
  const asked = useRef<string>(undefined);
  /** Enter or Tab, if it came while the list on show was still that of an earlier keystroke. */
  const earlyKey = useRef<string>(undefined);
  const close = (): void => {
    asked.current = undefined;
    earlyKey.current = undefined;
    setOffer(undefined);
  };
  const accept = ({ text }: Completion): void => {
    box.replaceBeforeCaret(typedAtEnd(box.beforeCaret)?.length ?? 0, `${text} `);
    close();
  };
  useMessages(message => {
    if (message.type === 'draft') close();
    if (message.type !== 'completions' || message.typed !== asked.current) return;
    const { typed, completions, takesEnter } = message;
    const chosen = offer?.typed === typed ? offer.completions[offer.index]?.text : undefined;
    const index = Math.max(
      takesEnter ? 0 : -1,
      completions.findIndex(({ text }) => text === chosen),
    );
    const key = earlyKey.current;
    earlyKey.current = undefined;
    if (key && completions[0] && (takesEnter || key === 'Tab')) accept(completions[0]);
    else if (key === 'Enter') send();
    else setOffer(completions.length > 0 ? { typed, completions, index } : undefined);
  });
  const update = (): void => {
    const typed = typedAtEnd(box.beforeCaret);
    if (!typed || (typed.startsWith('/') && !listsCommands)) return close();
    if (typed !== asked.current) post({ type: 'complete', typed });
    asked.current = typed;
  };
  const handleKey = ({ key, shiftKey, ctrlKey, metaKey }: KeyboardEvent): boolean => {
    if (!offer || !asked.current || shiftKey || ctrlKey || metaKey) return false;
    const { completions, index, typed } = offer;
    const step = { ArrowDown: 1, ArrowUp: completions.length - (index < 0 ? 0 : 1) }[key];
    if (step !== undefined) setOffer({ ...offer, index: (index + step) % completions.length });
    else if (key === 'Escape') close();
    else if (key !== 'Enter' && key !== 'Tab') return false;
    else if (typed !== asked.current) earlyKey.current = key;
    else if (key === 'Enter' && index < 0) return false;
    else accept(completions[Math.max(0, index)] as Completion);
    return true;
  };
  return {
    list: offer && <List offer={offer} accept={accept} />,
    aria: {
      'aria-controls': offer && LIST_ID,
      'aria-activedescendant': offer && offer.index >= 0 ? optionId(offer.index) : undefined,
    },
    update,
    close,
    handleKey,
  };
}
