import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { failureLines } from '../../../state/checkText';
import { diffLines } from '../../../state/diffLines';
import { splitAtPlaces } from '../../../state/fileLinks';
import { Button } from '../controls';
import { post, t } from '../host';
import { withHiddenShown } from '../words';

/** Laying out more than this would make typing lag. The whole text opens in an editor. */
const MAX_SHOWN_OUTPUT = 20_000;
const MAX_SEARCHED_OUTPUT = 500_000;
const MAX_LINE_LENGTH = 500;
const NEAR_END_PX = 8;

/** As a terminal would show it: without colour codes, and with only the last state of a line that was rewritten. */
const asPrinted = (text: string): string =>
  text
    // eslint-disable-next-line no-control-regex -- terminal colour codes
    .replace(/\u001b\[[\d;?]*[A-Za-z]/g, '')
    .split(/\r?\n/)
    .map(line => line.slice(line.lastIndexOf('\r', line.length - 2) + 1))
    .join('\n')
    .trimEnd();

/** With `lastLines` it is a glimpse of the end. It follows the end while the user is there, if `followsEnd`. */
export function Output({
  text,
  lastLines,
  followsEnd,
  hasFailed,
}: {
  text: string;
  lastLines?: number;
  followsEnd?: boolean;
  /** The glimpse is then of the lines that say what failed. */
  hasFailed?: boolean;
}): VNode {
  const element = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(followsEnd);
  useLayoutEffect(() => {
    if (element.current && isAtEnd.current) element.current.scrollTop = element.current.scrollHeight;
  }, [text]);
  const onScroll = ({
    currentTarget: { scrollHeight, scrollTop, clientHeight },
  }: {
    currentTarget: HTMLElement;
  }): void => {
    isAtEnd.current = followsEnd && scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
  };
  const shown = useMemo(() => {
    if (lastLines && hasFailed) return failureLines(asPrinted(text.slice(-MAX_SEARCHED_OUTPUT)), lastLines);
    const printed = asPrinted(text.slice(-MAX_SHOWN_OUTPUT));
    return lastLines ? printed.split('\n').slice(-lastLines).join('\n') : printed;
  }, [text, lastLines, hasFailed]);
  return (
    <>
      <pre class={hasFailed ? 'output wraps' : 'output'} tabIndex={0} ref={element} onScroll={onScroll}>
        {splitAtPlaces(shown).map(({ text: piece, isPlace }) =>
          isPlace ? (
            <button type="button" role="link" class="link" onClick={() => post({ type: 'openFile', path: piece })}>
              {piece}
            </button>
          ) : (
            piece
          ),
        )}
      </pre>
      {!lastLines && text.length > MAX_SHOWN_OUTPUT && (
        <Button look="link" onClick={() => post({ type: 'openText', text })}>
          {t('Open Whole Output')}
        </Button>
      )}
    </>
  );
}

export function DiffView({
  diffs,
  limit,
  onMore,
}: {
  diffs: string[];
  limit: number;
  onMore: () => void;
}): VNode | null {
  const lines = useMemo(() => diffLines(diffs), [diffs.join()]);
  if (lines.length === 0) return null;
  // The line that says how many more there are could as well show one.
  const shown = lines.length > limit + 1 ? lines.slice(0, limit) : lines;
  return (
    <>
      <pre class="diff" tabIndex={0}>
        <code>
          {shown.map(({ kind, text }, index) => (
            <span key={index} class={kind}>
              {{ added: '+', removed: '−', same: ' ', gap: '⋯' }[kind]}{' '}
              {withHiddenShown(text.slice(0, MAX_LINE_LENGTH))}
              {text.length > MAX_LINE_LENGTH && '…'}
            </span>
          ))}
        </code>
      </pre>
      {shown.length < lines.length && (
        <Button look="link" onClick={onMore}>
          {t('{0} more lines', lines.length - shown.length)}
        </Button>
      )}
    </>
  );
}
