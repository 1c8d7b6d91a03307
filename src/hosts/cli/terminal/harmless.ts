/** Control characters but tab and newline, and the marks that reorder text. */
const ACTIVE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

const spelled = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Text from elsewhere, with whatever a terminal would act on spelled out. In JSON, it stays the same JSON. */
export const harmless = (text: string): string => text.replace(/\r(?=\n)/g, '').replace(ACTIVE, spelled);

export const harmlessLine = (text: string): string => harmless(text).replace(/\s*\n\s*/g, ' ');
