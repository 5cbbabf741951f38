// The position of each port, and the path of each edge.
import type { Point } from "../types";
import type { Card, CardOutput, Frame } from "./arrangement";
import { type Box, getPortOffsets, HEIGHT, OUTPUT_ROW_HEIGHT } from "./geometry";
import { DOWN, LEFT, RIGHT, Router, type Terminal } from "./routing";

export const FRAME_TITLE_HEIGHT = 24;
const PORT_LABEL_CHARACTER_WIDTH = 7;
const FRAME_TITLE_CHARACTER_WIDTH = 8.6;

export interface Connection {
  output: CardOutput;
  start: Terminal;
  /** Undefined if the output is not connected. */
  path?: Point[];
}

/** Returns the box of a frame's title, which lies on its top side. */
export function getFrameTitleBox({ group, box }: Frame): Box {
  const [left, top] = [box.left + 10, box.top - FRAME_TITLE_HEIGHT / 2];
  const right = Math.min(box.right - 10, left + 38 + FRAME_TITLE_CHARACTER_WIDTH * group.label.length);
  return { left, right, top, bottom: top + FRAME_TITLE_HEIGHT };
}

/** Returns the possible starts of each output: either end of its row, or its port below the card. */
function listStarts({ at: [x, y], box, outputs, hasOutputRows }: Card, cards: Map<string, Card>): Terminal[][] {
  if (hasOutputRows) {
    return outputs.map((_, index) => {
      const rowY = y + HEIGHT / 2 + (index + 0.5) * OUTPUT_ROW_HEIGHT - 2;
      return [
        { at: [box.right, rowY], direction: RIGHT },
        { at: [box.left, rowY], direction: LEFT },
      ];
    });
  }
  const offsets = getPortOffsets(outputs);
  const [firstX, secondX] = outputs.map(({ target }) => cards.get(target!)?.at[0] ?? x);
  // Two symmetric outputs are swapped if that avoids an edge crossing.
  if (offsets[0] && firstX > secondX) offsets.reverse();
  return offsets.map((offset) => [{ at: [x + offset, box.bottom], direction: DOWN }]);
}

/** Returns the connections of all outputs, or only of those that start or end at one of `movedCardIds`. */
export function routeConnections(cardList: Card[], frames: Frame[], movedCardIds?: Set<string>): Connection[] {
  const cards = new Map(cardList.map((card) => [card.id, card]));
  const requests = cardList.flatMap((card) =>
    listStarts(card, cards).map((starts, index) => {
      const [output, target] = [card.outputs[index], cards.get(card.outputs[index].target!)];
      const length = target ? Math.hypot(target.at[0] - card.at[0], target.box.top - starts[0].at[1] - 50) : 0;
      return { card, output, starts, target, length };
    }),
  );
  const labelBoxes = requests
    .filter(({ card, output }) => !card.hasOutputRows && output.label)
    .map(({ output, starts: [{ at }] }): Box => {
      const right = at[0] + 8 + PORT_LABEL_CHARACTER_WIDTH * output.label.length;
      return { left: at[0] + 3, right, top: at[1], bottom: at[1] + 22 };
    });
  const router = new Router(
    cardList.map((card) => card.box),
    [...labelBoxes, ...frames.map(getFrameTitleBox)],
    frames.map((frame) => frame.box),
  );
  return requests
    .filter(({ card, output }) => !movedCardIds || movedCardIds.has(card.id) || movedCardIds.has(output.target!))
    .sort((a, b) => a.length - b.length)
    .map(({ output, starts, target }) => {
      const path = target && router.findRoute(starts, target.box);
      return { output, path, start: starts.find((start) => String(start.at) === String(path?.[0])) ?? starts[0] };
    });
}
