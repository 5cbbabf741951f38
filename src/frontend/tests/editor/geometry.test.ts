import { expect, test } from "vitest";
import {
  findFreePosition,
  findNeighbor,
  getCardBox,
  getDistanceToPolyline,
  getPortOffsets,
  HEIGHT,
  type Placement,
  WIDTH,
} from "../../editor/canvas/geometry";
import type { Point } from "../../editor/types";

const createCard = (at: Point) => ({ at, box: getCardBox(at) });

test.each<[Point, number]>([
  [[5, 3], 3],
  [[-3, -4], 5],
  [[12, 8], 2],
])("the distance from %j to a polyline with a repeated vertex is %d", (point, expected) => {
  expect(
    getDistanceToPolyline(point, [
      [0, 0],
      [10, 0],
      [10, 0],
      [10, 10],
    ]),
  ).toBe(expected);
});

test("a free position is only snapped to the grid", () => {
  expect(findFreePosition([503, 498], [createCard([0, 0])])).toEqual([500, 500]);
});

test("cards that are added at the same position never overlap", () => {
  const nodes: Placement[] = [];
  for (let index = 0; index < 20; index++) {
    const [x, y] = findFreePosition([0, 0], nodes);
    expect(nodes.filter(({ at }) => Math.abs(at[0] - x) < WIDTH && Math.abs(at[1] - y) < HEIGHT)).toEqual([]);
    nodes.push(createCard([x, y]));
  }
});

test.each([1, 2])("%d required outputs are symmetric and within the card", (outputCount) => {
  const offsets = getPortOffsets(Array.from({ length: outputCount }, () => ({ required: true })));
  expect(new Set(offsets).size).toBe(outputCount);
  expect(offsets[0] + offsets.at(-1)!).toBeCloseTo(0);
  expect(offsets.at(-1)).toBeLessThan(WIDTH / 2);
});

test("an arrow key prefers an aligned node to a nearer diagonal one", () => {
  const nodes = [createCard([0, 0]), createCard([100, 100]), createCard([0, 300])];
  expect(findNeighbor(nodes[0], [0, 1], nodes)).toBe(nodes[2]);
  expect(findNeighbor(nodes[0], [0, -1], nodes)).toBeUndefined();
});
