import { expect, test } from "vitest";
import { decodeChips, encodeChips, findChipRanges, formatChipsAsText } from "../../editor/panel/chips";
import { REFERENCES } from "../references";

const TEMPLATE = "Got {{ state.score }} of {{ state.score + 1 }}";

test("only a plain reference becomes a chip, and decoding restores the template", () => {
  expect(formatChipsAsText(TEMPLATE, REFERENCES)).toBe("Got [score] of {{ state.score + 1 }}");
  expect(decodeChips(encodeChips(TEMPLATE, REFERENCES), REFERENCES)).toBe(TEMPLATE);
});

test("a partly deleted chip decodes to plain text", () => {
  const displayedText = encodeChips("a {{ state.score }}", REFERENCES);
  expect(findChipRanges(displayedText)).toEqual([[2, displayedText.length]]);
  expect(decodeChips(displayedText.slice(0, -2), REFERENCES)).toBe("a score");
});

test("a reference with a duplicate label stays code, since its chip would decode to the other", () => {
  const references = [...REFERENCES, { ...REFERENCES[0], code: "item.score" }];
  expect(encodeChips("{{ item.score }}", references)).toBe("{{ item.score }}");
});
