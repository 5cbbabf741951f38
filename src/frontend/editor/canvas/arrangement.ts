// The cards and frames to display. A workflow's positions hold with every group open, so a collapsed group's
// space is closed up for display, and opened again when a position is saved.
import type { Node, Point, Port } from "../types";
import type { GroupView } from "../views.gen";
import {
  type Box,
  encloseBoxes,
  FRAME_PADDING,
  getCardBox,
  getNodeBox,
  getOffset,
  getPointBox,
  HEIGHT,
  intersects,
  padBox,
  type Placement,
  translateBox,
  translatePoint,
  WIDTH,
} from "./geometry";

const PRESERVED_GAP = 40;

export const getCardId = (node: string) => `card ${node}`;
export const getGroupCardId = (group: string) => `group ${group}`;
export const getOutputId = ({ source, output }: Port) => `${source}\n${output}`;

export interface CardOutput {
  id: string;
  label: string;
  required: boolean;
  /** The id of the card that it leads to. */
  target: string | null;
  /** The outputs that it stands for: one, or all that lead from a collapsed group to `target`. */
  ports: Port[];
}

export interface Card extends Placement {
  id: string;
  /** Undefined for a collapsed group. */
  node?: Node;
  /** The group that contains `node`, or the collapsed group itself. */
  group?: GroupView;
  nodeIds: string[];
  outputs: CardOutput[];
  hasOutputRows: boolean;
}

export interface Frame {
  group: GroupView;
  box: Box;
}

const getFrameBox = (boxes: Box[]) => padBox(encloseBoxes(boxes), FRAME_PADDING);
const moveCard = (card: Card, offset: Point): Card => ({
  ...card,
  at: translatePoint(card.at, offset),
  box: translateBox(card.box, offset),
});

export class Arrangement {
  readonly cards: Card[];
  readonly frames: Frame[];
  private cardsByNode = new Map<string, Card>();
  /** The frame of each collapsed group in the workflow's coordinates, by card id. */
  private collapsedFrames = new Map<string, Box>();
  private nodes: Map<string, Node>;

  constructor(nodes: Node[], groups: GroupView[] = [], collapsedGroups: ReadonlySet<string> = new Set()) {
    this.nodes = new Map(nodes.map((node) => [node.id, node]));
    const groupsByNode = new Map(groups.flatMap((group) => group.nodes.map((id) => [id, group])));
    const getDisplayedId = (id: string | null) => {
      if (id === null || !this.nodes.has(id)) return null;
      const group = groupsByNode.get(id);
      return group && collapsedGroups.has(group.id) ? getGroupCardId(group.id) : getCardId(id);
    };
    const nodeCards = nodes.map((node): Card => {
      const outputs = node.outputs.map(({ name, label, required, target }) => {
        const port = { source: node.id, output: name };
        return { id: getOutputId(port), label, required, target: getDisplayedId(target), ports: [port] };
      });
      const { id, at, hasOutputRows } = node;
      const group = groupsByNode.get(id);
      return { id: getCardId(id), node, group, nodeIds: [id], at, box: getNodeBox(node), outputs, hasOutputRows };
    });
    const cards = [...Map.groupBy(nodeCards, (card) => getDisplayedId(card.nodeIds[0])!)].map(([id, members]) => {
      if (id === members[0].id) return members[0];
      this.collapsedFrames.set(id, getFrameBox(members.map((member) => member.box)));
      return createGroupCard(id, members, this.collapsedFrames.get(id)!);
    });
    const offsets = this.computeOffsets(cards, "collapse");
    this.cards = cards.map((card) => moveCard(card, offsets.get(card)!));
    for (const card of this.cards) for (const id of card.nodeIds) this.cardsByNode.set(id, card);
    this.frames = groups
      .filter((group) => !collapsedGroups.has(group.id))
      .map((group) => ({ group, box: getFrameBox(group.nodes.map((id) => this.findCard(id)!.box)) }));
  }

  /** Returns the card of `node`, or that of its collapsed group. */
  findCard = (node: string | null | undefined) => this.cardsByNode.get(node!);

  findFrameAt = (at: Point) => this.frames.find((frame) => intersects(frame.box, getPointBox(at)));

  /**
   * Returns the workflow's new node positions, for cards that are moved to the displayed `positions`.
   * `joinedNodes` become members of the open `group`, or of none. One that does not exist yet gets a new card.
   */
  toNodePositions(positions: Record<string, Point>, joinedNodes: string[] = [], group?: GroupView) {
    const cards = this.cards.map((card) => {
      const movedCard = card.id in positions ? moveCard(card, getOffset(card.at, positions[card.id])) : card;
      return card.node && joinedNodes.includes(card.node.id) ? { ...movedCard, group } : movedCard;
    });
    for (const node of joinedNodes.filter((id) => !this.nodes.has(id))) {
      const [id, at] = [getCardId(node), positions[getCardId(node)]];
      cards.push({ id, group, nodeIds: [node], at, box: getCardBox(at), outputs: [], hasOutputRows: false });
    }
    const offsets = this.computeOffsets(cards, "expand");
    const entries = cards.flatMap((card): [string, Point][] => {
      const { at, box } = moveCard(card, offsets.get(card)!);
      const frame = this.collapsedFrames.get(card.id);
      if (!frame) return [[card.nodeIds[0], at]];
      const offset = getOffset([frame.left, frame.top], [box.left, box.top]);
      return card.nodeIds.map((id) => [id, translatePoint(this.nodes.get(id)!.at, offset)]);
    });
    return Object.fromEntries(entries.filter(([id, at]) => String(at) !== String(this.nodes.get(id)?.at)));
  }

  /** Returns how far each card moves when the collapsed groups shrink to their cards, or grow to their frames. */
  private computeOffsets(cards: Card[], direction: "collapse" | "expand"): Map<Card, Point> {
    if (!this.collapsedFrames.size) return new Map(cards.map((card) => [card, [0, 0]]));
    const blocks = [...Map.groupBy(cards, (card) => card.group ?? card).values()];
    const boxPairs = blocks.map((members): [Box, Box] => {
      const [{ id, box, group }] = members;
      const frame = this.collapsedFrames.get(id);
      if (frame) return direction === "collapse" ? [frame, box] : [box, frame];
      const bounds = group ? getFrameBox(members.map((member) => member.box)) : box;
      return [bounds, bounds];
    });
    const dx = computeShifts(boxPairs.map(([from, to]) => [from.left, from.right, to.right - to.left]));
    const dy = computeShifts(boxPairs.map(([from, to]) => [from.top, from.bottom, to.bottom - to.top]));
    return new Map(blocks.flatMap((members, index) => members.map((card) => [card, [dx[index], dy[index]]])));
  }
}

/**
 * Returns how far the start of each interval moves when all take their new lengths. An interval keeps its distance
 * from the furthest end before it, and stays behind each interval that it was behind, so no new overlap arises.
 */
function computeShifts(intervals: [start: number, end: number, newLength: number][]): number[] {
  const shifts = intervals.map(() => 0);
  const ends: [end: number, newEnd: number][] = [];
  for (const index of [...intervals.keys()].sort((a, b) => intervals[a][0] - intervals[b][0])) {
    const [start, end, newLength] = intervals[index];
    const earlierEnds = ends.filter(([otherEnd]) => otherEnd <= start);
    const maxGap = Math.max(PRESERVED_GAP, Math.min(...earlierEnds.map(([otherEnd]) => start - otherEnd)));
    const newStarts = earlierEnds.map(([otherEnd, newEnd]) => newEnd + Math.min(start - otherEnd, maxGap));
    shifts[index] = earlierEnds.length ? Math.max(...newStarts) - start : 0;
    ends.push([end, start + shifts[index] + newLength]);
  }
  return shifts;
}

/** Returns the card at the top left of `frame`, with one output for each card that the `members` lead to. */
function createGroupCard(id: string, members: Card[], frame: Box): Card {
  const exits = members.flatMap((member) => member.outputs).filter(({ target }) => target !== null && target !== id);
  const outputs = [...Map.groupBy(exits, (exit) => exit.target)].map(([target, merged]) => {
    const mainExits = merged.some((exit) => exit.required) ? merged.filter((exit) => exit.required) : merged;
    const label = [...new Set(mainExits.map((exit) => exit.label))].filter(Boolean).join(", ");
    return { id: `${id}\n${target}`, label, required: true, target, ports: merged.flatMap((exit) => exit.ports) };
  });
  const hasOutputRows = outputs.length > 1 || outputs.some((output) => output.label);
  const at: Point = [frame.left + WIDTH / 2, frame.top + HEIGHT / 2];
  const box = getCardBox(at, hasOutputRows ? outputs.length : 0);
  const group = members[0].group!;
  return { id, group, nodeIds: group.nodes, at, box, outputs, hasOutputRows };
}
