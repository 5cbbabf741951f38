import { expect, test } from "vitest";
import { type Box, COLUMN_SPACING, getCardBox, ROW_SPACING } from "../../editor/canvas/geometry";
import { DOWN, LEFT, RIGHT, Router, type Terminal, toSegmentData } from "../../editor/canvas/routing";
import type { Point } from "../../editor/types";

const GRID = [0, 1, 2].flatMap((column) =>
  [0, 1, 2, 3].map((row) => getCardBox([column * COLUMN_SPACING, row * ROW_SPACING])),
);

const getOutputPosition = (card: Box): Point => [(card.left + card.right) / 2, card.bottom];
const listBottomStarts = (card: Box): Terminal[] => [{ at: getOutputPosition(card), direction: DOWN }];
const listSideStarts = (card: Box): Terminal[] => [
  { at: [card.right, card.bottom - 10], direction: RIGHT },
  { at: [card.left, card.bottom - 10], direction: LEFT },
];

/** With a negative `margin`, the border counts as outside. */
const containsPoint = (card: Box, [x, y]: Point, margin: number) =>
  x >= card.left - margin && x <= card.right + margin && y >= card.top - margin && y <= card.bottom + margin;

function samplePath(path: Point[]): Point[] {
  return path.slice(1).flatMap(([endX, endY], index) => {
    const [x, y] = path[index];
    return Array.from({ length: 40 }, (_, step): Point => [x + ((endX - x) * step) / 40, y + ((endY - y) * step) / 40]);
  });
}

test("the route to the card directly below is straight", () => {
  const start = getOutputPosition(GRID[0]);
  expect(new Router(GRID).findRoute(listBottomStarts(GRID[0]), GRID[1])).toEqual([start, [0, GRID[1].top]]);
});

test.each(GRID)("each route from the card %j is orthogonal, avoids all cards and ends on its target", (source) => {
  const requests = GRID.flatMap((target) =>
    [listBottomStarts, listSideStarts].map((list) => [list(source), target] as const),
  );
  for (const [starts, target] of requests) {
    const path = new Router(GRID).findRoute(starts, target);
    expect(starts.map((start) => start.at)).toContainEqual(path[0]);
    expect(containsPoint(target, path.at(-1)!, 0) && !containsPoint(target, path.at(-1)!, -1)).toBe(true);
    expect(path.slice(1).filter(([x, y], index) => x !== path[index][0] && y !== path[index][1])).toEqual([]);
    expect(samplePath(path).filter((point) => GRID.some((card) => containsPoint(card, point, -1)))).toEqual([]);
  }
});

test("two backward routes to different cards use different lanes", () => {
  const cards = GRID.slice(0, 4);
  const router = new Router(cards);
  const [inner, outer] = [
    router.findRoute(listBottomStarts(cards[2]), cards[1]),
    router.findRoute(listBottomStarts(cards[3]), cards[0]),
  ];
  expect(inner[2][0]).not.toBe(outer[2][0]);
});

test("a route changes when a card is added on it, and changes back when that card is removed", () => {
  const findRoute = (cards: Box[]) => new Router(cards).findRoute(listBottomStarts(GRID[0]), GRID[7]);
  const path = findRoute([GRID[0], GRID[7]]);
  const obstacle = getCardBox(samplePath(path).find(([, y]) => y > 1.5 * ROW_SPACING)!);
  const detour = findRoute([GRID[0], GRID[7], obstacle]);
  expect(samplePath(detour).filter((point) => containsPoint(obstacle, point, -1))).toEqual([]);
  expect(findRoute([GRID[0], GRID[7]])).toEqual(path);
});

test("a route from an output row leaves on the side that faces its target", () => {
  const router = new Router(GRID);
  expect(router.findRoute(listSideStarts(GRID[4]), GRID[1])[0][0]).toBe(GRID[4].left);
  expect(router.findRoute(listSideStarts(GRID[4]), GRID[9])[0][0]).toBe(GRID[4].right);
});

test("bends are converted to weights and distances along the line to the target", () => {
  const path: Point[] = [
    [0, 0],
    [0, 25],
    [-30, 25],
    [-30, 100],
  ];
  expect(toSegmentData(path, [0, 100])).toEqual({ weights: "0.25 0.25", distances: "0 30", entry: "-30px 0px" });
});
