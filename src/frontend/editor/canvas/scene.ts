// Synchronizes Cytoscape's elements with the workflow and the run, updating only those that differ.
import type { Core, NodeSingular, SingularElementArgument } from "cytoscape";
import { formatChipsAsText } from "../panel/chips";
import type { Translate } from "../../shared/phrases";
import { getNodeType } from "../node-types";
import { CHANGE_PHRASES, type Data, getOwn, type Point, type Port } from "../types";
import type { DifferenceView, WorkflowView, FormsView, TraceView } from "../views.gen";
import { Arrangement, type Card, type Frame, getCardId, getOutputId } from "./arrangement";
import { getFrameTitleBox, routeConnections } from "./edges";
import { type Box, getCenter, getOffset, translateBox, translatePoint } from "./geometry";
import { toSegmentData } from "./routing";
import { type CardDecorations, getCardImage, GROUP_APPEARANCE } from "./style";

/** The progress that a collapsed group shows is the first of these that one of its nodes has. */
const PROGRESS_PRIORITY = ["error", "active", "waiting", "done", "pending", "skipped"] as const;

export const getEdgeId = (port: Port) => `edge ${getOutputId(port)}`;
export const getFrameId = (group: string) => `frame ${group}`;
export const getPort = (element: SingularElementArgument): Port => ({
  source: element.data("node"),
  output: element.data("output"),
});
const getPosition = (node: NodeSingular): Point => [node.position("x"), node.position("y")];
const getSize = (box: Box) => ({ width: box.right - box.left, height: box.bottom - box.top });

function updateData(element: SingularElementArgument, data: Data) {
  if (Object.keys(data).some((key) => element.data(key) !== data[key])) element.data(data);
}

function updatePosition(element: NodeSingular, [x, y]: Point) {
  if (element.position("x") !== x || element.position("y") !== y) element.position({ x, y });
}

function formatCardLabel({ node, group }: Card, placeholder: string): string {
  if (node && node.comment !== null) return (node.comment || placeholder).replace(/\S{22}/g, "$&\n");
  const label = (node?.name ?? group!.label).replace(/\s+/g, " ");
  // Cytoscape breaks lines at spaces and zero-width spaces only.
  return (label.length > 30 ? `${label.slice(0, 29)}…` : label).replace(/\S{15}(?=\S\S)/g, "$&\u200b");
}

export interface SceneData {
  doc: Pick<WorkflowView, "nodes" | "problems" | "references"> & Partial<Pick<WorkflowView, "groups">>;
  forms: Pick<FormsView, "nodeTypes">;
  trace: Pick<TraceView, "nodes" | "loops" | "takenEdges" | "breakpoints"> | null;
  t: Translate;
  collapsedGroups?: ReadonlySet<string>;
  differences?: DifferenceView[];
}

function getDecorations(
  { node, nodeIds, hasOutputRows }: Card,
  { doc, forms, trace, t }: SceneData,
  differences: Map<string, DifferenceView>,
): CardDecorations {
  const progress = PROGRESS_PRIORITY.find((value) => nodeIds.some((id) => getOwn(trace?.nodes, id) === value));
  const loop = node && getOwn(trace?.loops, node.id);
  const hasDifferences = nodeIds.some((id) => differences.has(id));
  const change = (node ? differences.get(node.id)?.changeType : hasDifferences && "changed") || undefined;
  const count = node
    ? loop && t("editor.count", { number: loop[0], total: loop[1] })
    : t("editor.stepCount", { count: nodeIds.length });
  const { colour, icon } = node ? getNodeType(forms, node.data.type) : GROUP_APPEARANCE;
  return {
    colour,
    icon,
    hasOutputRows,
    status: progress === "pending" || typeof node?.comment === "string" ? undefined : progress,
    problem: doc.problems.find((problem) => nodeIds.includes(problem.node!))?.severity,
    breakpoint: trace?.breakpoints.some((id) => nodeIds.includes(id)) ?? false,
    change,
    count: change ? t(CHANGE_PHRASES[change]) : count,
  };
}

export class Scene {
  arrangement = new Arrangement([]);
  private cards = new Map<string, Card>();
  private elementIds = new Set<string>();
  private layoutKey = "";

  constructor(private cy: Core) {}

  getCard = (element: SingularElementArgument) => this.cards.get(element.id())!;

  /** Returns `card` where its element is, which differs from `card.at` during and just after a drag. */
  locateCard(card: Card): Card {
    const offset = getOffset(getCenter(card.box), getPosition(this.cy.getElementById(card.id)));
    return { ...card, at: translatePoint(card.at, offset), box: translateBox(card.box, offset) };
  }

  /** Returns whether the card can be inserted on an edge and has no edges of its own. */
  isUnconnected({ id, node, outputs }: Card): boolean {
    if (!node?.acceptsEdges || this.cy.getElementById(id).connectedEdges().nonempty()) return false;
    return outputs.length > 0 && outputs.every(({ target }) => target === null);
  }

  show(data: SceneData) {
    const previousCards = this.cards;
    const { cards, frames } = (this.arrangement = new Arrangement(
      data.doc.nodes,
      data.doc.groups,
      data.collapsedGroups,
    ));
    const differences = new Map(data.differences?.map((difference) => [difference.node, difference]));
    const takenOutputIds = new Set(data.trace?.takenEdges.map(([source, output]) => getOutputId({ source, output })));
    this.cards = new Map(cards.map((card) => [card.id, card]));
    this.elementIds = new Set();
    this.cy.batch(() => {
      for (const frame of frames) this.showFrame(frame);
      for (const card of cards) {
        const element = this.showCard(card, data, differences);
        // A dragged card keeps its position until Python reports a different one.
        const [previousCard, center] = [previousCards.get(card.id), getCenter(card.box)];
        if (!previousCard || String(getCenter(previousCard.box)) !== String(center)) updatePosition(element, center);
      }
      for (const card of cards) this.showOutputs(card, data, differences, takenOutputIds);
      this.cy
        .$(".card, .port, .route, .frame, .frame-title")
        .filter((element) => !this.elementIds.has(element.id()))
        .remove();
      const layoutKey = JSON.stringify([cards.map((card) => [card.id, card.box, card.outputs]), frames]);
      if (layoutKey !== this.layoutKey) this.routeEdges();
      this.layoutKey = layoutKey;
    });
  }

  private upsertElement(id: string, classes: string, data: Data, options?: object) {
    this.elementIds.add(id);
    const element = this.cy.getElementById(id);
    if (element.nonempty() && element.data("target") === data.target) return (updateData(element, data), element);
    element.remove();
    return this.cy.add({ data: { id, ...data }, classes, pannable: false, ...options });
  }

  private showFrame(frame: Frame) {
    const { id: group, label } = frame.group;
    const titleData = { group, label, ...getSize(getFrameTitleBox(frame)) };
    this.upsertElement(getFrameId(group), "frame", getSize(frame.box), { selectable: false, grabbable: false });
    this.upsertElement(`title ${group}`, "frame-title", titleData, { selectable: false });
    if (!this.cy.getElementById(`title ${group}`).grabbed()) this.positionFrame(frame);
  }

  private positionFrame(frame: Frame) {
    updatePosition(this.cy.getElementById(getFrameId(frame.group.id)), getCenter(frame.box));
    updatePosition(this.cy.getElementById(`title ${frame.group.id}`), getCenter(getFrameTitleBox(frame)));
  }

  private showCard(card: Card, data: SceneData, differences: Map<string, DifferenceView>) {
    const { node, nodeIds, box, at } = card;
    const decorations = getDecorations(card, data, differences);
    const comment = typeof node?.comment === "string";
    return this.upsertElement(card.id, node ? "card" : "card group", {
      ...(node ? { node: node.id, kind: node.data.type } : { group: card.group!.id, nodes: nodeIds }),
      ...decorations,
      image: comment ? undefined : getCardImage(decorations),
      label: formatCardLabel(card, data.t("editor.writeNote")),
      labelOffset: at[1] - getCenter(box)[1],
      height: box.bottom - box.top,
      comment,
      enterable: node?.acceptsEdges ?? false,
    });
  }

  private showOutputs(
    card: Card,
    { doc, t }: SceneData,
    differences: Map<string, DifferenceView>,
    takenIds: Set<string>,
  ) {
    // An output of a collapsed group stands for several, so it cannot be edited.
    const isLocked = !card.node;
    for (const { id, label, required, target, ports } of card.outputs) {
      const [{ source: node, output }] = ports;
      const change = isLocked ? undefined : getOwn(differences.get(node)?.arrows, output);
      const portData = {
        label: formatChipsAsText(label, doc.references) || (card.hasOutputRows ? t("editor.nextOutput") : ""),
        isMissingTarget: target === null && required,
        isUnused: target === null && !required,
        isInRow: card.hasOutputRows,
      };
      const data = { node, output, isLocked, change };
      this.upsertElement(`port ${id}`, "port", { ...data, ...portData }, { grabbable: false, selectable: false });
      if (target === null) continue;
      const taken = ports.some((port) => takenIds.has(getOutputId(port)));
      this.upsertElement(
        `edge ${id}`,
        "route",
        { ...data, source: `port ${id}`, target, taken },
        { selectable: !isLocked },
      );
    }
  }

  /** Moves a frame and its cards to where its title has been dragged, and returns those cards. */
  followTitle(title: NodeSingular): Card[] {
    const frame = this.arrangement.frames.find(({ group }) => group.id === title.data("group"))!;
    const offset = getOffset(getCenter(getFrameTitleBox(frame)), getPosition(title));
    this.positionFrame({ ...frame, box: translateBox(frame.box, offset) });
    const cards = frame.group.nodes.map((node) => this.cards.get(getCardId(node))!);
    for (const card of cards) this.moveCard(card, translatePoint(card.at, offset));
    return cards;
  }

  moveCard(card: Card, at: Point) {
    updatePosition(this.cy.getElementById(card.id), translatePoint(getCenter(card.box), getOffset(card.at, at)));
  }

  /** Moves the dragged cards to their positions in the workflow, in case their edit was rejected or adjusted. */
  resetPositions(cardIds: string[]) {
    const cards = cardIds.flatMap((id) => this.cards.get(id) ?? []);
    if (cards.every((card) => String(this.locateCard(card).at) === String(card.at))) return;
    this.cy.batch(() => {
      for (const card of cards) this.moveCard(card, card.at);
      for (const frame of this.arrangement.frames) this.positionFrame(frame);
      this.routeEdges();
    });
  }

  /** Positions the ports and routes the edges: all of them, or only those of `movedCardIds`. */
  routeEdges(movedCardIds?: Set<string>) {
    const cards = this.arrangement.cards.map((card) => this.locateCard(card));
    for (const { output, start, path } of routeConnections(cards, this.arrangement.frames, movedCardIds)) {
      const port = this.cy.getElementById(`port ${output.id}`);
      updatePosition(port, start.at);
      updateData(port, { direction: start.direction });
      const targetCenter = path && getPosition(this.cy.getElementById(output.target!));
      if (path) updateData(this.cy.getElementById(`edge ${output.id}`), toSegmentData(path, targetCenter!));
    }
  }
}
