import '@vscode/codicons/dist/codicon.css';
import './styles/base.css';
import './styles/layout.css';
import './styles/dock.css';
import './styles/composer.css';
import './styles/transcript.css';
import './styles/markdown.css';
import { render } from 'preact';
import type { ToPage } from '../../state/chatMessages';
import { reduceTranscript, type Transcript } from '../../state/transcript';
import { box } from './composer/box';
import { post, recall, remember, setPlace, setStrings } from './host';
import { Page, type PageState } from './page';
import { live } from './signals';

const root = document.body.appendChild(document.createElement('div'));
let state: PageState = {};
/** Has each delta, whereas `state` keeps the last transcript that differed in more than that. */
let transcript: Transcript | undefined;

const differsBeyondText = (a: Transcript | undefined, b: Transcript | undefined): boolean =>
  (['thread', 'chunks', 'turns', 'lastTurnId', 'hasOlder', 'holdUp', 'jobUpdates'] as const).some(
    part => a?.[part] !== b?.[part],
  );

function reduce(message: ToPage): PageState {
  switch (message.type) {
    case 'view':
      return { ...state, view: message.view };
    case 'changes':
      return { ...state, changes: message.changes };
    case 'revealRow':
      return { ...state, revealed: { key: message.key } };
    case 'transcript':
      transcript = message.transcript;
      return { ...state, transcript, revealed: undefined };
    case 'facts':
      transcript = message.facts.reduce(reduceTranscript, transcript);
      return differsBeyondText(transcript, state.transcript) ? { ...state, transcript } : state;
    default:
      return state;
  }
}

window.addEventListener('message', ({ data: message }: MessageEvent<ToPage>) => {
  if (message.type === 'strings') setStrings(message.strings);
  const before = state;
  state = reduce(message);
  live.value = transcript?.live ?? {};
  if (state !== before) render(<Page {...state} />, root);
  if (message.type !== 'view') return;
  setPlace(message.view.place);
  remember(box.text);
});
window.addEventListener('focus', () => post({ type: 'focused' }));

post({ type: 'ready', memory: recall() });
