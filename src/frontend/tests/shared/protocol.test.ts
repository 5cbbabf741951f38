import { expect, expectTypeOf, test, vi } from "vitest";
import { type CallAction, splitBuffers, type View } from "../../shared/protocol";

// tsc checks this test: it fails on each expected error that does not occur.
test("only declared actions, arguments and views pass the type check", () => {
  const call: CallAction = vi.fn();
  expectTypeOf(call("_list_marks", 1)).resolves.items.toHaveProperty("name");
  // @ts-expect-error The name is misspelt.
  void call("_open_rnu", "run");
  // @ts-expect-error run_id is a string.
  void call("_open_run", 1);
  // @ts-expect-error run_id is missing.
  void call("_open_run");
  // @ts-expect-error The name is misspelt.
  expectTypeOf<View<"_stauts">>();
});

test("only a trailing ArrayBuffer is sent as binary data", () => {
  const buffer = new ArrayBuffer(1);
  expect(splitBuffers(["key", 0, buffer])).toEqual([["key", 0], [buffer]]);
  expect(splitBuffers(["key", [0]])).toEqual([["key", [0]], []]);
});
