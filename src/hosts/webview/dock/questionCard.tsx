import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Answers, UserInputRequest } from '../../../protocol/threads';
import { isComposing } from '../composer/composer';
import { Button, Icon } from '../controls';
import { post, t } from '../host';

interface Props {
  request: UserInputRequest;
  isArmed: boolean;
  answer: (reply: { answers: Answers }) => void;
}

interface Given {
  text: string;
  isOwn: boolean;
}

export function QuestionCard({ request: { questions, isBlocking }, isArmed, answer }: Props): VNode {
  const [given, setGiven] = useState<Partial<Record<string, Given>>>({});
  const answers: Answers = Object.fromEntries(
    questions.flatMap(({ id }) => (given[id]?.text.trim() ? [[id, { answers: [given[id].text] }]] : [])),
  );
  const canAnswer = isArmed && Object.keys(answers).length > 0;
  const answerOnEnter = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && !isComposing(event) && questions.every(({ id }) => answers[id])) answer({ answers });
  };
  const title = t('The agent has a question');
  return (
    <section class="card prompt" role="group" aria-label={title}>
      <h2>
        <Icon name="question" />
        {title}
      </h2>
      <div class="scrolls" onKeyDown={answerOnEnter}>
        {questions.map(({ id, question, options, isOther, isSecret }) => (
          <fieldset key={id}>
            <legend>{question}</legend>
            {options?.map(({ label, description }) => (
              <label key={label}>
                <input
                  type="radio"
                  name={id}
                  checked={!given[id]?.isOwn && given[id]?.text === label}
                  onChange={() => setGiven({ ...given, [id]: { text: label, isOwn: false } })}
                />
                <span>
                  {label} <span class="aside">{description}</span>
                </span>
              </label>
            ))}
            {(isOther !== false || !options?.length) && (
              <input
                {...(isSecret ? { type: 'password' } : { type: 'text' })}
                aria-label={t('Your own answer')}
                placeholder={t('Your own answer')}
                value={given[id]?.isOwn ? given[id].text : ''}
                onInput={event => setGiven({ ...given, [id]: { text: event.currentTarget.value, isOwn: true } })}
              />
            )}
          </fieldset>
        ))}
      </div>
      <div class="actions">
        <Button look="primary" disabled={!canAnswer} onClick={() => answer({ answers })}>
          {t('Answer')}
        </Button>
        <Button disabled={!isArmed} onClick={() => (isBlocking ? post({ type: 'stop' }) : answer({ answers: {} }))}>
          {isBlocking ? t('Stop') : t('Skip')}
        </Button>
      </div>
    </section>
  );
}
