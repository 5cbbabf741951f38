// The canvas and its overlays.
import { Network } from "lucide";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, useId } from "../../shared/controls";
import { useConnection } from "../../shared/connection";
import { Canvas, type CanvasTarget, type EditGestures, type ViewGestures } from "./canvas";
import { type CommandContext, type Commands, createCommands } from "../commands";
import { NameDialog, type NameRequest, PartDialog, type PartRequest } from "./dialogs";
import { useGroupState } from "./groups";
import { NodeTypeChip, getNodeType } from "../node-types";
import { Menu, useContextMenuItems } from "../menu";
import { PANEL_WIDTH, SidePanel } from "../panel/panel";
import { useSession } from "../session";
import { getOwn, type Selection } from "../types";
import { ViewControls } from "./view-controls";

const NODE_TYPE_MIME_TYPE = "application/x-lessonflow-kind";
const PROGRESS_PHRASES = {
  pending: "editor.stepPending",
  active: "editor.stepActive",
  done: "editor.stepDone",
  waiting: "editor.stepWaiting",
  skipped: "editor.stepSkipped",
  error: "editor.stepFailed",
} as const;

interface Props {
  canvasRef: { current: Canvas };
  setSelection: (selection: Selection) => void;
}

export function Stage({ canvasRef, setSelection }: Props) {
  const session = useSession();
  const { doc, forms, trace, selection, panel, setPanel, t } = session;
  const host = useRef<HTMLDivElement>(null);
  const keysId = useId();
  const [menuTarget, setMenuTarget] = useState<CanvasTarget | null>(null);
  const kernel = useConnection();
  const [canvas, setCanvas] = useState<Canvas | null>(null);
  const [nameRequest, requestName] = useState<NameRequest | null>(null);
  const [partRequest, requestPart] = useState<PartRequest | null>(null);
  const activeNode = trace?.steps.length ? trace.node : null;
  const groupState = useGroupState(doc.groups, activeNode ? [activeNode] : [], selection.nodes);
  const { collapsedGroups } = groupState;
  const callKernel: CommandContext["callKernel"] = (action, ...args) => kernel.call(action, ...args);
  const commands = canvas && createCommands(session, { canvas, callKernel, requestName, requestPart, ...groupState });
  const gestures = useRef<ViewGestures & EditGestures>(null!);
  gestures.current = {
    ...commands!,
    select: setSelection,
    tap: (node) => (node === null ? setPanel(null) : session.selectNodes([node], { show: "node" })),
    openPart: session.openPart,
    menu: setMenuTarget,
  };

  useLayoutEffect(() => {
    const getGestures = () => gestures.current;
    const newCanvas = new Canvas(host.current!, getGestures, getGestures);
    newCanvas.scene.show({ ...session, collapsedGroups });
    newCanvas.autoFit();
    // After switching to another level, the element that had the focus is gone.
    if (doc.callers.length || selection.nodes.length) newCanvas.focus();
    setCanvas((canvasRef.current = newCanvas));
    return () => newCanvas.destroy();
  }, []);
  useLayoutEffect(() => canvas?.scene.show({ ...session, collapsedGroups }), [doc, forms, trace, collapsedGroups]);
  useLayoutEffect(() => canvas?.select(selection), [canvas, selection, collapsedGroups]);
  const isPanelOpen = panel !== null;
  useLayoutEffect(() => canvas?.setPanelWidth(isPanelOpen ? PANEL_WIDTH : 0), [isPanelOpen, isPanelOpen && canvas]);
  const previousCollapsedGroups = useRef(collapsedGroups);
  useLayoutEffect(() => {
    const openedGroups = [...previousCollapsedGroups.current].filter((group) => !collapsedGroups.has(group));
    previousCollapsedGroups.current = collapsedGroups;
    canvas?.autoFit();
    if (openedGroups.length === 1) canvas?.revealGroup(openedGroups[0]);
  }, [collapsedGroups]);
  const selectedNodeExists = doc.nodes.some((node) => node.id === selection.nodes[0]);
  useLayoutEffect(() => {
    const card = canvas?.scene.arrangement.findCard(selection.nodes[0]);
    if (card?.nodeIds.length === selection.nodes.length) canvas!.revealNode(selection.nodes[0]);
  }, [canvas, selection.nodes[0], selectedNodeExists, panel?.show, collapsedGroups]);
  useLayoutEffect(() => void (activeNode && !panel && canvas?.revealNode(activeNode)), [activeNode]);

  function onKeyDown(event: KeyboardEvent) {
    if (commands?.handleKey(event, setMenuTarget) || event.key === " ") event.preventDefault();
  }

  function getDropTarget(event: DragEvent): CanvasTarget {
    const { left, top } = host.current!.getBoundingClientRect();
    const at = canvas!.fromScreen([event.clientX - left, event.clientY - top]);
    return { at, edge: canvas!.highlightEdgeAt(at) };
  }

  function onDrop(event: DragEvent) {
    const nodeType = event.dataTransfer!.getData(NODE_TYPE_MIME_TYPE);
    if (nodeType) commands!.add(nodeType, getDropTarget(event));
    canvas!.highlightEdgeAt(null);
  }

  // Stops JupyterLab from handling the drag as a cell drag.
  const acceptDrag = (event: DragEvent) => (event.preventDefault(), event.stopPropagation());
  const selectedNode = doc.nodes.find((node) => node.id === selection.nodes[0]);
  const selectedGroup = doc.groups.find(
    ({ id, nodes }) => collapsedGroups.has(id) && nodes.includes(selection.nodes[0]),
  );
  const progress = selectedNode && getOwn(trace?.nodes, selectedNode.id);
  return (
    <div class="lf-stage">
      <div
        class="lf-surface"
        onDragEnter={acceptDrag}
        onDragOver={(event) => (acceptDrag(event), getDropTarget(event))}
        onDragLeave={() => canvas!.highlightEdgeAt(null)}
        onDrop={(event) => (acceptDrag(event), onDrop(event))}
      >
        <div
          class="lf-canvas"
          ref={host}
          role="application"
          aria-label={t("editor.canvas")}
          aria-describedby={keysId}
          tabIndex={0}
          onKeyDown={onKeyDown}
        />
      </div>
      <p class="lf-unseen" id={keysId}>
        {t("editor.keys")}
      </p>
      <p class="lf-unseen" aria-live="polite">
        {selectedGroup && `${selectedGroup.label}, ${t("editor.stepCount", { count: selectedGroup.nodes.length })}`}
        {selectedNode &&
          !selectedGroup &&
          `${selectedNode.name}, ${getNodeType(forms, selectedNode.data.type).title}. ${progress ? t(PROGRESS_PHRASES[progress]) : ""}`}
      </p>
      <div class="lf-float lf-palette" role="group" aria-label={t("editor.addStep")}>
        {Object.entries(forms.nodeTypes).map(([nodeType, { title, help }]) => (
          <button
            class="lf-button lf-bare"
            aria-label={t("editor.addKind", { name: title })}
            title={`${title}: ${help}`}
            draggable
            onDragStart={(event) => event.dataTransfer!.setData(NODE_TYPE_MIME_TYPE, nodeType)}
            onClick={() => commands!.add(nodeType)}
          >
            <NodeTypeChip kind={nodeType} forms={forms} />
          </button>
        ))}
      </div>
      <ViewControls
        canvas={canvas}
        groups={doc.groups}
        collapsedGroups={collapsedGroups}
        setGroupsOpen={(groups, isOpen) => (session.selectNodes([]), groupState.setGroupsOpen(groups, isOpen))}
      >
        <Button iconOnly icon={Network} label={t("editor.tidy")} onClick={() => commands!.applyAutoLayout()} />
      </ViewControls>
      {doc.nodes.length <= 2 && !panel && <p class="lf-hint lf-tip">{t("editor.tip")}</p>}
      {panel && <SidePanel onClose={() => (setPanel(null), canvas!.focus())} />}
      {menuTarget && (
        <ContextMenu
          menuTarget={menuTarget}
          canvas={canvas!}
          commands={commands!}
          collapsedGroups={collapsedGroups}
          onClose={() => setMenuTarget(null)}
        />
      )}
      {nameRequest && <NameDialog request={nameRequest} onClose={() => requestName(null)} />}
      {partRequest && <PartDialog request={partRequest} onClose={() => requestPart(null)} />}
    </div>
  );
}

function ContextMenu(props: {
  menuTarget: CanvasTarget;
  canvas: Canvas;
  commands: Commands;
  collapsedGroups: ReadonlySet<string>;
  onClose: () => void;
}) {
  const items = useContextMenuItems(props.menuTarget, props.commands, props.collapsedGroups);
  return <Menu at={props.canvas.toScreen(props.menuTarget.at)} items={items} onClose={props.onClose} />;
}
