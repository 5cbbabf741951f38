// The editing commands of the menus, the palette and the keyboard shortcuts.
import type { CallAction } from "../shared/protocol";
import { type Card, getCardId } from "./canvas/arrangement";
import type { Canvas, CanvasTarget } from "./canvas/canvas";
import {
  COLUMN_SPACING,
  findFreePosition,
  isPositionFree,
  findNeighbor,
  ROW_SPACING,
  snapToGrid,
  translatePoint,
} from "./canvas/geometry";
import type { NameRequest, PartRequest } from "./canvas/dialogs";
import type { GroupState } from "./canvas/groups";
import type { Call, Session } from "./session";
import type { Data, Point, Port, Selection } from "./types";
import type { ClipboardView, GroupView, NodeTypeView } from "./views.gen";

// Shared by all editors in this browser, so nodes can be copied from one workflow to another.
const CLIPBOARD_STORAGE_KEY = "lessonflow.copiedNodes";
/** Stands for a node that is about to be added. No node has an empty id. */
const NEW_NODE_ID = "";
const ARROW_KEY_DIRECTIONS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export const canInsertOnEdge = ({ runs, begins, ends }: NodeTypeView) => runs && !begins && !ends;
export const createDisconnectCall = ({ source, output }: Port): Call => ["connect", [source, null, output]];

export interface CommandContext extends GroupState {
  canvas: Canvas;
  /** Unlike the session's `callAction`, it rejects on an error. */
  callKernel: CallAction<never>;
  requestName: (request: NameRequest) => void;
  requestPart: (request: PartRequest) => void;
}

export function createCommands(session: Session, context: CommandContext) {
  const { doc, edit, callAction, selectNodes, selection } = session;
  const { canvas, collapsedGroups, setGroupsOpen } = context;
  const getArrangement = () => canvas.scene.arrangement;

  /** Returns the displayed positions of `node`, which is inserted at `port`, and of the cards that it displaces. */
  function planInsertion(node: string, port: Port, requestedPosition: Point): Record<string, Point> {
    const otherCards = getArrangement().cards.filter((card) => card.node?.id !== node);
    const source = getArrangement().findCard(port.source)!;
    const targetId = source.outputs.find(({ ports }) => ports[0].output === port.output)?.target;
    const target = otherCards.find((card) => card.id === targetId);
    if (isPositionFree(snapToGrid(requestedPosition), otherCards) || !target || target.at[1] <= source.at[1])
      return { [getCardId(node)]: findFreePosition(requestedPosition, otherCards) };
    const cardsBelow = otherCards.filter(
      ({ at }) => at[1] >= target.at[1] && Math.abs(at[0] - target.at[0]) < COLUMN_SPACING - 20,
    );
    const moves = cardsBelow.map(({ id, at }) => [id, translatePoint(at, [0, ROW_SPACING])]);
    return { ...Object.fromEntries(moves), [getCardId(node)]: target.at };
  }

  /** Returns the workflow's positions after `node` is put at `target`, and the open group that it joins there. */
  function planPlacement(node: string, { at, edge }: CanvasTarget) {
    const arrangement = getArrangement();
    const positions = edge
      ? planInsertion(node, edge, at)
      : { [getCardId(node)]: findFreePosition(at, arrangement.cards) };
    const group = arrangement.findFrameAt(positions[getCardId(node)])?.group;
    return { positions: arrangement.toNodePositions(positions, [node], group), group: group?.id };
  }

  async function addNode(nodeType: string, target: CanvasTarget, keys: Data = {}) {
    const edge = canInsertOnEdge(session.forms.nodeTypes[nodeType]) ? target.edge : undefined;
    const { positions, group } = planPlacement(NEW_NODE_ID, { at: target.at, edge });
    const { [NEW_NODE_ID]: at, ...moves } = positions;
    const [port, keywords] = [edge ?? target.from, { at, in_group: group, ...keys }];
    const call: Call = port
      ? ["insert_node", [nodeType, port.source, port.output], keywords]
      : ["add_node", [nodeType], keywords];
    canvas.disableAutoFit();
    const id = await edit<string>(["move", [moves]], call);
    if (id) selectNodes([id], { show: "node", focus: [session.forms.nodeTypes[nodeType].runs ? "label" : "text"] });
  }

  const commands = {
    add(nodeType: string, target: CanvasTarget = { at: canvas.getViewportCenter() }) {
      if (nodeType !== "subworkflow") return addNode(nodeType, target);
      context.requestPart({
        async choose({ source, name }, isReady) {
          const workflow = isReady ? await callAction("_import_ready_part", source) : source;
          if (workflow) await addNode(nodeType, target, { label: name, workflow });
        },
      });
    },
    /** Inserts an existing node, which was dragged onto `edge`. */
    async insert(node: string, at: Point, edge: Port) {
      await edit(
        ["move", [planPlacement(node, { at, edge }).positions]],
        ["move_onto", [node, edge.source, edge.output]],
      );
      canvas.scene.resetPositions([getCardId(node)]);
    },
    /** Moves cards to the displayed `positions`. If that is in another group's frame, they join it. */
    async move(positions: Record<string, Point>) {
      const arrangement = getArrangement();
      const cards = arrangement.cards.filter((card) => card.id in positions);
      const nodes = cards.flatMap((card) => card.nodeIds);
      const group = cards.map((card) => arrangement.findFrameAt(positions[card.id])?.group).find(Boolean);
      // A group that is moved as a whole stays a group of its own.
      const canJoin = (card: Card) => card.group !== group && !card.group?.nodes.every((id) => nodes.includes(id));
      const joinedNodes = group && cards.every(canJoin) ? nodes : [];
      const joinCalls: Call[] = joinedNodes.length ? [["move_to_group", [joinedNodes, group!.id]]] : [];
      await edit(["move", [arrangement.toNodePositions(positions, joinedNodes, group)]], ...joinCalls);
      canvas.scene.resetPositions(Object.keys(positions));
    },
    connect: ({ source, output }: Port, target: string) => edit(["move", [{}]], ["connect", [source, target, output]]),
    toggleGroup(group: string) {
      selectNodes([]);
      setGroupsOpen([group], collapsedGroups.has(group));
    },
    addGroup(nodes = selection.nodes) {
      if (!nodes.length) return;
      context.requestName({
        title: "editor.makeGroup",
        help: "editor.makeGroupHelp",
        async submit(label) {
          const id = await edit<string>(["add_group", [label, nodes]]);
          if (id) setGroupsOpen([id], true);
        },
      });
    },
    renameGroup: ({ id, label }: GroupView) =>
      context.requestName({
        title: "editor.renameGroup",
        initialName: label,
        submit: (newLabel) => edit(["rename_group", [id, newLabel]]),
      }),
    makePart: (nodes: string[]) =>
      context.requestName({
        title: "editor.makePart",
        help: "editor.makePartHelp",
        initialName: doc.groups.find((group) => String(group.nodes.toSorted()) === String(nodes.toSorted()))?.label,
        async submit(label) {
          selectNodes([await context.callKernel("_make_part", nodes, label)], null);
          canvas.autoFit();
        },
      }),
    cut(nodes = selection.nodes) {
      pendingCopy = commands.copy(nodes);
      commands.remove({ nodes, edges: [] });
    },
    remove({ nodes, edges }: Selection = selection) {
      if (nodes.length || edges.length) edit(...edges.map(createDisconnectCall), ["remove_nodes", nodes]);
    },
    async copy(nodes = selection.nodes) {
      const clipboard = nodes.length ? await callAction("_copy_nodes", nodes) : undefined;
      if (clipboard) localStorage.setItem(CLIPBOARD_STORAGE_KEY, JSON.stringify(clipboard));
    },
    canPaste: () => localStorage.getItem(CLIPBOARD_STORAGE_KEY) !== null,
    async paste(at?: Point) {
      await pendingCopy;
      const clipboard: ClipboardView | null = JSON.parse(localStorage.getItem(CLIPBOARD_STORAGE_KEY) ?? "null");
      const text = clipboard && (await callAction("_import_clipboard", clipboard.text, clipboard.directory));
      if (!text) return;
      const { positions, group } = planPlacement(NEW_NODE_ID, { at: at ?? canvas.getViewportCenter() });
      selectNodes((await edit<string[]>(["paste", [text, positions[NEW_NODE_ID]], { in_group: group }])) ?? []);
    },
    async duplicate(nodes = selection.nodes) {
      if (nodes.length) selectNodes((await edit<string[]>(["duplicate", nodes])) ?? []);
    },
    async applyAutoLayout() {
      await edit(["tidy"]);
      canvas.fit();
    },

    /** Returns whether the key is a canvas shortcut. */
    handleKey(event: KeyboardEvent, openMenu: (menuTarget: CanvasTarget) => void): boolean {
      const selectedCard = getArrangement().findCard(selection.nodes[0]);
      const selectedNode = selectedCard?.node;
      const direction = ARROW_KEY_DIRECTIONS[event.key];
      const key = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.shiftKey ? "Shift+" : ""}${event.key.toLowerCase()}`;
      const group = selectedNode ? undefined : selectedCard?.group?.id;
      const openNodeMenu = () =>
        openMenu({ at: selectedCard?.at ?? canvas.getViewportCenter(), node: selectedNode?.id, group });
      const openCard = ({ node, nodeIds }: Card) =>
        selectNodes([nodeIds[0]], node ? { show: "node", focus: ["label"] } : undefined);
      const shortcuts: Record<string, () => unknown> = {
        delete: () => commands.remove(),
        backspace: () => commands.remove(),
        enter: () => selectedCard && openCard(selectedCard),
        escape: () => selectNodes([], null),
        contextmenu: openNodeMenu,
        "Shift+f10": openNodeMenu,
        a: () => openMenu({ at: canvas.getViewportCenter() }),
        b: () => selectedNode && session.trace && session.callAction("_toggle_breakpoint", selectedNode.id),
        g: () => commands.addGroup(),
        "Ctrl+a": () => selectNodes(doc.nodes.map((node) => node.id)),
        "Ctrl+c": () => (pendingCopy = commands.copy()),
        "Ctrl+x": () => commands.cut(),
        "Ctrl+v": () => commands.paste(),
        "Ctrl+d": () => commands.duplicate(),
        "0": () => canvas.fit(),
        "-": () => canvas.zoom(0.8),
        ...Object.fromEntries(["+", "Shift++", "="].map((zoomKey) => [zoomKey, () => canvas.zoom(1.25)])),
      };
      if (direction && event.shiftKey) {
        edit(["nudge", [selection.nodes, direction[0] * 20, direction[1] * 20]]);
      } else if (direction) {
        const { cards } = getArrangement();
        const nextCard = selectedCard ? findNeighbor(selectedCard, direction, cards) : cards[0];
        if (nextCard) selectNodes(nextCard.nodeIds);
      } else {
        shortcuts[key]?.();
      }
      return direction !== undefined || key in shortcuts;
    },
  };
  return commands;
}

/** The copy call that is in flight. A paste awaits it. */
let pendingCopy: Promise<void> | undefined;

export type Commands = ReturnType<typeof createCommands>;
