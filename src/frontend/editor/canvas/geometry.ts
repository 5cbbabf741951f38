// The sizes are those of lessonflow/workflow/rendering/geometry.py, which lays the cards out.
import type { Node, Point } from "../types";

export const WIDTH = 172;
/** The height of a card's header. A card's position is the center of its header. */
export const HEIGHT = 48;
export const OUTPUT_ROW_HEIGHT = 20;
export const FRAME_PADDING = 30;
export const ROW_SPACING = 100;
export const COLUMN_SPACING = 210;
export const NOTE_LINE_HEIGHT = 17;

export interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

export interface Placement {
  at: Point;
  box: Box;
}

export function getCardBox([x, y]: Point, outputRowCount = 0): Box {
  const bottom = y + HEIGHT / 2 + outputRowCount * OUTPUT_ROW_HEIGHT;
  return { left: x - WIDTH / 2, right: x + WIDTH / 2, top: y - HEIGHT / 2, bottom };
}

export function getNodeBox(node: Pick<Node, "at" | "comment" | "hasOutputRows" | "outputs">): Box {
  const box = getCardBox(node.at, node.hasOutputRows ? node.outputs.length : 0);
  if (node.comment === null) return box;
  const lineCount = node.comment.split("\n").reduce((sum, line) => sum + Math.ceil((line.length + 1) / 22), 0);
  return padBox(box, 0, Math.max(0, lineCount * NOTE_LINE_HEIGHT + 20 - HEIGHT) / 2);
}

export const padBox = ({ left, right, top, bottom }: Box, x: number, y = x): Box => ({
  left: left - x,
  right: right + x,
  top: top - y,
  bottom: bottom + y,
});

export const translatePoint = ([x, y]: Point, [dx, dy]: Point): Point => [x + dx, y + dy];
export const getOffset = ([fromX, fromY]: Point, [x, y]: Point): Point => [x - fromX, y - fromY];
export const getCenter = (box: Box): Point => [(box.left + box.right) / 2, (box.top + box.bottom) / 2];

export const translateBox = ({ left, right, top, bottom }: Box, [dx, dy]: Point): Box => ({
  left: left + dx,
  right: right + dx,
  top: top + dy,
  bottom: bottom + dy,
});

export const encloseBoxes = (boxes: Box[]): Box => ({
  left: Math.min(...boxes.map((box) => box.left)),
  right: Math.max(...boxes.map((box) => box.right)),
  top: Math.min(...boxes.map((box) => box.top)),
  bottom: Math.max(...boxes.map((box) => box.bottom)),
});

export const getPointBox = ([x, y]: Point): Box => ({ left: x, right: x, top: y, bottom: y });

export const intersects = (a: Box, b: Box) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** Returns the x offsets of ports below a card. Beside one optional output, the main output stays centered. */
export function getPortOffsets(outputs: { required: boolean }[]): number[] {
  if (outputs.length < 2) return outputs.map(() => 0);
  return outputs[0].required && !outputs[1].required ? [0, 58] : [-32, 32];
}

/** Returns the shortest distance from a point to the polyline through `vertices`. */
export function getDistanceToPolyline([x, y]: Point, vertices: Point[]): number {
  const distances = vertices.slice(1).map(([toX, toY], index) => {
    const [fromX, fromY] = vertices[index];
    const [dx, dy] = [toX - fromX, toY - fromY];
    const fraction = Math.max(0, Math.min(1, ((x - fromX) * dx + (y - fromY) * dy) / (dx * dx + dy * dy || 1)));
    return Math.hypot(x - fromX - fraction * dx, y - fromY - fraction * dy);
  });
  return Math.min(...distances);
}

export const snapToGrid = ([x, y]: Point): Point => [Math.round(x / 10) * 10, Math.round(y / 10) * 10];

export function isPositionFree(at: Point, cards: Placement[]) {
  const paddedBox = padBox(getCardBox(at), 10, 26);
  return !cards.some((card) => intersects(paddedBox, card.box));
}

/** Returns a position near `requestedPosition` at which a card overlaps none of `cards`. */
export function findFreePosition(requestedPosition: Point, cards: Placement[]): Point {
  const [x, y] = snapToGrid(requestedPosition);
  for (let radius = 0; ; radius++) {
    for (const [directionX, directionY] of [
      [0, 1],
      [1, 0],
      [-1, 0],
      [0, -1],
    ]) {
      const candidate: Point = [
        x + (directionX * radius * COLUMN_SPACING) / 3,
        y + (directionY * radius * ROW_SPACING) / 2,
      ];
      if (isPositionFree(candidate, cards)) return candidate;
    }
  }
}

/** Returns the nearest card in a direction, for navigation by arrow keys. */
export function findNeighbor<T extends { at: Point }>(from: T, [directionX, directionY]: Point, cards: T[]) {
  let nearestCard: T | undefined;
  let minDistance = Infinity;
  for (const card of cards) {
    const [dx, dy] = getOffset(from.at, card.at);
    const forwardDistance = dx * directionX + dy * directionY;
    const distance = forwardDistance + 3 * Math.abs(dx * directionY + dy * directionX);
    if (forwardDistance > 0 && distance < minDistance) [nearestCard, minDistance] = [card, distance];
  }
  return nearestCard;
}
