import type { Question } from '../protocol/threads';

export const takesText = ({ isOther, options }: Question): boolean => isOther !== false || !options?.length;

/** Whether a question may go back to the agent with these answers, which may be none. */
export const isAnswered = ({ isRequired, isNumber }: Question, answers: string[]): boolean =>
  answers.length === 0 ? !isRequired : !isNumber || answers.every(answer => Number.isFinite(Number(answer)));
