// A sign-in has no turn whose card could show the agent's questions, so they come as the editor's own prompts.
import * as vscode from 'vscode';
import type { Answers, Question } from '../../../../protocol/threads';
import { isAnswered, takesText } from '../../../../state/questions';
import { rememberSecret } from '../../../../system/logging/secrets';
import { asText } from '../../toasts';

const { t } = vscode.l10n;

async function typeAnswer(question: Question): Promise<string[] | undefined> {
  const listOf = (text: string): string[] => (text.trim() ? [text.trim()] : []);
  const typed = await vscode.window.showInputBox({
    title: t('Sign In'),
    prompt: asText(question.question),
    password: question.isSecret,
    ignoreFocusOut: true,
    validateInput: text =>
      isAnswered(question, listOf(text)) ? undefined : question.isNumber ? t('A number') : t('Required'),
  });
  return typed === undefined ? undefined : listOf(question.isSecret ? rememberSecret(typed) : typed);
}

async function pickAnswer(question: Question): Promise<string[] | undefined> {
  const items: (vscode.QuickPickItem & { answer?: string })[] = [
    ...(question.options ?? []).map(({ label, description = '' }) => ({
      label: asText(label),
      detail: asText(description),
      answer: label,
    })),
    ...(takesText(question) ? [{ label: t('Your own answer') }] : []),
  ];
  const options = { title: asText(question.question), canPickMany: question.allowsSeveral, ignoreFocusOut: true };
  const picked = await vscode.window.showQuickPick(items, options);
  if (!picked) return undefined;
  const all = [picked].flat();
  const own = all.every(({ answer }) => answer) ? [] : await typeAnswer(question);
  return own && [...all.flatMap(({ answer }) => answer ?? []), ...own];
}

/** None, if the user gives up at any of them. */
export async function askDuringSignIn(questions: Question[]): Promise<Answers> {
  const all: Answers = {};
  for (const question of questions) {
    const answers = await (question.options?.length ? pickAnswer : typeAnswer)(question);
    if (!answers) return {};
    all[question.id] = { answers };
  }
  return all;
}
