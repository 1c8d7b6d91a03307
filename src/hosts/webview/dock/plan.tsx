import type { VNode } from 'preact';
import type { Plan } from '../../../protocol/threads';
import type { Todo } from '../../../state/toolSummary';
import { box } from '../composer/box';
import { Button, Fold, Icon } from '../controls';
import { post, t } from '../host';
import { Markdown } from '../markdown/markdown';

export function Checklist({ todos }: { todos: Todo[] }): VNode {
  const looks: Partial<Record<string, [icon: string, word: string]>> = {
    completed: ['pass-filled', t('Done')],
    in_progress: ['circle-large-filled', t('Working')],
    cancelled: ['circle-slash', t('Interrupted')],
  };
  return (
    <ul class="checklist">
      {todos.map(({ content, status }, index) => (
        <li key={index} data-status={status}>
          <Icon name={looks[status]?.[0] ?? 'circle-large-outline'} />
          <span>{content}</span>
          <span class="for-screen-readers">{looks[status]?.[1]}</span>
        </li>
      ))}
    </ul>
  );
}

export const progressOf = (todos: Todo[]): string =>
  `${todos.filter(({ status }) => status === 'completed').length}/${todos.length}`;

const PlanBody = ({ plan: { content, overview, todos = [] } }: { plan: Plan }): VNode => (
  <>
    {(content || overview) && <Markdown text={content || overview || ''} />}
    <Checklist todos={todos} />
  </>
);

/** Closed, it names the step that is under way. */
export function PlanPanel({ plan, hasRoom }: { plan: Plan; hasRoom: boolean }): VNode | null {
  const { title, overview, content, todos = [] } = plan;
  if (todos.length === 0 && !content && !overview) return null;
  const summary = (
    <>
      <Icon name="checklist" />
      <span class="name">
        {title || t('Plan')}{' '}
        <span class="aside when-closed">{todos.find(({ status }) => status === 'in_progress')?.content}</span>
      </span>
      {todos.length > 0 && <span class="aside">{progressOf(todos)}</span>}
    </>
  );
  return (
    <Fold
      className="plan"
      summary={summary}
      startsOpen={hasRoom && !content && todos.some(({ status }) => status !== 'completed')}
    >
      {() => <PlanBody plan={plan} />}
    </Fold>
  );
}

/** DotCraft's plan, which waits for the go-ahead without being a request. */
export function PlanCard({ plan }: { plan: Plan }): VNode {
  const title = t('Go ahead with this plan?');
  const accept = ({ detail }: MouseEvent): void => {
    if (detail <= 1) post({ type: 'acceptPlan' });
    box.focus();
  };
  return (
    <section class="card prompt" role="group" aria-label={title}>
      <h2>
        <Icon name="checklist" />
        {title}
      </h2>
      <div class="scrolls">
        <strong>{plan.title}</strong>
        <PlanBody plan={plan} />
      </div>
      <div class="actions">
        <Button look="primary" onClick={accept}>
          {t('Go Ahead')}
        </Button>
        <span class="aside">{t('Or say below what to change.')}</span>
      </div>
    </section>
  );
}
