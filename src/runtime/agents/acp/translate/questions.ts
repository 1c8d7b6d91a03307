// An agent's form as questions, and the answers as that form's content.
import type { CreateElicitationRequest, CreateElicitationResponse } from '@agentclientprotocol/sdk';
import type { Question, Reply } from '../../../model';
import { asList, asObject, asText, at } from '../loose';

type Value = string | number | boolean | string[];

interface Field {
  question: Question;
  type: unknown;
  /** By label. */
  values: Map<string, Value>;
  /** Agents take free text beside a choice in a field of its own. */
  noteKey?: string;
  /** The choice that says "see the note". */
  otherValue?: Value;
}

function choicesOf(property: unknown): { label: string; description: string; value: Value }[] {
  if (at(property, 'type') === 'boolean')
    return [true, false].map(value => ({ label: value ? 'Yes' : 'No', description: '', value }));
  const holder = at(property, 'items') ?? property;
  return asList(at(holder, 'oneOf') ?? at(holder, 'anyOf') ?? at(holder, 'enum')).map(choice => {
    const value = String(at(choice, 'const') ?? choice);
    return { label: asText(at(choice, 'title')) ?? value, description: asText(at(choice, 'description')) ?? '', value };
  });
}

function fieldsOf(properties: Record<string, unknown>, message: string, required: unknown[]): Field[] {
  const noteKeyOf = (key: string): string | undefined =>
    ['_custom', '_note', '_other'].map(suffix => key + suffix).find(other => Object.hasOwn(properties, other));
  const notes = new Set(Object.keys(properties).map(noteKeyOf));
  const keys = Object.keys(properties).filter(key => !notes.has(key));
  return keys.map(id => {
    const property = properties[id];
    const type = at(property, 'type');
    const noteKey = noteKeyOf(id);
    const all = choicesOf(property);
    const other = noteKey ? all.find(({ label }) => /^(none of the above|other)$/i.test(label)) : undefined;
    const choices = all.filter(choice => choice !== other);
    // Each agent puts the question in another of these places.
    const own = [at(property, 'description'), at(property, 'title')].flatMap(text => asText(text) || []);
    const texts = keys.length === 1 ? [...own, message] : own;
    const question = texts.find(text => /[?？]\s*$/.test(text)) ?? [message, own[0] ?? id].filter(Boolean).join('\n');
    return {
      question: {
        id,
        question,
        header: own.findLast(text => !question.includes(text)) ?? '',
        options: choices.map(({ label, description }) => ({ label, description })),
        isOther: !!noteKey || choices.length === 0,
        isSecret: at(property, '_meta', 'codex', 'isSecret') === true,
        ...(type === 'array' && choices.length > 0 && { allowsSeveral: true }),
        ...(required.includes(id) && { isRequired: true }),
        ...((type === 'number' || type === 'integer') && { isNumber: true }),
      },
      type,
      values: new Map(choices.map(({ label, value }) => [label, value])),
      noteKey,
      otherValue: other?.value,
    };
  });
}

function contentOf(
  { question: { id }, type, values, noteKey, otherValue }: Field,
  answers: string[] = [],
): [string, Value][] {
  const chosen = answers.flatMap(answer => values.get(answer) ?? []);
  const typed = answers.filter(answer => !values.has(answer)).join('\n');
  const own = type === 'number' || type === 'integer' ? Number(typed) : typed;
  const value =
    type === 'array' ? chosen.map(String) : (chosen[0] ?? (typed ? (noteKey ? otherValue : own) : undefined));
  const entries: [string, Value][] = value === undefined || Number.isNaN(value) ? [] : [[id, value]];
  return noteKey && typed ? [...entries, [noteKey, typed]] : entries;
}

/** A form with no fields asks for a yes or a no. */
const confirmation = { confirmed: { type: 'boolean', title: 'Go on?' } };

export async function askThrough(
  request: CreateElicitationRequest,
  ask: (questions: Question[]) => Promise<Reply>,
): Promise<CreateElicitationResponse> {
  if (request.mode !== 'form') return { action: 'decline' };
  const properties = asObject(at(request, 'requestedSchema', 'properties'));
  const isEmpty = Object.keys(properties).length === 0;
  const required = asList(at(request, 'requestedSchema', 'required'));
  const fields = fieldsOf(isEmpty ? confirmation : properties, request.message, required);
  const questions = fields.map(({ question }) => (isEmpty ? { ...question, question: request.message } : question));
  const { decision, answers = {} } = await ask(questions);
  const content = Object.fromEntries(fields.flatMap(field => contentOf(field, answers[field.question.id])));
  if (decision === 'cancel') return { action: 'cancel' };
  if (isEmpty) return content.confirmed ? { action: 'accept', content: {} } : { action: 'decline' };
  const isWhole = questions.every(({ id, isRequired }) => !isRequired || answers[id]?.length);
  return isWhole && Object.keys(content).length > 0 ? { action: 'accept', content } : { action: 'decline' };
}
