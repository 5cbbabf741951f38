import {
  ChevronsDownUp,
  ChevronsUpDown,
  CircleDot,
  ClipboardPaste,
  Copy,
  CopyPlus,
  FolderInput,
  Group,
  type IconNode,
  LogOut,
  Pencil,
  Scissors,
  Trash2,
  Ungroup,
  Workflow,
} from "lucide";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Icon, useFocusWithin } from "../shared/controls";
import type { CanvasTarget } from "./canvas/canvas";
import { type Commands, canInsertOnEdge } from "./commands";
import { NodeTypeChip } from "./node-types";
import { useSession } from "./session";
import type { Point } from "./types";
import type { NodeTypeView } from "./views.gen";

export interface MenuItem {
  label: string;
  icon: ComponentChildren;
  help?: string;
  /** Takes half of the menu's width. */
  narrow?: boolean;
  onSelect: () => void;
}

export const createMenuItem = (label: string, icon: IconNode, onSelect: () => void): MenuItem => ({
  label,
  icon: <Icon icon={icon} />,
  onSelect,
});

export function Menu({ at, items, onClose }: { at: Point; items: (MenuItem | string)[]; onClose: () => void }) {
  const ref = useFocusWithin<HTMLDivElement>("button");
  useLayoutEffect(() => {
    const menu = ref.current!;
    const { clientWidth, clientHeight } = menu.offsetParent!;
    menu.style.left = `${Math.max(4, Math.min(at[0], clientWidth - menu.offsetWidth - 4))}px`;
    menu.style.top = `${Math.max(4, Math.min(at[1], clientHeight - menu.offsetHeight - 4))}px`;
    const closeIfOutside = (event: Event) => menu.contains(event.target as HTMLElement) || onClose();
    document.addEventListener("pointerdown", closeIfOutside, true);
    return () => document.removeEventListener("pointerdown", closeIfOutside, true);
  }, [String(at)]);

  function onKeyDown(event: KeyboardEvent) {
    const buttons = [...ref.current!.querySelectorAll("button")];
    const indexOffset = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (indexOffset)
      buttons.at((buttons.indexOf(event.target as HTMLButtonElement) + indexOffset) % buttons.length)!.focus();
    else if (event.key === "Escape" || event.key === "Tab") onClose();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div class="lf-menu" role="menu" ref={ref} onKeyDown={onKeyDown} onContextMenu={(event) => event.preventDefault()}>
      {items.map((entry) =>
        typeof entry === "string" ? (
          <div class="lf-hint" role="presentation">
            {entry}
          </div>
        ) : (
          <button
            class={`lf-item ${entry.narrow ? "lf-narrow" : ""}`}
            role="menuitem"
            title={entry.help}
            onClick={() => (onClose(), entry.onSelect())}
          >
            {entry.icon}
            {entry.label}
          </button>
        ),
      )}
    </div>
  );
}

/** Returns the items of the menu that a right-click or a dropped connection opens. */
export function useContextMenuItems(
  menuTarget: CanvasTarget,
  commands: Commands,
  collapsedGroups: ReadonlySet<string>,
): (MenuItem | string)[] {
  const { doc, forms, selection, selectNodes, openPart, trace, edit, callAction, t } = useSession();
  const listNodeTypeItems = (predicate: (nodeType: NodeTypeView) => boolean) =>
    Object.entries(forms.nodeTypes)
      .filter(([, nodeType]) => predicate(nodeType))
      .map(([nodeType, { title, help }]) => ({
        label: title,
        help,
        icon: <NodeTypeChip kind={nodeType} forms={forms} />,
        narrow: true,
        onSelect: () => commands.add(nodeType, menuTarget),
      }));
  const { node, edge, from } = menuTarget;
  const findNode = (id: string) => doc.nodes.find((other) => other.id === id);
  const group = doc.groups.find(({ id, nodes }) => id === menuTarget.group || nodes.includes(node!));
  const listSelectionItems = (nodes: string[]) => [
    createMenuItem(t("editor.duplicate"), CopyPlus, () => commands.duplicate(nodes)),
    createMenuItem(t("editor.cut"), Scissors, () => commands.cut(nodes)),
    createMenuItem(t("editor.copy"), Copy, () => commands.copy(nodes)),
    createMenuItem(t("editor.makePart"), Workflow, () => commands.makePart(nodes)),
  ];
  const createToggleItem = () => {
    const isCollapsed = collapsedGroups.has(group!.id);
    const label = t(isCollapsed ? "editor.openGroup" : "editor.collapseGroup");
    return createMenuItem(label, isCollapsed ? ChevronsUpDown : ChevronsDownUp, () => commands.toggleGroup(group!.id));
  };
  if (node !== undefined) {
    const nodes = selection.nodes.includes(node) ? selection.nodes : [node];
    const breakpointLabel = t(trace?.breakpoints.includes(node) ? "editor.removeBreakpoint" : "editor.addBreakpoint");
    return [
      createMenuItem(t("editor.edit"), Pencil, () => selectNodes([node], { show: "node", focus: ["label"] })),
      findNode(node)?.calledFile && createMenuItem(t("editor.openPart"), FolderInput, () => openPart(node)),
      ...listSelectionItems(nodes),
      createMenuItem(t("editor.makeGroup"), Group, () => commands.addGroup(nodes)),
      group && createMenuItem(t("editor.leaveGroup"), LogOut, () => edit(["move_to_group", [nodes, null]])),
      group && createToggleItem(),
      trace && createMenuItem(breakpointLabel, CircleDot, () => callAction("_toggle_breakpoint", node)),
      createMenuItem(t("editor.delete"), Trash2, () => commands.remove({ nodes, edges: [] })),
    ].filter((item) => !!item);
  }
  if (group && from) {
    const targets = group.nodes.flatMap((id) => findNode(id) ?? []).filter((target) => target.acceptsEdges);
    const items = targets.map(({ id, name, data }) => ({
      label: name,
      icon: <NodeTypeChip kind={data.type} forms={forms} />,
      onSelect: () => commands.connect(from, id),
    }));
    return [t("editor.connectTo"), ...items];
  }
  if (group) {
    return [
      createToggleItem(),
      createMenuItem(t("editor.renameGroup"), Pencil, () => commands.renameGroup(group)),
      createMenuItem(t("editor.dissolveGroup"), Ungroup, () => edit(["remove_group", [group.id]])),
      ...listSelectionItems(group.nodes),
    ];
  }
  if (edge) {
    const removeItem = createMenuItem(t("editor.deleteConnection"), Trash2, () =>
      commands.remove({ nodes: [], edges: [edge] }),
    );
    return [t("editor.insertStep"), ...listNodeTypeItems(canInsertOnEdge), removeItem];
  }
  if (from) return [t("editor.connectToNew"), ...listNodeTypeItems(({ runs, begins }) => runs && !begins)];
  const pasteItems = commands.canPaste()
    ? [createMenuItem(t("editor.paste"), ClipboardPaste, () => commands.paste(menuTarget.at))]
    : [];
  return [t("editor.addStep"), ...listNodeTypeItems(() => true), ...pasteItems];
}
