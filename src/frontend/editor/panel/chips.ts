// A text box displays `{{ state.score }}` as the chip "score". A chip is text between two invisible delimiters,
// so the input stays a plain textarea, with the browser's own caret, undo and spell checking.
import type { ReferenceView } from "../views.gen";

const [CHIP_START, CHIP_END] = ["\u2060\u202f", "\u202f\u2060"];
const CHIP_PATTERN = /\u2060\u202f([^\u2060]*)\u202f\u2060/g;
const PLACEHOLDER_PATTERN = /\{\{ *(.*?) *\}\}/g;

const findByLabel = (label: string, references: ReferenceView[]) => references.find((other) => other.label === label);

export function encodeChips(text: string, references: ReferenceView[]): string {
  return text.replace(PLACEHOLDER_PATTERN, (placeholder, code) => {
    const reference = references.find((other) => other.code === code);
    return reference && findByLabel(reference.label, references) === reference
      ? CHIP_START + reference.label + CHIP_END
      : placeholder;
  });
}

export function decodeChips(displayedText: string, references: ReferenceView[]): string {
  const decodeChip = (_: string, label: string) => {
    const reference = findByLabel(label, references);
    return reference ? `{{ ${reference.code} }}` : label;
  };
  return displayedText.replace(CHIP_PATTERN, decodeChip).replace(/\u2060\u202f|\u202f\u2060/g, "");
}

/** Formats each chip as "[label]", for a context that renders only plain text. */
export const formatChipsAsText = (text: string, references: ReferenceView[]) =>
  encodeChips(text, references).replace(CHIP_PATTERN, "[$1]");

export const findChipRanges = (displayedText: string) =>
  [...displayedText.matchAll(CHIP_PATTERN)].map((chip) => [chip.index, chip.index + chip[0].length]);

/** Splits the text so that each odd index holds a chip or an expression. */
export const splitAtChips = (displayedText: string) =>
  displayedText.split(/(\u2060\u202f[^\u2060]*\u202f\u2060|\{\{.*?\}\})/);
