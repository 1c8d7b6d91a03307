import type { VNode } from 'preact';
import type { ThreadItem } from '../../../protocol/items';
import type { InputPart } from '../../../protocol/threads';
import { mentions, splitAtMentions } from '../../../state/mentions';
import { shorten } from '../../../state/toastRules';
import { partsOf, quotedIn, typedTextOf } from '../../../state/userMessages';
import { CopyButton, Icon, IconButton, Path } from '../controls';
import { post, t } from '../host';

const PREVIEW_LENGTH = 2000;

/** Lines of a file open at their place, and any other text in an editor of its own. */
function Selection({ label, code }: { label: string; code: string }): VNode {
  const open = (): void =>
    post(/:\d+(-\d+)?$/.test(label) ? { type: 'openFile', path: label } : { type: 'openText', text: code });
  return (
    <button type="button" class="line file" title={shorten(code, PREVIEW_LENGTH)} onClick={open}>
      <Icon name="selection" />
      <Path path={label} />
    </button>
  );
}

function Part({ part: { type, text, path, displayPath, url, name, context } }: { part: InputPart }): VNode {
  if (type === 'image' && url?.startsWith('data:image/')) return <img src={url} alt={t('Attached image')} />;
  if (context) {
    const { title, fileName, selectedText, text: quoted, preview, comment } = context;
    return (
      <p class="quoted">{[title ?? fileName, selectedText ?? quoted ?? preview, comment].filter(Boolean).join('\n')}</p>
    );
  }
  const quoted = text && !path ? quotedIn(text) : undefined;
  if (quoted) return <Selection {...quoted} />;
  if (!path) return <p>{text ?? name ?? (type === 'image' ? t('Attached image') : type)}</p>;
  return (
    <button type="button" class="line file" onClick={() => post({ type: 'openFile', path })}>
      <Icon name={type === 'localImage' ? 'file-media' : path.endsWith('/') ? 'folder' : 'file'} />
      <Path path={displayPath ?? path} />
    </button>
  );
}

function Typed({ text, input }: { text: string; input: InputPart[] }): VNode {
  const open = (path: string) => (event: MouseEvent) => {
    // VS Code would otherwise follow the link too.
    event.preventDefault();
    event.stopPropagation();
    post({ type: 'openFile', path });
  };
  const files = input.flatMap(({ path }) => path ?? []);
  return (
    <p>
      {splitAtMentions(text, files).map(({ text: piece, path }) =>
        path ? (
          <a href="#" onClick={open(path)}>
            {piece}
          </a>
        ) : (
          piece
        ),
      )}
    </p>
  );
}

export function UserMessage({ item, canResend }: { item: ThreadItem<'userMessage'>; canResend: boolean }): VNode {
  const [input, typed] = [partsOf(item), typedTextOf(item)];
  const isGuidance = item.payload.deliveryMode === 'guidance';
  return (
    <article class={`row user${isGuidance ? ' guidance' : ''}`} aria-label={t('You')}>
      {typed && <Typed text={typed} input={input} />}
      {input
        .slice(typed ? 1 : 0)
        .filter(({ type, path }) => type !== 'fileRef' || !mentions(typed, path ?? ''))
        .map((part, index) => (
          <Part key={index} part={part} />
        ))}
      <span class="on-hover floating">
        <CopyButton title={t('Copy Message')} text={() => input.flatMap(({ text }) => text ?? []).join('\n\n')} />
        {canResend && !isGuidance && (
          <IconButton
            icon="edit"
            title={t('Edit and Resend')}
            onClick={({ detail }) => detail <= 1 && post({ type: 'editAndResend', turnId: item.turnId, input })}
          />
        )}
      </span>
    </article>
  );
}
