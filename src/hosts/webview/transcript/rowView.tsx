import { Component, type VNode } from 'preact';
import type { ThreadItem } from '../../../protocol/items';
import { headingOf, type Block, type Nesting } from '../../../state/outline';
import type { Row } from '../../../state/rows';
import { asTitle } from '../../../state/toastRules';
import { textOf } from '../../../state/transcript';
import { isFromCheck } from '../../../state/userMessages';
import { Boundary, Fold, Icon } from '../controls';
import { t } from '../host';
import { Markdown } from '../markdown/markdown';
import { useLive } from '../signals';
import { Output } from './output';
import { CheckMessage, OwnCommandStep } from './ownCommandStep';
import { Refusal } from './refusal';
import { Edits, Lookups, ToolStep } from './steps';
import { SubAgentStep } from './subAgentStep';
import { UserMessage } from './userMessage';

function AgentMessage({ item }: { item: ThreadItem }): VNode {
  return (
    <article class="row agent" aria-label={item.type === 'subAgentMessage' ? t('Sub-agent') : t('Agent')}>
      <Markdown text={textOf(useLive(!item.completed), item)} />
    </article>
  );
}

function Reasoning({ item }: { item: ThreadItem }): VNode {
  const text = textOf(useLive(!item.completed), item);
  const summary = (
    <>
      <Icon name="lightbulb" />
      <span class="name">{headingOf(text) || t('Reasoning')}</span>
    </>
  );
  return (
    <Fold className="row step reasoning" summary={summary}>
      {() => <Markdown text={text} />}
    </Fold>
  );
}

function noticeText({
  kind = '',
  text,
  message,
  fallbackText,
  files = '',
}: ThreadItem<'systemNotice'>['payload']): string {
  const translated: Partial<Record<string, string>> = {
    contextLost: t('The agent could not restore this conversation, so it was given the messages above as text.'),
    contextMoved: t('The agent was given the conversation so far.'),
    contextHandoff: t('The agent was given the conversation so far.'),
    noOutput: t('The agent ended the turn without an answer.'),
    compacted: t('Earlier messages were summarised.'),
    forked: t('This thread was forked here.'),
    imported: t("Turns from the agent's own history end here. They cannot be undone."),
    filesUndone: t('Changes were undone in {0}.', files),
    filesReverted: t('Changes were reverted in {0}.', files),
    filesRedone: t('Changes were redone in {0}.', files),
    filesMerged: t('Changes were merged into the folder: {0}.', files),
  };
  // The bundled runtime's text for these is meant for the agent.
  if (kind.startsWith('files') && translated[kind]) return translated[kind];
  // A server's own words are more exact, but they are English.
  const own = text ?? fallbackText ?? message;
  const prefersOwn = !document.documentElement.lang.startsWith('zh');
  return (prefersOwn ? (own ?? translated[kind]) : (translated[kind] ?? own)) ?? asTitle(kind);
}

/** A question that waits has its card. This is the record of one that was answered. */
function Question({ row: { items } }: { row: Row }): VNode | null {
  const answers = items.userInputResponse?.payload.response?.answers;
  if (!items.userInputResponse) return null;
  return (
    <dl class="row question">
      {items.userInputRequest?.payload.questions?.map(({ id, question, isSecret }) => (
        <div key={id}>
          <dt>{question}</dt>
          <dd>{!answers?.[id] ? t('Not answered') : isSecret ? '••••••' : answers[id].answers.join(', ')}</dd>
        </div>
      ))}
    </dl>
  );
}

interface Props {
  block: Block;
  /** Its turn is running. */
  active: boolean;
  canResend: boolean;
  nesting: Nesting;
}

const isAsking = ({ items }: Row): boolean => !!items.approvalRequest && !items.approvalResponse;

function Content(props: Props): VNode | null {
  const { block, active, canResend, nesting } = props;
  const { key, kind, rows } = block;
  const [row] = rows;
  if (row.items.subAgent) {
    const steps = nesting.get(key) ?? [];
    return (
      <SubAgentStep item={row.items.subAgent} active={active} isWaiting={steps.some(step => step.rows.some(isAsking))}>
        {isRunning =>
          steps.map(step => (
            <BlockView {...props} key={step.key} block={step} active={isRunning || (active && nesting.has(step.key))} />
          ))
        }
      </SubAgentStep>
    );
  }
  if (kind === 'edits') return <Edits rows={rows} />;
  if (rows.length > 1) return <Lookups rows={rows} active={active} />;
  if (row.kind === 'tool') return <ToolStep row={row} active={active} />;
  if (row.kind === 'ownCommand') return <OwnCommandStep row={row} active={active} />;
  if (row.kind === 'question') return <Question row={row} />;
  const { userMessage, reasoningContent, systemNotice, error, unreadable } = row.items;
  const agentMessage = row.items.agentMessage ?? row.items.subAgentMessage;
  if (userMessage && isFromCheck(userMessage)) return <CheckMessage item={userMessage} />;
  if (userMessage) return <UserMessage item={userMessage} canResend={canResend} />;
  if (agentMessage) return <AgentMessage item={agentMessage} />;
  if (reasoningContent) return <Reasoning item={reasoningContent} />;
  if (systemNotice?.payload.grant) return <Refusal grant={systemNotice.payload.grant} />;
  if (systemNotice) return <p class="row notice">{noticeText(systemNotice.payload)}</p>;
  if (error)
    return (
      <p class="row note problem">
        <Icon name="error" />
        {error.payload.message}
      </p>
    );
  return (
    <div class="row unreadable">
      <Output text={unreadable?.payload.text ?? ''} />
    </div>
  );
}

/** One row, or a run of like ones. It is redrawn only when one of them changes, or it has steps below it. */
export class BlockView extends Component<Props> {
  override shouldComponentUpdate({ block: { key, kind, rows }, active, canResend, nesting }: Props): boolean {
    if (nesting.has(key)) return true;
    const { block, ...now } = this.props;
    const hasSameRows = rows.length === block.rows.length && rows.every((row, index) => row === block.rows[index]);
    return !hasSameRows || kind !== block.kind || active !== now.active || canResend !== now.canResend;
  }

  render(props: Props): VNode {
    return (
      <div data-row={props.block.key}>
        <Boundary data={props.block.rows}>
          <Content {...props} />
        </Boundary>
      </div>
    );
  }
}
