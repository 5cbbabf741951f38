import {
  Box,
  CircleHelp,
  ClipboardList,
  Flag,
  GraduationCap,
  type IconNode,
  Layers,
  ListChecks,
  Merge,
  MessageSquare,
  MousePointerClick,
  Repeat,
  Play,
  ScanSearch,
  Sparkles,
  Split,
  StickyNote,
  UserCheck,
  Users,
  Workflow,
} from "lucide";
import { Icon } from "../shared/controls";
import type { FormsView, NodeTypeView } from "./views.gen";

const BUNDLED_ICONS: Record<string, IconNode> = {
  box: Box,
  "circle-help": CircleHelp,
  "clipboard-list": ClipboardList,
  flag: Flag,
  "graduation-cap": GraduationCap,
  layers: Layers,
  "list-checks": ListChecks,
  merge: Merge,
  "message-square": MessageSquare,
  "mouse-pointer-click": MousePointerClick,
  play: Play,
  repeat: Repeat,
  "scan-search": ScanSearch,
  sparkles: Sparkles,
  split: Split,
  "sticky-note": StickyNote,
  "user-check": UserCheck,
  users: Users,
  workflow: Workflow,
};

const UNKNOWN_NODE_TYPE = { colour: "#64748b", icon: "box", help: "", runs: true, begins: false, ends: false };

/** `icon` is the name of a bundled icon, or SVG path data that `register_node_type` has validated. */
export function getIcon(icon: string): IconNode {
  if (icon.startsWith("M")) return [["path", { d: icon }]];
  return Object.hasOwn(BUNDLED_ICONS, icon) ? BUNDLED_ICONS[icon] : Box;
}

/** Return the view of a node type, or a placeholder without controls if the type is not installed. */
export function getNodeType(forms: Pick<FormsView, "nodeTypes">, typeName: string): NodeTypeView {
  if (Object.hasOwn(forms.nodeTypes, typeName)) return forms.nodeTypes[typeName];
  return { ...UNKNOWN_NODE_TYPE, title: typeName, controls: [] };
}

export function NodeTypeChip({ kind, forms }: { kind: string; forms: FormsView }) {
  const { colour, icon } = getNodeType(forms, kind);
  return (
    <span class="lf-chip" style={{ background: colour }}>
      <Icon icon={getIcon(icon)} />
    </span>
  );
}
