// The Cytoscape canvas: converts gestures to edit requests, and owns the viewport.
import cytoscape, { type Core, type EdgeSingular, type EventObject } from "cytoscape";
import edgehandles from "cytoscape-edgehandles";
import type { Data, Point, Port, Selection } from "../types";
import type { Card } from "./arrangement";
import {
  getDistanceToPolyline,
  getOffset,
  getPointBox,
  intersects,
  padBox,
  snapToGrid,
  translatePoint,
} from "./geometry";
import { getBackgroundColor, createStylesheet } from "./style";
import { getEdgeId, getFrameId, getPort, Scene } from "./scene";

cytoscape.use(edgehandles);

const PALETTE_WIDTH = 44;
const PADDING = 14;
const EDGE_HIT_DISTANCE = 22;
const MIN_READABLE_ZOOM = 0.5;
/** With groups, it is better to show only the open one than everything at a small zoom. */
const MIN_READABLE_GROUP_ZOOM = 0.6;
const DOUBLE_CLICK_DELAY_MS = 300;

/** The position, node or edge on which a menu is opened or a node is dropped. */
export interface CanvasTarget {
  at: Point;
  node?: string;
  group?: string;
  edge?: Port;
  /** The output from which a connection was dropped here. */
  from?: Port;
}

export interface ViewGestures {
  select(selection: Selection): void;
  tap(node: string | null): void;
  toggleGroup(group: string): void;
}

export interface EditGestures {
  openPart(node: string): void;
  /** `positions` are the displayed ones, by card id. */
  move(positions: Record<string, Point>): void;
  connect(port: Port, target: string): void;
  insert(node: string, at: Point, edge: Port): void;
  menu(target: CanvasTarget): void;
}

export class Canvas {
  readonly scene: Scene;
  /** The width in pixels that the side panel covers. */
  private panelWidth = 0;
  /** The horizontal pan that was applied for the panel, which is reverted when it closes. */
  private panelPanOffset = 0;
  private cy: Core;
  /** True until the user pans or zooms. The viewport is then no longer fitted after a resize. */
  private isAutoFitEnabled = true;
  /** The element that was last brought into view. Fitting after a resize keeps it there. */
  private revealedId = "";
  private observers: { disconnect(): void }[] = [];

  /** Without `editGestures`, the canvas is read-only. */
  constructor(
    private host: HTMLElement,
    private gestures: () => ViewGestures,
    private editGestures?: () => EditGestures,
  ) {
    this.cy = cytoscape({
      container: host,
      layout: { name: "preset", fit: false },
      style: createStylesheet(host),
      pixelRatio: Math.max(devicePixelRatio, 1.5),
      minZoom: 0.08,
      maxZoom: 2.5,
      autoungrabify: !editGestures,
    });
    this.scene = new Scene(this.cy);
    this.observePage();
    this.observeSelection();
    this.observeTaps();
    if (!editGestures) return;
    this.observeMenus(editGestures);
    this.observeDrags(editGestures);
    this.observeConnections(editGestures);
  }

  destroy() {
    this.observers.forEach((observer) => observer.disconnect());
    this.cy.destroy();
  }

  private observePage() {
    const { cy, host } = this;
    const resizeObserver = new ResizeObserver(() => {
      cy.resize();
      this.autoFit();
      if (this.isAutoFitEnabled) this.revealElement(this.revealedId);
    });
    resizeObserver.observe(host);
    const themeObserver = new MutationObserver(() => cy.style(createStylesheet(host)));
    themeObserver.observe(document.body, { attributeFilter: ["data-jp-theme-name", "data-jp-theme-light"] });
    this.observers = [resizeObserver, themeObserver];
    // Cytoscape caches its offset on the page, which changes without an event when the notebook's layout does.
    host.addEventListener("pointerenter", () => cy.resize());
    // The wheel scrolls the notebook until the canvas has been clicked.
    const handleWheel = (event: WheelEvent) =>
      document.activeElement === host || event.ctrlKey || event.stopPropagation();
    host.parentElement!.addEventListener("wheel", handleWheel, { capture: true });
    cy.on("dragpan scrollzoom pinchzoom drag", () => ([this.isAutoFitEnabled, this.panelPanOffset] = [false, 0]));
    host.addEventListener("mouseup", () => this.focus());
    cy.on("tapstart cxttapstart", () => setTimeout(() => host.contains(document.activeElement) || this.focus()));
    cy.on("mouseover mouseout", ".port, .route", (event) =>
      event.target.toggleClass("hover", event.type === "mouseover"),
    );
  }

  private observeSelection() {
    const { cy } = this;
    let isScheduled = false;
    cy.on("select unselect", () => {
      if (isScheduled) return;
      isScheduled = true;
      queueMicrotask(() => {
        isScheduled = false;
        const nodes = cy
          .$(".card:selected")
          .toArray()
          .flatMap((card) => this.scene.getCard(card).nodeIds);
        this.gestures().select({ nodes, edges: cy.$(".route:selected").map(getPort) });
      });
    });
  }

  private observeTaps() {
    const { cy } = this;
    let firstTapCard: Card | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    this.observers.push({ disconnect: () => clearTimeout(timer) });
    cy.on("tapstart", () => clearTimeout(timer));
    cy.on("tap", ({ target, originalEvent: click }) => {
      if (click.shiftKey || click.ctrlKey || click.metaKey) return;
      const isDoubleClick = click.detail > 1;
      // The first click may have moved the cards, so the second applies to the card that the first one hit.
      if (isDoubleClick && firstTapCard?.node?.calledFile && this.editGestures)
        return this.editGestures().openPart(firstTapCard.node.id);
      if (isDoubleClick && !firstTapCard?.node) return;
      firstTapCard = target !== cy && target.hasClass("card") ? this.scene.getCard(target) : undefined;
      const node = firstTapCard?.node;
      if (target === cy) this.gestures().tap(null);
      // After Cytoscape has selected the card.
      else if (target.data("group")) setTimeout(() => this.gestures().toggleGroup(target.data("group")));
      // The panel could cover the card before the second click.
      else if (node?.calledFile) timer = setTimeout(() => this.gestures().tap(node.id), DOUBLE_CLICK_DELAY_MS);
      else if (node) this.gestures().tap(node.id);
    });
  }

  private observeMenus(gestures: () => EditGestures) {
    const { cy } = this;
    cy.on("cxttap", ({ target, position }) => {
      const at: Point = [position.x, position.y];
      const { node, group, isLocked } = target === cy ? ({} as Data) : target.data();
      // Edges to the same card share segments, so a port stands for the edge that leaves it.
      const isOnEdge = target !== cy && (target.isEdge() || (target.hasClass("port") && target.outdegree() > 0));
      const element = isOnEdge ? { edge: getPort(target) } : { node, group };
      if (!isLocked) setTimeout(() => gestures().menu({ at, ...element }));
    });
  }

  private observeDrags(gestures: () => EditGestures) {
    const { cy, scene } = this;
    const movedCardIds = new Set<string>();
    let frameId = 0;
    const listMovedCards = () =>
      scene.arrangement.cards.filter((card) => movedCardIds.has(card.id)).map((card) => scene.locateCard(card));
    // Only an unconnected card can be inserted on an edge, so that rearranging cards never changes a connection.
    const highlightEdgeUnderCard = () => {
      const cards = listMovedCards();
      return this.highlightEdgeAt(cards.length === 1 && scene.isUnconnected(cards[0]) ? cards[0].at : null);
    };
    cy.on("drag", ".card, .frame-title", ({ target }) => {
      for (const card of target.hasClass("card") ? [scene.getCard(target)] : scene.followTitle(target))
        movedCardIds.add(card.id);
      frameId ||= requestAnimationFrame(() => {
        frameId = 0;
        cy.batch(() => scene.routeEdges(movedCardIds));
        highlightEdgeUnderCard();
      });
    });
    cy.on("dragfreeon", ".card, .frame-title", () => {
      const [edge, cards] = [highlightEdgeUnderCard(), listMovedCards()];
      if (!cards.length) return;
      // All cards move by the offset that snaps the first, which preserves their alignment.
      const offset = getOffset(cards[0].at, snapToGrid(cards[0].at));
      const positions = Object.fromEntries(cards.map((card) => [card.id, translatePoint(card.at, offset)]));
      cy.batch(() => {
        for (const card of cards) scene.moveCard(card, positions[card.id]);
        scene.routeEdges(movedCardIds);
      });
      movedCardIds.clear();
      this.highlightEdgeAt(null);
      if (edge) gestures().insert(cards[0].node!.id, positions[cards[0].id], edge);
      else gestures().move(positions);
    });
  }

  private observeConnections(gestures: () => EditGestures) {
    const { cy } = this;
    const handles = cy.edgehandles({
      canConnect: (_, target) => target.hasClass("card") && target.data("enterable"),
      snap: false,
      hoverDelay: 0,
    });
    let pressEvent: EventObject | null = null;
    let isDrawing = false;
    // Dragging an output port, or the edge that leaves it, reconnects that output.
    cy.on("tapstart", ".port[!isLocked], .route[!isLocked]", (event) => (pressEvent = event));
    cy.on("tapdrag", ({ renderedPosition: pointerPosition }) => {
      if (!pressEvent || isDrawing) return;
      if (
        Math.hypot(
          pointerPosition.x - pressEvent.renderedPosition.x,
          pointerPosition.y - pressEvent.renderedPosition.y,
        ) < 6
      )
        return;
      isDrawing = true;
      handles.start(pressEvent.target.isEdge() ? pressEvent.target.source() : pressEvent.target);
    });
    cy.on("ehcomplete", (_, ...[, , added]) => added.remove());
    cy.on("tapend", ({ position }) => {
      const from = isDrawing && getPort(pressEvent!.target);
      [pressEvent, isDrawing] = [null, false];
      if (!from) return;
      const at: Point = [position.x, position.y];
      const card = this.findCardAt(at);
      if (card === undefined) setTimeout(() => this.isInViewport(at) && gestures().menu({ at, from }));
      else if (!card.node) gestures().menu({ at, from, group: card.group!.id });
      else if (card.node.id === from.source && at[1] > card.at[1] + 10) return;
      else if (card.node.acceptsEdges) gestures().connect(from, card.node.id);
    });
  }

  private findCardAt(at: Point): Card | undefined {
    const cards = this.scene.arrangement.cards.map((card) => this.scene.locateCard(card));
    return cards.findLast((card) => intersects(padBox(card.box, 6, 8), getPointBox(at)));
  }

  /** Highlights and returns the edge on which a node that is dropped at `at` would be inserted. */
  highlightEdgeAt(at: Point | null): Port | undefined {
    const measureDistance = (edge: EdgeSingular) => {
      const vertices = [edge.sourceEndpoint(), ...(edge.segmentPoints() ?? []), edge.targetEndpoint()];
      return getDistanceToPolyline(
        at!,
        vertices.map(({ x, y }) => [x, y]),
      );
    };
    const nearest = at && this.cy.edges(".route[!isLocked]").min(measureDistance);
    const edge = nearest && nearest.value < EDGE_HIT_DISTANCE ? nearest.ele : undefined;
    this.cy.edges(".drop-target").removeClass("drop-target");
    return edge && getPort(edge.addClass("drop-target"));
  }

  private isInViewport(at: Point): boolean {
    const [x, y] = this.toScreen(at);
    return x > 0 && y > 0 && x < this.cy.width() && y < this.cy.height();
  }

  focus() {
    this.host.focus({ preventScroll: true });
  }

  select({ nodes, edges }: Selection) {
    const nodeIds = new Set(nodes);
    const cards = this.scene.arrangement.cards.filter((card) => card.nodeIds.every((id) => nodeIds.has(id)));
    const selectedIds = new Set([...cards.map((card) => card.id), ...edges.map(getEdgeId)]);
    this.cy.batch(() => {
      this.cy
        .$(":selected")
        .filter((element) => !selectedIds.has(element.id()))
        .unselect();
      selectedIds.forEach((id) => this.cy.getElementById(id).select());
    });
  }

  toScreen([x, y]: Point): Point {
    return [x * this.cy.zoom() + this.cy.pan().x, y * this.cy.zoom() + this.cy.pan().y];
  }

  fromScreen([x, y]: Point): Point {
    return [(x - this.cy.pan().x) / this.cy.zoom(), (y - this.cy.pan().y) / this.cy.zoom()];
  }

  getViewportCenter(): Point {
    return this.fromScreen([(this.cy.width() - this.panelWidth + PALETTE_WIDTH) / 2, this.cy.height() / 2]);
  }

  private getAvailableSize(): Point {
    return [this.cy.width() - this.panelWidth - PALETTE_WIDTH - PADDING, this.cy.height() - 2 * PADDING];
  }

  /** Fits the whole workflow or, below `MIN_READABLE_ZOOM`, its top left, unless auto-fit is disabled. */
  autoFit() {
    if (this.isAutoFitEnabled)
      this.fit(this.scene.arrangement.frames.length ? MIN_READABLE_GROUP_ZOOM : MIN_READABLE_ZOOM);
  }

  fit(minReadableZoom = 0) {
    const { cy } = this;
    const cards = cy.nodes(".card, .frame, .frame-title");
    if (cards.empty() || !cy.width()) return;
    const box = cards.boundingBox({ includeLabels: false, includeOverlays: false });
    const [left, top, width, height] = [box.x1 - 16, box.y1 - 10, box.w + 32, box.h + 32];
    const availableSize = this.getAvailableSize();
    const fitZoom = Math.min(availableSize[0] / width, availableSize[1] / height, 1);
    const zoom = Math.max(fitZoom < minReadableZoom ? 0.75 : fitZoom, cy.minZoom());
    const x = PALETTE_WIDTH + Math.max(0, availableSize[0] - width * zoom) / 2 - left * zoom;
    const y = PADDING + Math.max(0, availableSize[1] - height * zoom) / 2 - top * zoom;
    this.panelPanOffset = 0;
    cy.viewport({ zoom, pan: { x, y } });
  }

  zoom(factor: number) {
    const [x, y] = this.getViewportCenter();
    this.isAutoFitEnabled = false;
    this.cy.zoom({ level: this.cy.zoom() * factor, position: { x, y } });
  }

  setPanelWidth(width: number) {
    this.panelWidth = width;
    if (width) return;
    this.cy.panBy({ x: -this.panelPanOffset, y: 0 });
    this.panelPanOffset = 0;
    this.autoFit();
  }

  enableAutoFit() {
    this.isAutoFitEnabled = true;
  }

  /** Keeps the current viewport after later resizes. */
  disableAutoFit() {
    this.isAutoFitEnabled = false;
  }

  revealNode(node: string) {
    this.revealElement(this.scene.arrangement.findCard(node)?.id ?? "");
  }

  /** Unless the user has set the viewport, it also zooms out as far as the group's frame needs. */
  revealGroup(group: string) {
    const frame = this.cy.getElementById(getFrameId(group));
    const [width, height] = this.getAvailableSize();
    const fitZoom = frame.nonempty()
      ? Math.min(width / (frame.width() + 16), height / (frame.height() + 16))
      : Infinity;
    if (this.isAutoFitEnabled) this.cy.zoom(Math.min(this.cy.zoom(), Math.max(fitZoom, MIN_READABLE_ZOOM)));
    this.revealElement(getFrameId(group));
  }

  /** Pans by the minimum distance that makes an element visible. */
  private revealElement(id: string) {
    const element = this.cy.getElementById((this.revealedId = id));
    if (element.empty()) return;
    const box = element.renderedBoundingBox({ includeLabels: false });
    const getPanOffset = (from: number, to: number, low: number, high: number) =>
      Math.max(low - from, Math.min(0, high - to));
    const x = getPanOffset(box.x1, box.x2, PALETTE_WIDTH, this.cy.width() - this.panelWidth - PADDING);
    if (this.panelWidth) this.panelPanOffset += x;
    this.cy.panBy({ x, y: getPanOffset(box.y1 - 10, box.y2 + 14, 4, this.cy.height() - 4) });
  }

  exportImage(): Blob {
    const { w, h } = this.cy.elements().boundingBox();
    return this.cy.png({
      output: "blob",
      full: true,
      scale: Math.min(2, 8000 / Math.max(w, h)),
      bg: getBackgroundColor(),
    });
  }
}
