// Orthogonal edge routing that avoids cards, labels and other edges: A* on the lanes that run beside the cards.
import type { Point } from "../types";
import { type Box, encloseBoxes, getCenter, getPointBox, HEIGHT, intersects, padBox } from "./geometry";

const LANE_OFFSETS = [12, 19, 26];
const STUB_LENGTH = 19;
const [CARD_CLEARANCE, LINE_CLEARANCE] = [8, 5];
/** Among more cards than this, a route has one lane beside each, which bounds the size of its grid. */
const MAX_CARDS_FOR_ALL_LANES = 40;
const [BEND_COST, CROSSING_COST, LABEL_COST, CARD_COST] = [25, 70, 400, 5000];
/** Per pixel. Routes to the same card are drawn together. Any other overlap would make a route's target ambiguous. */
const [OVERLAP_COST, MERGE_COST] = [8, -0.25];

/** An index into `VECTORS`. Its parity is the axis of movement. */
export type Direction = 0 | 1 | 2 | 3;
export const [RIGHT, DOWN, LEFT, UP] = [0, 1, 2, 3] as const;
const VECTORS: Point[] = [
  [1, 0],
  [0, 1],
  [-1, 0],
  [0, -1],
];

/** A point on a card's border, and the direction in which a route passes through it. */
export interface Terminal {
  at: Point;
  direction: Direction;
  cost?: number;
}

/** A straight line of a route that leads to `target`, or a side of a frame. */
interface Segment {
  box: Box;
  axis: number;
  target?: Box;
}

const advance = ({ at: [x, y], direction }: Terminal, distance: number): Point => [
  x + VECTORS[direction][0] * distance,
  y + VECTORS[direction][1] * distance,
];
const getExitPoint = (start: Terminal) => advance(start, start.direction === DOWN ? STUB_LENGTH : LANE_OFFSETS[0]);
const getApproachPoint = (entry: Terminal) => advance(entry, -STUB_LENGTH);
const getLineBox = (a: Point, b: Point) => encloseBoxes([getPointBox(a), getPointBox(b)]);
const getRange = (box: Box, axis: number): Point => (axis ? [box.top, box.bottom] : [box.left, box.right]);

export class Router {
  private segments: Segment[] = [];

  constructor(
    private cards: Box[],
    private labels: Box[] = [],
    private frames: Box[] = [],
  ) {
    for (const { left, right, top, bottom } of frames) {
      const corners = [left, right, right, left, left].map((x, index): Point => [x, index & 2 ? bottom : top]);
      this.addSegments(corners);
    }
  }

  /** Returns the lowest-cost path from one of `starts` to the border of `target`. */
  findRoute(starts: Terminal[], target: Box): Point[] {
    const entries = listEntries(starts, target);
    const path = this.findStraightPath(starts, entries) ?? searchCached(this.createSearch(starts, entries, target));
    this.addSegments(path, target);
    return path;
  }

  private addSegments(path: Point[], target?: Box) {
    for (let i = 1; i < path.length; i++)
      this.segments.push({ box: getLineBox(path[i - 1], path[i]), axis: +(path[i - 1][0] === path[i][0]), target });
  }

  private findStraightPath(starts: Terminal[], entries: Terminal[]): Point[] | undefined {
    for (const start of starts) {
      for (const { at, direction } of entries) {
        const distance = Math.abs(at[0] - start.at[0]) + Math.abs(at[1] - start.at[1]);
        if (direction !== start.direction || String(advance(start, distance)) !== String(at)) continue;
        const line = getLineBox(start.at, at);
        if (!this.cards.some((card) => intersects(line, card))) return [start.at, at];
      }
    }
  }

  private createSearch(starts: Terminal[], entries: Terminal[], target: Box): Search {
    const ends = [...starts.map(getExitPoint), ...entries.map(getApproachPoint)].map(getPointBox);
    const bounds = padBox(encloseBoxes(ends), 200, 130);
    const isNearby = (box: Box) => intersects(box, bounds);
    const [cards, labels, frames] = [this.cards, this.labels, this.frames].map((boxes) => boxes.filter(isNearby));
    const segments = this.segments
      .filter(({ box }) => isNearby(box))
      .map((segment) => ({ box: segment.box, axis: segment.axis, hasSameTarget: segment.target === target }));
    return { starts, entries, ends, bounds, cards, labels, frames, segments };
  }
}

/** All that a route depends on. It has only the obstacles within `bounds`. */
interface Search {
  starts: Terminal[];
  entries: Terminal[];
  ends: Box[];
  bounds: Box;
  cards: Box[];
  labels: Box[];
  frames: Box[];
  segments: { box: Box; axis: number; hasSameTarget: boolean }[];
}

const MAX_CACHE_KEY_CHARACTERS = 4_000_000;
const pathCache = new Map<string, Point[]>();
let cacheKeyCharacterCount = 0;

/** An edit changes the obstacles of few routes, so the others are not searched again. */
function searchCached(search: Search): Point[] {
  const key = JSON.stringify(search);
  if (!pathCache.has(key)) {
    cacheKeyCharacterCount += key.length;
    if (cacheKeyCharacterCount > MAX_CACHE_KEY_CHARACTERS) {
      pathCache.clear();
      cacheKeyCharacterCount = key.length;
    }
    pathCache.set(key, searchGrid(search));
  }
  return pathCache.get(key)!;
}

function searchGrid({ starts, entries, ends, bounds, cards, labels, frames, segments }: Search): Point[] {
  const laneOffsets = cards.length > MAX_CARDS_FOR_ALL_LANES ? [STUB_LENGTH] : LANE_OFFSETS;
  const laneBoxes = [...cards, ...frames].flatMap((box) => laneOffsets.map((offset) => padBox(box, offset)));
  const grid = new Grid([bounds, ...ends, ...laneBoxes], bounds);
  for (const axis of [0, 1]) {
    for (const card of cards) grid.addCost(padBox(card, CARD_CLEARANCE), axis, CARD_COST);
    for (const label of labels) grid.addCost(label, axis, LABEL_COST);
  }
  for (const { box, axis, hasSameTarget } of segments) {
    if (hasSameTarget) grid.addCost(padBox(box, axis, 1 - axis), axis, 0, MERGE_COST);
    else {
      grid.addCost(padBox(box, LINE_CLEARANCE), axis, 0, OVERLAP_COST);
      // Shifted by half a pixel, so that one step of the grid crosses it even if it lies on a lane.
      grid.addCost(padBox({ ...box, right: box.right + 0.5, bottom: box.bottom + 0.5 }, -0.2), 1 - axis, CROSSING_COST);
    }
  }
  return removeCollinearPoints(grid.search(starts, entries));
}

function listEntries(starts: Terminal[], target: Box): Terminal[] {
  const [centerX, headerY] = [getCenter(target)[0], target.top + HEIGHT / 2];
  const entries: Terminal[] = [
    { at: [centerX, target.top], direction: DOWN },
    { at: [target.left, headerY], direction: RIGHT, cost: 15 },
    { at: [target.right, headerY], direction: LEFT, cost: 15 },
    { at: [target.left + 16, target.bottom], direction: UP, cost: 60 },
    { at: [target.right - 16, target.bottom], direction: UP, cost: 60 },
  ];
  for (const { at, direction } of starts) {
    if (direction === DOWN && Math.abs(at[0] - centerX) < centerX - target.left - 10)
      entries.push({ at: [at[0], target.top], direction });
    if (direction !== DOWN && Math.abs(at[1] - headerY) < HEIGHT / 2 - 8)
      entries.push({ at: [direction === RIGHT ? target.left : target.right, at[1]], direction });
  }
  return entries;
}

function removeCollinearPoints(path: Point[]): Point[] {
  const isBend = ([x, y]: Point, index: number) =>
    !(path[index - 1]?.[0] === x && path[index + 1]?.[0] === x) &&
    !(path[index - 1]?.[1] === y && path[index + 1]?.[1] === y);
  return path.filter(isBend);
}

/** The intersections of the horizontal and vertical lines along the sides of some boxes. */
class Grid {
  /** The sorted coordinates of the lines, for the x and the y axis. */
  private lines: number[][];
  private strides: number[];
  /** For each axis, the additional cost of the step from each vertex to the next along that axis. */
  private costs: Float32Array[];

  constructor(boxes: Box[], bounds: Box) {
    this.lines = [0, 1].map((axis) => {
      const [min, max] = getRange(bounds, axis);
      const coordinates = new Set(boxes.flatMap((box) => getRange(box, axis)));
      return [...coordinates].filter((value) => value >= min && value <= max).sort((a, b) => a - b);
    });
    this.strides = [1, this.lines[0].length];
    this.costs = [0, 1].map(() => new Float32Array(this.lines[0].length * this.lines[1].length));
  }

  /** Adds a cost to each step along `axis` that passes through `box`. */
  addCost(box: Box, axis: number, costPerStep: number, costPerPixel = 0) {
    const [along, across] = [this.lines[axis], this.lines[1 - axis]];
    const [[start, end], [low, high]] = [getRange(box, axis), getRange(box, 1 - axis)];
    const firstStep = Math.max(0, countUpTo(along, start) - 1);
    for (let line = countUpTo(across, low); across[line] < high; line++) {
      for (let step = firstStep; step < along.length - 1 && along[step] < end; step++) {
        const vertex = step * this.strides[axis] + line * this.strides[1 - axis];
        const cost = costPerStep + costPerPixel * (Math.min(end, along[step + 1]) - Math.max(start, along[step]));
        if (cost > 0 || this.costs[axis][vertex] === 0) this.costs[axis][vertex] += cost;
      }
    }
  }

  /** A state is 4 × vertex + the direction of arrival. A final state for each entry follows those. */
  search(starts: Terminal[], entries: Terminal[]): Point[] {
    const [xs, ys] = this.lines;
    const toVertex = ([x, y]: Point) => xs.indexOf(x) + ys.indexOf(y) * xs.length;
    const toPoint = (vertex: number): Point => [xs[vertex % xs.length], ys[Math.floor(vertex / xs.length)]];
    const stateCount = 4 * xs.length * ys.length;
    const costs = new Float32Array(stateCount + entries.length).fill(Infinity);
    const parents = new Int32Array(costs.length);
    const isSettled = new Uint8Array(costs.length);
    const goal = encloseBoxes(entries.map((entry) => getPointBox(getApproachPoint(entry))));
    const entryVertices = entries.map((entry) => toVertex(getApproachPoint(entry)));
    const queue = new MinHeap();
    const reach = (state: number, cost: number, parent: number) => {
      if (cost >= costs[state] || isSettled[state]) return;
      costs[state] = cost;
      parents[state] = parent;
      if (state >= stateCount) return queue.push(cost, state);
      const [x, y] = toPoint(state >> 2);
      queue.push(cost + Math.max(0, goal.left - x, x - goal.right) + Math.max(0, goal.top - y, y - goal.bottom), state);
    };
    starts.forEach((start, index) => reach(4 * toVertex(getExitPoint(start)) + start.direction, 0, -1 - index));
    let state = queue.pop();
    for (; state < stateCount; state = queue.pop()) {
      if (isSettled[state]) continue;
      isSettled[state] = 1;
      const [vertex, arrival] = [state >> 2, state & 3];
      for (let direction = 0; direction < 4; direction++) {
        if (direction === (arrival ^ 2)) continue;
        const cost = costs[state] + (direction === arrival ? 0 : BEND_COST);
        for (let i = entryVertices.indexOf(vertex); i >= 0; i = entryVertices.indexOf(vertex, i + 1))
          if (entries[i].direction === direction) reach(stateCount + i, cost + (entries[i].cost ?? 0), state);
        const axis = direction & 1;
        const sign = direction & 2 ? -1 : 1;
        const line = axis ? Math.floor(vertex / xs.length) : vertex % xs.length;
        if (line + sign < 0 || line + sign >= this.lines[axis].length) continue;
        const length = Math.abs(this.lines[axis][line + sign] - this.lines[axis][line]);
        const next = vertex + sign * this.strides[axis];
        reach(4 * next + direction, cost + length + this.costs[axis][Math.min(vertex, next)], state);
      }
    }
    const path = [entries[state - stateCount].at];
    for (state = parents[state]; state >= 0; state = parents[state]) path.push(toPoint(state >> 2));
    return [...path, starts[-1 - state].at].toReversed();
  }
}

/** Returns the number of `sortedValues` that are at most `limit`. */
function countUpTo(sortedValues: number[], limit: number): number {
  const index = sortedValues.findIndex((value) => value > limit);
  return index < 0 ? sortedValues.length : index;
}

class MinHeap {
  private entries: [priority: number, value: number][] = [];

  push(priority: number, value: number) {
    let index = this.entries.length;
    for (; index > 0 && this.entries[(index - 1) >> 1][0] > priority; index = (index - 1) >> 1)
      this.entries[index] = this.entries[(index - 1) >> 1];
    this.entries[index] = [priority, value];
  }

  pop(): number {
    const { entries } = this;
    const value = entries[0][1];
    const last = entries.pop()!;
    let index = 0;
    for (let child = 1; child < entries.length; child = 2 * index + 1) {
      if (child + 1 < entries.length && entries[child + 1][0] < entries[child][0]) child++;
      if (entries[child][0] >= last[0]) break;
      entries[index] = entries[child];
      index = child;
    }
    if (entries.length) entries[index] = last;
    return value;
  }
}

/** Converts `path` to Cytoscape's segment weights and distances, relative to the line from source to target. */
export function toSegmentData(path: Point[], [tx, ty]: Point) {
  const [sx, sy] = path[0];
  const [dx, dy] = [tx - sx, ty - sy];
  const length = Math.hypot(dx, dy) || 1;
  const [ex, ey] = path.at(-1)!;
  const bends: Point[] = path.length > 2 ? path.slice(1, -1) : [[(sx + ex) / 2, (sy + ey) / 2]];
  return {
    weights: bends.map(([x, y]) => ((x - sx) * dx + (y - sy) * dy) / length ** 2).join(" "),
    distances: bends.map(([x, y]) => ((y - sy) * dx - (x - sx) * dy) / length).join(" "),
    entry: `${ex - tx}px ${ey - ty}px`,
  };
}
