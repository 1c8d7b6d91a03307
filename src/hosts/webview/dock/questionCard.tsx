import type { VNode } from 'preact';
import type { Answers, Question, UserInputRequest } from '../../../protocol/threads';
import { isAnswered, takesText } from '../../../state/questions';
import { isComposing } from '../composer/composer';
import { Button, Icon } from '../controls';
import { post, t } from '../host';
import { Asker } from './asker';
import { useKept } from './useKept';

interface Props {
  request: UserInputRequest;
  requestKey: string;
  isArmed: boolean;
  answer: (reply: { answers: Answers }) => void;
}

interface Given {
  chosen: string[];
  own: string;
}
type AllGiven = Partial<Record<string, Given>>;

const NOTHING: Given = { chosen: [], own: '' };
const answersIn = ({ chosen, own }: Given = NOTHING): string[] => (own.trim() ? [...chosen, own] : chosen);

function Field({ question, given, give }: { question: Question; given: Given; give: (given: Given) => void }): VNode {
  const { id, options, isSecret, allowsSeveral, isRequired, isNumber } = question;
  const { chosen, own } = given;
  const toggled = (label: string): string[] =>
    chosen.includes(label) ? chosen.filter(other => other !== label) : [...chosen, label];
  return (
    <fieldset>
      <legend>
        {question.question} {isRequired && <span class="aside">{t('Required')}</span>}
      </legend>
      {options?.map(({ label, description }) => (
        <label key={label}>
          <input
            {...(allowsSeveral ? { type: 'checkbox' } : { type: 'radio' })}
            name={id}
            checked={chosen.includes(label)}
            onChange={() => give(allowsSeveral ? { chosen: toggled(label), own } : { chosen: [label], own: '' })}
          />
          <span>
            {label} <span class="aside">{description}</span>
          </span>
        </label>
      ))}
      {takesText(question) && (
        <input
          {...(isSecret ? { type: 'password' } : { type: 'text' })}
          aria-label={t('Your own answer')}
          placeholder={isNumber ? t('A number') : t('Your own answer')}
          value={own}
          onInput={event => give({ chosen: allowsSeveral ? chosen : [], own: event.currentTarget.value })}
        />
      )}
      {isNumber && own.trim() && !isAnswered(question, [own]) && <p class="note problem">{t('A number')}</p>}
    </fieldset>
  );
}

export function QuestionCard({
  request: { questions, isBlocking, subAgent },
  requestKey,
  isArmed,
  answer,
}: Props): VNode {
  const [given = {}, setGiven] = useKept<AllGiven>(requestKey, all =>
    Object.fromEntries(questions.flatMap(({ id, isSecret }) => (isSecret ? [] : [[id, all[id]]]))),
  );
  const answers: Answers = Object.fromEntries(
    questions.flatMap(({ id }) => (answersIn(given[id]).length > 0 ? [[id, { answers: answersIn(given[id]) }]] : [])),
  );
  const canAnswer =
    isArmed && Object.keys(answers).length > 0 && questions.every(one => isAnswered(one, answersIn(given[one.id])));
  const answerOnEnter = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && !isComposing(event) && canAnswer && questions.every(({ id }) => answers[id]))
      answer({ answers });
  };
  const title = t('The agent has a question');
  return (
    <section class="card prompt" role="group" aria-label={title}>
      <h2>
        <Icon name="question" />
        {title}
      </h2>
      <Asker subAgent={subAgent} />
      <div class="scrolls" onKeyDown={answerOnEnter}>
        {questions.map(question => (
          <Field
            key={question.id}
            question={question}
            given={given[question.id] ?? NOTHING}
            give={one => setGiven({ ...given, [question.id]: one })}
          />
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
