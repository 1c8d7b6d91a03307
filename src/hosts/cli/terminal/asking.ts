// Puts an approval or a question to the user, in place.
import type { Reply } from '../../../client/threads/pendingRequests';
import type { PendingRequest } from '../../../protocol/threadFacts';
import type { Answers, ApprovalReply, ApprovalRequest, UserInputRequest } from '../../../protocol/threads';
import { isAnswered, takesText } from '../../../state/questions';
import { harmlessLine } from './harmless';
import type { Keyboard } from './keyboard';
import { err } from './output';
import { showAsker, showRequest, standingChoice } from './requestText';

function choicesOf(request: ApprovalRequest): [key: string, label: string, ApprovalReply][] {
  const { options = [] } = request;
  const choices: ReturnType<typeof choicesOf> = [
    ['y', 'allow', { decision: 'accept' }],
    ['n', 'deny (add a reason after it if you like)', { decision: 'decline' }],
  ];
  const [reach, always] = standingChoice(request);
  if (!request.plan && !request.grant) choices.push(['a', `always allow ${reach}`, always]);
  // The agent's own options matter where allow and deny cannot tell them apart.
  const count = (kind: string): number => options.filter(option => option.kind === kind).length;
  if (options.length > 0 && (count('allow_once') !== 1 || count('reject_once') > 1)) {
    for (const [index, { id, name, kind }] of options.entries())
      choices.push([
        String(index + 1),
        name,
        { decision: kind.startsWith('reject') ? 'decline' : 'accept', optionId: id },
      ]);
  }
  return choices;
}

async function askApproval(
  keyboard: Keyboard,
  request: ApprovalRequest,
  gone: AbortSignal,
): Promise<Reply | undefined> {
  const choices = choicesOf(request);
  for (const [key, label] of choices) err.line(`  ${key}  ${harmlessLine(label)}`, 'dim');
  for (;;) {
    const typed = await keyboard.ask(`Allow? [${choices.map(([key]) => key).join('/')}] `, gone);
    if (typed === undefined) return undefined;
    const [, word = '', reason] = /^\s*(\w*)[\s,]*(.*)$/.exec(typed) ?? [];
    const reply = choices.find(([key]) => key === word.toLowerCase().replace(/^(y)es$|^(n)o$/, '$1$2'))?.[2];
    if (reply?.decision === 'decline') return { ...reply, reason: reason || undefined };
    if (reply && !reason) return reply;
  }
}

async function askQuestions(
  keyboard: Keyboard,
  request: UserInputRequest,
  gone: AbortSignal,
): Promise<Reply | undefined> {
  const answers: Answers = {};
  showAsker(err, request);
  for (const asked of request.questions) {
    const { id, question, options = [], isSecret, allowsSeveral } = asked;
    err.line(`  ${question}`, 'bold');
    for (const [index, { label, description }] of options.entries())
      err.line(`  ${index + 1}  ${harmlessLine([label, description].filter(Boolean).join(': '))}`);
    const numbers = allowsSeveral ? 'Numbers' : 'Number';
    const prompt =
      options.length === 0 ? 'Answer: ' : takesText(asked) ? `${numbers}, or your own words: ` : `${numbers}: `;
    while (!answers[id]) {
      const typed = (await keyboard.ask(prompt, gone, { isSecret }))?.trim();
      if (typed === undefined) return undefined;
      const words = allowsSeveral ? typed.split(/[\s,]+/) : [typed];
      const chosen = words.flatMap(word => options[Number(word) - 1]?.label ?? []);
      const given = chosen.length === words.length ? chosen : typed && takesText(asked) ? [typed] : [];
      if (given.length > 0 && isAnswered(asked, given)) answers[id] = { answers: given };
    }
  }
  return { answers };
}

export function ask(keyboard: Keyboard, request: PendingRequest, gone: AbortSignal): Promise<Reply | undefined> {
  err.line(request.kind === 'question' ? 'The agent asks:' : 'The agent asks to:', 'yellow');
  if (request.kind === 'question') return askQuestions(keyboard, request, gone);
  showRequest(err, request);
  return askApproval(keyboard, request, gone);
}
