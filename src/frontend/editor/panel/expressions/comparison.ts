// Parses and formats the subset of expressions that the menus can represent.
import type { PhraseKey } from "../../../shared/phrases";
import type { ReferenceView } from "../../views.gen";
import { parseNumber } from "../numbers";

const STRING_PATTERN = String.raw`"(?:\\["\\nt]|[^"\\\p{Cc}])*"`;
const LITERAL_PATTERN = String.raw`true|false|-?\d+(?:\.\d+)?|${STRING_PATTERN}`;

/** Returns undefined unless `code` is a single number, string or boolean literal. */
export const parseLiteral = (code: string): string | number | boolean | undefined =>
  new RegExp(`^(?:${LITERAL_PATTERN})$`, "u").test(code) ? JSON.parse(code.replace(/^(-?)0+(?=\d)/, "$1")) : undefined;

const ACCESS_PATTERN = String.raw`\.([\p{L}_][\p{L}\p{M}\p{N}_]*)(?![\p{L}\p{M}\p{N}_(])|\[(${STRING_PATTERN})\]`;
const FIELD_PATTERN = `state(?:${ACCESS_PATTERN})+`;
/** Matches the code of a reference to memory, even if its field has been deleted. */
const REFERENCE_PREFIX = new RegExp(String.raw`^(?:${FIELD_PATTERN}|size\(${FIELD_PATTERN}\))`, "u");

/** Returns undefined unless `code` is one of `references`, or has the syntax of a reference to memory. */
export function getReferenceLabel(code: string, references: ReferenceView[]): string | undefined {
  const label = references.find((reference) => reference.code === code)?.label;
  if (label !== undefined || REFERENCE_PREFIX.exec(code)?.[0] !== code) return label;
  const accesses = [...code.matchAll(new RegExp(ACCESS_PATTERN, "gu"))];
  return accesses.map(([, name, quotedName]) => name ?? JSON.parse(quotedName)).join(" · ");
}

/** A reference, an operator and a literal. */
export interface Comparison {
  left: ReferenceView;
  operator: string;
  value: string;
  /** The code of `value`, if it is not of the type that `left` now has. It is kept until the user replaces it. */
  mismatchedLiteral?: string;
}

const EQUALITY_OPERATORS: [string, PhraseKey][] = [
  ["==", "editor.is"],
  ["!=", "editor.isNot"],
];

const ORDER_OPERATORS: [string, PhraseKey][] = [
  [">", "editor.moreThan"],
  [">=", "editor.atLeast"],
  ["<", "editor.lessThan"],
  ["<=", "editor.atMost"],
];
const TEXT_OPERATORS: [string, PhraseKey][] = [["contains", "editor.contains"]];
export const OPERATOR_PHRASES = Object.fromEntries([...EQUALITY_OPERATORS, ...ORDER_OPERATORS, ...TEXT_OPERATORS]);

export function listOperators({ kind, values }: ReferenceView): [string, PhraseKey][] {
  if (kind === "number") return [...EQUALITY_OPERATORS, ...ORDER_OPERATORS];
  return kind === "string" && !values.length ? [...EQUALITY_OPERATORS, ...TEXT_OPERATORS] : EQUALITY_OPERATORS;
}

export const isComparable = ({ kind }: ReferenceView) => ["string", "number", "boolean"].includes(kind);

export function createDefaultComparison(left: ReferenceView): Comparison {
  return { left, operator: "==", value: { boolean: "true", number: "0" }[left.kind as string] ?? left.values[0] ?? "" };
}

function formatComparison({ left, operator, value, mismatchedLiteral }: Comparison): string {
  const isUnquoted = left.kind === "boolean" || (left.kind === "number" && typeof parseNumber(value) === "number");
  const literal = mismatchedLiteral ?? (isUnquoted ? String(parseNumber(value)) : JSON.stringify(value));
  return operator === "contains" ? `${left.code}.contains(${literal})` : `${left.code} ${operator} ${literal}`;
}

/** A comparison whose field was deleted, or has changed its type, still parses, so that the menus can correct it. */
function parseComparison(text: string, references: ReferenceView[]): Comparison | null {
  const pattern = new RegExp(
    String.raw`^(?:\s*(==|!=|>=|<=|>|<)\s*(${LITERAL_PATTERN})|\.(contains)\((${LITERAL_PATTERN})\)|)$`,
    "u",
  );
  const isNegated = text.trim().startsWith("!");
  const code = text.trim().slice(Number(isNegated));
  for (const leftCode of [...references.map((reference) => reference.code), REFERENCE_PREFIX.exec(code)?.[0]]) {
    const match = leftCode && code.startsWith(leftCode) && pattern.exec(code.slice(leftCode.length));
    if (!match || (isNegated && match[0])) continue;
    const literal = match[2] ?? match[4] ?? String(!isNegated);
    const value = parseLiteral(literal);
    const left = references.find((reference) => reference.code === leftCode && isComparable(reference)) ?? {
      code: leftCode,
      label: getReferenceLabel(leftCode, references)!,
      kind: typeof value as ReferenceView["kind"],
      values: [],
      field: null,
    };
    const comparison = { left, operator: match[1] ?? match[3] ?? "==", value: String(value) };
    return typeof value === left.kind ? comparison : { ...comparison, mismatchedLiteral: literal };
  }
  return null;
}

/** Comparisons of which all, or any, must be true. */
export interface Clauses {
  join: "&&" | "||";
  parts: Comparison[];
}

export const formatClauses = ({ join, parts }: Clauses) => parts.map(formatComparison).join(` ${join} `);

function splitOutsideQuotes(code: string, separator: string): string[] {
  const masked = code.replace(/"(?:\\.|[^"\\])*"/g, (text) => "_".repeat(text.length));
  let end = -separator.length;
  return masked
    .split(separator)
    .map(({ length }) => code.slice(end + separator.length, (end += separator.length + length)));
}

/** Returns null if the menus cannot represent `code`. */
export function parseClauses(code: string, references: ReferenceView[]): Clauses | null {
  if (!code.trim()) return { join: "&&", parts: [] };
  const [, left, list] = /^(.+?) in \[(.+)\]$/.exec(code.trim()) ?? [];
  const candidates: [Clauses["join"], string[]][] = [
    ["&&", splitOutsideQuotes(code, "&&")],
    ["||", splitOutsideQuotes(code, "||")],
    ["||", list ? splitOutsideQuotes(list, ",").map((value) => `${left} == ${value.trim()}`) : [""]],
  ];
  for (const [join, texts] of candidates) {
    const parts = texts.map((text) => parseComparison(text, references));
    if (parts.every((part) => part !== null)) return { join, parts };
  }
  return null;
}

/** The bounds and the count are the text of their inputs. An empty `count` stands for all items. */
export type RandomValue = { low: string; high: string } | { list: string; count: string };

export function formatRandom(random: RandomValue): string {
  const formatNumber = (text: string) => JSON.stringify(parseNumber(text));
  if ("low" in random) return `random_int(${formatNumber(random.low)}, ${formatNumber(random.high)})`;
  return random.count ? `sample(${random.list}, ${formatNumber(random.count)})` : `shuffle(${random.list})`;
}

export function parseRandom(code: string, references: ReferenceView[]): RandomValue | null {
  const matchCall = (pattern: string) => new RegExp(`^${pattern}$`, "u").exec(code)?.slice(1) ?? [];
  const [low, high] = matchCall(String.raw`random_int\((${LITERAL_PATTERN}), *(${LITERAL_PATTERN})\)`);
  if (low) return { low: String(parseLiteral(low)), high: String(parseLiteral(high)) };
  const [sampledList, count] = matchCall(String.raw`sample\((.+), *(${LITERAL_PATTERN})\)`);
  const list = sampledList ?? matchCall(String.raw`shuffle\((.+)\)`)[0];
  if (!list || getReferenceLabel(list, references) === undefined) return null;
  return { list, count: count ? String(parseLiteral(count)) : "" };
}

/** Returns whether the menus can represent `code` as one value. */
export const isOperand = (code: string, references: ReferenceView[]) =>
  code === "[]" ||
  parseLiteral(code) !== undefined ||
  getReferenceLabel(code, references) !== undefined ||
  parseRandom(code, references) !== null;

/** An update of a memory field. `operand` is code for which `isOperand` is true. */
export interface Change {
  operation: "set" | "add" | "subtract" | "append";
  operand: string;
}

export const formatChange = (fieldCode: string, { operation, operand }: Change) =>
  ({
    set: operand,
    add: `${fieldCode} + ${operand}`,
    subtract: `${fieldCode} - ${operand}`,
    append: `${fieldCode} + [${operand}]`,
  })[operation];

/** `fieldCode` is the expression that reads the field. Returns null if the menus cannot represent `code`. */
export function parseChange(fieldCode: string, code: string, references: ReferenceView[]): Change | null {
  const rest = code.trim().startsWith(fieldCode) ? code.trim().slice(fieldCode.length) : "";
  const candidates: [Change["operation"], string | undefined][] = [
    ["set", code.trim()],
    ["append", /^\s*\+\s*\[(.*)\]$/.exec(rest)?.[1]],
    ["add", /^\s*\+(.*)$/.exec(rest)?.[1]],
    ["subtract", /^\s*-(.*)$/.exec(rest)?.[1]],
  ];
  for (const [operation, text] of candidates) {
    const operand = text?.trim() ?? "";
    if (isOperand(operand, references)) return { operation, operand };
  }
  return null;
}
