import { expect, test } from "vitest";
import {
  formatChange,
  formatClauses,
  formatRandom,
  parseChange,
  parseClauses,
  parseLiteral,
  parseRandom,
} from "../../editor/panel/expressions/comparison";
import { REFERENCES } from "../references";

test.each([
  "state.score >= 6.5",
  "state.score_total != -1",
  'state.svar.contains("a && b")',
  'state.svar == "say \\"hi\\" || æ"',
  'state.score > 1 && state.verdict == "right"',
  "state.done == true || state.score < 0",
  'state["is right"] == true && size(state.gone.rows) > 1',
  'state.svar == true || state.done > 1 || state.score.contains("a") || state.notes == "7"',
  "",
])("the menus reproduce %j", (code) => {
  expect(formatClauses(parseClauses(code, REFERENCES)!)).toBe(code);
});

test.each([
  ["state.done", "state.done == true"],
  ["!state.done", "state.done == false"],
  ['state.verdict in ["right", "a, b"]', 'state.verdict == "right" || state.verdict == "a, b"'],
])("%j is normalized to %j", (code, expected) => {
  expect(formatClauses(parseClauses(code, REFERENCES)!)).toBe(expected);
});

test.each([
  "state.score > 1 && state.done || state.score < 0",
  "state.score + 1 > 2",
  "state.svar.trim() == 1",
  "!state.score > 1",
])("the menus cannot represent %j", (code) => {
  expect(parseClauses(code, REFERENCES)).toBeNull();
});

test("a deleted field keeps its name in the menus", () => {
  const [{ left, value }] = parseClauses('!state["is right"]', REFERENCES)!.parts;
  expect([left.label, left.kind, value]).toEqual(["is right", "boolean", "false"]);
});

test.each(["random_int(1, 9)", 'random_int("x", 9)', "shuffle(state.notes)", "sample(state.notes, 2)"])(
  "the random value %j round-trips",
  (code) => expect(formatRandom(parseRandom(code, REFERENCES)!)).toBe(code),
);

test("a decimal comma is formatted as a point", () => {
  const parts = [{ left: REFERENCES[0], operator: ">", value: "6,5" }];
  expect(formatClauses({ join: "&&", parts })).toBe("state.score > 6.5");
});

test.each([
  ["007", 7],
  ['"a\\nb"', "a\nb"],
  ["false", false],
  ["1 + 1", undefined],
  ["null", undefined],
])("the literal %j has the value %j", (code, expected) => {
  expect(parseLiteral(code)).toBe(expected);
});

test.each([
  ["state.score", "state.score + 1", "add", "1"],
  ["state.score", "state.score - state.score_total", "subtract", "state.score_total"],
  ["state.score", "state.score_total", "set", "state.score_total"],
  ["state.notes", "state.notes + [state.svar]", "append", "state.svar"],
  ["state.notes", "[]", "set", "[]"],
  ["state.score", "state.score + random_int(-5, 5)", "add", "random_int(-5, 5)"],
  ["state.notes", "sample(state.notes, 3)", "set", "sample(state.notes, 3)"],
  ["state.score", 'state["was deleted"]', "set", 'state["was deleted"]'],
])("an update of %s to %j round-trips", (fieldCode, code, operation, operand) => {
  const change = parseChange(fieldCode, code, REFERENCES)!;
  expect([change, formatChange(fieldCode, change)]).toEqual([{ operation, operand }, code]);
});

test("an update with a compound operand is left as code", () => {
  expect(parseChange("state.score", "state.score + 2 * 3", REFERENCES)).toBeNull();
});
