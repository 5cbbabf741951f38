import { expect, test } from "vitest";
import { Arrangement } from "../../editor/canvas/arrangement";
import { intersects } from "../../editor/canvas/geometry";
import type { Node, Point } from "../../editor/types";

function createNode(id: string, at: Point, targets: Record<string, string> = {}): Node {
  const outputs = Object.entries(targets).map(([label, target]) => ({ name: label, label, target, required: true }));
  return { id, at, outputs, comment: null, hasOutputRows: false } as Node;
}

/** Four groups in a square, each with three nodes, and one node beside them. */
const GROUPS = ["a", "b", "c", "d"].map((id) => ({ id, label: id, nodes: [1, 2, 3].map((number) => id + number) }));
const NODES = [
  ...GROUPS.flatMap(({ id }, index) => {
    const [x, y] = [(index % 2) * 520, Math.floor(index / 2) * 360];
    return [
      createNode(`${id}1`, [x, y], { go: `${id}2` }),
      createNode(`${id}2`, [x, y + 200], { stop: "end", again: "a1" }),
      createNode(`${id}3`, [x + 210, y + 100], { quit: "end" }),
    ];
  }),
  createNode("end", [1040, 360]),
];
const COLLAPSED_SETS = Array.from({ length: 16 }, (_, bits) =>
  GROUPS.map(({ id }) => id).filter((_id, index) => bits & (1 << index)),
);
const arrange = (collapsedGroups: string[], nodes = NODES) => new Arrangement(nodes, GROUPS, new Set(collapsedGroups));

test("with every group open, each card is at its node's position", () => {
  expect(arrange([]).cards.map((card) => card.at)).toEqual(NODES.map((node) => node.at));
});

test("collapsed groups close up, and keep their rows and columns", () => {
  const [a, b, c, d] = arrange(["a", "b", "c", "d"]).cards.map((card) => card.at);
  expect([a[1], c[1], a[0], b[0]]).toEqual([b[1], d[1], c[0], d[0]]);
  expect(d[0] - a[0]).toBeLessThan(260);
  expect(d[1] - a[1]).toBeLessThan(160);
});

test.each(COLLAPSED_SETS.map((ids) => [ids]))("no two cards or frames overlap with %j collapsed", (ids) => {
  const { cards, frames } = arrange(ids);
  const boxes = [...cards.filter((card) => !card.node || !card.group), ...frames].map(({ box }) => box);
  expect(boxes).toHaveLength(5);
  expect(boxes.filter((box) => boxes.some((other) => other !== box && intersects(box, other)))).toEqual([]);
});

test.each(COLLAPSED_SETS.map((ids) => [ids]))("a moved card stays where it is dropped with %j collapsed", (ids) => {
  for (const node of ["end", "d3"]) {
    const before = arrange(ids);
    const { id, at } = before.findCard(node)!;
    const dropPosition: Point = node === "end" ? [at[0] + 70, at[1] + 20] : [at[0] + 10, at[1] + 20];
    const positions = before.toNodePositions({ [id]: dropPosition });
    const after = arrange(
      ids,
      NODES.map((other) => ({ ...other, at: positions[other.id] ?? other.at })),
    );
    expect(after.cards.map((card) => card.at)).toEqual(
      before.cards.map((card) => (card.id === id ? dropPosition : card.at)),
    );
  }
});

test("a collapsed group has one output for each card that it leads to", () => {
  const { outputs } = arrange(["a", "b"]).findCard("b1")!;
  expect(outputs.map(({ label, target }) => [label, target])).toEqual([
    ["stop, quit", "card end"],
    ["again", "group a"],
  ]);
});
