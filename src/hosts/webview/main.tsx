import '@vscode/codicons/dist/codicon.css';
import './styles/layout.css';
import './styles/composer.css';
import './styles/transcript.css';
import './styles/markdown.css';
import { render } from 'preact';
import type { ChatView, ToPage } from '../../state/chatMessages';
import { reduceTranscript, type Transcript } from '../../state/transcript';
import { applyToComposer } from './composer';
import { post, useStrings } from './host';
import { Page } from './page';

let view: ChatView | undefined;
let transcript: Transcript | undefined;
const root = document.body.appendChild(document.createElement('div'));

window.addEventListener('message', ({ data: message }: MessageEvent<ToPage>) => {
  if (message.type === 'strings') useStrings(message.strings);
  if (message.type === 'view') view = message.view;
  if (message.type === 'transcript') transcript = message.transcript;
  if (message.type === 'facts') transcript = message.facts.reduce(reduceTranscript, transcript);
  render(<Page view={view} transcript={transcript} />, root);
  applyToComposer(message);
});

post({ type: 'ready' });
