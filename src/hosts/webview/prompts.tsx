import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApprovalDecision, ApprovalRequest, UserInputRequest } from '../../protocol/threads';
import type { ChatView, FromPage } from '../../state/chatMessages';
import { applyToComposer } from './composer';
import { Button, FileButton, Icon } from './controls';
import { post, t } from './host';

/** Control and direction characters could make a command look like another one. */
const withHiddenShown = (text: string): string =>
  text.replace(/[^\P{C}\n\t]/gu, character => `\\u{${character.codePointAt(0)?.toString(16)}}`);

/** The card is about to go, and a keyboard user's place would go with it. */
function reply(message: FromPage): void {
  post(message);
  applyToComposer({ type: 'focus' });
}

function ApprovalCard({ id, request, hasDiff }: { id: string; request: ApprovalRequest; hasDiff: boolean }): VNode {
  const { approvalType, operation, target, reason, changes } = request;
  const isShell = approvalType === 'shell';
  const title = isShell
    ? t('Run this command?')
    : approvalType !== 'file'
      ? t('Allow this action?')
      : /^(edit|write)$/.test(operation)
        ? t('Make this change?')
        : t('Allow this file access?');
  const decide = (decision: ApprovalDecision) => (): void => reply({ type: 'decide', key: id, decision });
  return (
    <section class="panel prompt" role="group" aria-label={title}>
      <h2>
        <Icon name="shield" />
        {title}
      </h2>
      {hasDiff ? (
        (changes ?? [{ path: target }]).map(change => (
          <FileButton
            key={change.path}
            {...change}
            title={t('Show the change in the diff editor')}
            onClick={() => post({ type: 'showProposal', key: id, path: change.path })}
          />
        ))
      ) : (
        <pre tabIndex={0}>{withHiddenShown(isShell ? operation : `${operation} ${target}`)}</pre>
      )}
      {isShell && target && <p class="aside">{t('in {0}', target)}</p>}
      {reason && reason !== operation && !hasDiff && <p class="aside">{reason}</p>}
      <div class="actions">
        <Button primary onClick={decide('accept')}>
          {t('Allow')}
        </Button>
        <Button title={t('Also allows the same request again in this thread')} onClick={decide('acceptForSession')}>
          {t('Allow for This Thread')}
        </Button>
        <Button onClick={decide('decline')}>{t('Deny')}</Button>
      </div>
    </section>
  );
}

function QuestionCard({ id, request: { questions, isBlocking } }: { id: string; request: UserInputRequest }): VNode {
  const [chosen, setChosen] = useState<Record<string, string>>({});
  const choose = (questionId: string, answer: string): void => setChosen({ ...chosen, [questionId]: answer });
  const answers = Object.fromEntries(
    Object.entries(chosen)
      .filter(([, answer]) => answer)
      .map(([questionId, answer]) => [questionId, { answers: [answer] }]),
  );
  return (
    <section class="panel prompt" role="group" aria-label={t('The agent has a question')}>
      {questions.map(question => (
        <fieldset key={question.id}>
          <legend>{question.question}</legend>
          {question.options?.map(({ label, description }) => (
            <label key={label}>
              <input
                type="radio"
                name={id + question.id}
                checked={chosen[question.id] === label}
                onChange={() => choose(question.id, label)}
              />
              <span>
                {label} <span class="aside">{description}</span>
              </span>
            </label>
          ))}
          {(question.isOther || !question.options?.length) && (
            <input
              {...(question.isSecret ? { type: 'password' } : { type: 'text' })}
              aria-label={t('Your own answer')}
              placeholder={t('Your own answer')}
              onInput={event => choose(question.id, event.currentTarget.value)}
            />
          )}
        </fieldset>
      ))}
      <div class="actions">
        <Button primary onClick={() => reply({ type: 'answer', key: id, answers })}>
          {t('Answer')}
        </Button>
        <Button onClick={() => reply(isBlocking ? { type: 'stop' } : { type: 'answer', key: id, answers: {} })}>
          {isBlocking ? t('Stop') : t('Skip')}
        </Button>
      </div>
    </section>
  );
}

/** A card never takes the focus, so that a key meant for the composer cannot answer it. */
export function PromptCard({ entry: { key, prompt, hasDiff } }: { entry: ChatView['prompts'][number] }): VNode {
  return prompt.kind === 'approval' ? (
    <ApprovalCard id={key} request={prompt} hasDiff={hasDiff} />
  ) : (
    <QuestionCard id={key} request={prompt} />
  );
}
