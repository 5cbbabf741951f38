// The styles of cards, ports and edges, in the colors of the JupyterLab theme.
import type { NodeSingular, StylesheetJson } from "cytoscape";
import { ChevronDown, type IconNode, TriangleAlert } from "lucide";
import { type Progress, STATUS_ICONS } from "../../shared/controls";
import { getIcon } from "../node-types";
import type { ChangeType } from "../types";
import { HEIGHT, NOTE_LINE_HEIGHT, WIDTH } from "./geometry";
import { LEFT } from "./routing";

const MARGIN = 10;
const BADGE_COLORS: Partial<Record<Progress, string>> = {
  active: "#2563eb",
  done: "#15803d",
  waiting: "#b45309",
  error: "#c62828",
  skipped: "#64748b",
};

const CHANGE_COLORS: Record<ChangeType, string> = { added: "#15803d", removed: "#c62828", changed: "#b45309" };
export const GROUP_APPEARANCE = { colour: "#475569", icon: "layers" };

export interface CardDecorations {
  icon: string;
  colour: string;
  status?: Progress;
  problem?: "error" | "warning";
  breakpoint: boolean;
  hasOutputRows: boolean;
  change?: ChangeType;
  /** The text above the card, such as a loop's "2 of 4". */
  count?: string;
}

function renderGlyph(icon: IconNode, x: number, y: number, size: number, stroke: number): string {
  const shapes = icon.map(
    ([tag, attributes]) =>
      `<${tag} ${Object.entries(attributes)
        .map(([name, value]) => `${name}="${value}"`)
        .join(" ")}/>`,
  );
  return `<g transform="translate(${x - size / 2} ${y - size / 2}) scale(${size / 24})" stroke-width="${stroke}">${shapes.join("")}</g>`;
}

const renderBadge = (x: number, y: number, colour: string, icon: IconNode) =>
  `<circle cx="${x}" cy="${y}" r="9.5" fill="${colour}" stroke="none"/>${renderGlyph(icon, x, y, 12, 3)}`;

function renderPill(colour: string, text: string): string {
  const width = 14 + 6.4 * text.length;
  return (
    `<rect x="12" y="-9" width="${width}" height="17" rx="8.5" fill="${colour}" stroke="none"/>` +
    `<text x="${12 + width / 2}" y="4" text-anchor="middle" font-family="system-ui, sans-serif" font-size="12" ` +
    `font-weight="600" fill="#fff" stroke="none">${text}</text>`
  );
}

const imageCache = new Map<string, string>();

/** Returns a card's icon and badges as an SVG data URL. It does not escape text, so it takes no user input. */
export function getCardImage(decorations: CardDecorations): string {
  const key = JSON.stringify(decorations);
  if (!imageCache.has(key)) {
    const { icon, colour, status, problem, breakpoint, count, change, hasOutputRows } = decorations;
    const [width, height] = [WIDTH + 2 * MARGIN, HEIGHT + 2 * MARGIN];
    const parts = [
      `<rect x="9" y="9" width="30" height="30" rx="8" fill="${colour}" stroke="none"/>`,
      renderGlyph(getIcon(icon), 24, 24, 18, 2),
      status && BADGE_COLORS[status] ? renderBadge(WIDTH - 4, 2, BADGE_COLORS[status], STATUS_ICONS[status]) : "",
      problem
        ? renderBadge(WIDTH - (status ? 26 : 4), 2, problem === "error" ? "#c62828" : "#b45309", TriangleAlert)
        : "",
      count ? renderPill(change ? CHANGE_COLORS[change] : colour, count) : "",
      hasOutputRows ? `<path d="M8 ${HEIGHT - 3}H${WIDTH - 8}" stroke="#8b95a5" stroke-opacity="0.35"/>` : "",
      breakpoint ? `<path d="M-2-6h8l5 5v8l-5 5h-8l-5-5v-8z" fill="#c62828" stroke-width="1.5"/>` : "",
    ];
    const svg =
      `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="${-MARGIN} ${-MARGIN} ${width} ${height}" ` +
      `fill="none" stroke="#fff" stroke-linecap="round" stroke-linejoin="round">${parts.join("")}</svg>`;
    imageCache.set(key, `data:image/svg+xml,${encodeURIComponent(svg)}`);
  }
  return imageCache.get(key)!;
}

const COLLAPSE_ICON = `data:image/svg+xml,${encodeURIComponent(
  `<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16" fill="none" stroke="#fff">${renderGlyph(ChevronDown, 8, 8, 16, 3)}</svg>`,
)}`;

const isDark = () => document.body.dataset.jpThemeLight === "false";
export const getBackgroundColor = () => (isDark() ? "#181818" : "#f7f8fa");

export function createStylesheet(host: HTMLElement): StylesheetJson {
  const css = getComputedStyle(host);
  const [card, text, accent] = ["card", "text", "accent"].map((name) => css.getPropertyValue(`--lf-${name}`).trim());
  const [line, border, note] = isDark() ? ["#7d8694", "#4b5260", "#453c1c"] : ["#8b95a5", "#c5ccd6", "#fef6cd"];
  const groupFill = isDark() ? "#272c35" : "#e9eef6";
  const font = { "font-family": css.fontFamily.replaceAll(/["']/g, ""), color: text };
  const createEdgeStyle = (colour: string, width: number) => ({
    width,
    "line-color": colour,
    "target-arrow-color": colour,
  });
  const rules: Record<string, object> = {
    "node, edge": { "overlay-opacity": 0, "z-index-compare": "manual" },
    ".card": {
      ...font,
      shape: "round-rectangle",
      "corner-radius": 11,
      "box-selection": "overlap",
      width: WIDTH,
      height: "data(height)",
      "background-color": card,
      "border-width": 1.2,
      "border-color": border,
      label: "data(label)",
      "font-size": 14,
      "text-valign": "center",
      "text-margin-y": "data(labelOffset)",
      "text-wrap": "wrap",
      "text-max-width": WIDTH - 56,
      "z-index": 2,
    },
    ".card[image]": {
      "background-image": "data(image)",
      "background-width": WIDTH + 2 * MARGIN,
      "background-height": HEIGHT + 2 * MARGIN,
      "background-position-y": `${-MARGIN}px`,
      "background-clip": "none",
      "background-image-containment": "over",
      "bounds-expansion": MARGIN,
      "font-weight": 500,
      "text-halign": "right",
      "text-justification": "left",
      "text-margin-x": 46 - WIDTH,
      "line-height": 1.15,
    },
    ".card[?comment]": {
      "background-color": note,
      "border-width": 0,
      "corner-radius": 3,
      "font-size": 13,
      "line-height": NOTE_LINE_HEIGHT / 13,
      "text-max-width": WIDTH - 20,
      "text-justification": "left",
      "z-index": 0,
    },
    ".card.group": { "background-color": groupFill, "border-width": 1.6, "border-color": line, "font-weight": 700 },
    ".frame": {
      shape: "round-rectangle",
      "corner-radius": 16,
      width: "data(width)",
      height: "data(height)",
      "background-color": groupFill,
      "background-opacity": 0.7,
      "border-width": 1.2,
      "border-color": border,
      events: "no",
      "z-index": -1,
    },
    ".frame-title": {
      ...font,
      color: "#fff",
      shape: "round-rectangle",
      width: "data(width)",
      height: "data(height)",
      "background-color": GROUP_APPEARANCE.colour,
      "background-image": COLLAPSE_ICON,
      "background-position-x": "6px",
      label: "data(label)",
      "font-size": 14,
      "font-weight": 600,
      "text-valign": "center",
      "text-margin-x": 8,
      "text-wrap": "ellipsis",
      "text-max-width": (title: NodeSingular) => title.data("width") - 28,
      "z-index": 2,
    },
    ".card[status = 'skipped']": { "border-style": "dashed", "text-opacity": 0.65 },
    ...Object.fromEntries(
      (["active", "waiting", "error"] as const).map((status) => [
        `.card[status = '${status}']`,
        { "border-width": 2.2, "border-color": BADGE_COLORS[status] },
      ]),
    ),
    ".card:selected, .card.eh-target": { "outline-width": 2.5, "outline-color": accent, "outline-offset": 2 },
    ".port": {
      ...font,
      width: 11,
      height: 11,
      "background-color": line,
      // An invisible border enlarges the port's hit area.
      "border-width": 10,
      "border-position": "outside",
      "border-opacity": 0,
      label: "data(label)",
      "font-size": 12.5,
      "text-opacity": 0.85,
      "text-halign": "right",
      "text-valign": "center",
      "text-margin-x": -1,
      "text-margin-y": 12,
      "text-wrap": "ellipsis",
      "text-max-width": 56,
      "z-index": 3,
    },
    ".port[?isInRow]": {
      "border-width": 4,
      "font-size": 13,
      "text-halign": "left",
      "text-margin-x": -3,
      "text-margin-y": 0,
      "text-max-width": WIDTH - 18,
    },
    [`.port[direction = ${LEFT}]`]: { "text-halign": "right", "text-margin-x": 3 },
    ".port[?isMissingTarget]": { "background-color": "#c62828" },
    ".port[?isUnused]": { width: 8, height: 8, "background-color": border, "text-opacity": 0.6 },
    ".port.hover": {
      width: 15,
      height: 15,
      "background-color": accent,
      "text-max-width": 600,
      "text-opacity": 1,
      "text-background-color": card,
      "text-background-opacity": 1,
      "z-index": 4,
    },
    edge: { ...createEdgeStyle(line, 1.6), "curve-style": "straight", "target-arrow-shape": "triangle", "z-index": 1 },
    "edge[weights]": {
      "curve-style": "round-segments",
      "edge-distances": "node-position",
      "segment-weights": "data(weights)",
      "segment-distances": "data(distances)",
      "segment-radii": 7,
      "radius-type": "arc-radius",
      "source-endpoint": "inside-to-node",
      "target-endpoint": "data(entry)",
      "arrow-scale": 1.15,
    },
    "edge[?taken]": { ...createEdgeStyle(isDark() ? "#6bd48f" : "#15803d", 2.6), "arrow-scale": 1, "z-index": 1.5 },
    ...Object.fromEntries(
      Object.entries(CHANGE_COLORS).flatMap(([change, colour]) => [
        [`.card[change = '${change}']`, { "border-width": 2.4, "border-color": colour }],
        [`edge[change = '${change}']`, { ...createEdgeStyle(colour, 2.6), "arrow-scale": 1, "z-index": 1.5 }],
      ]),
    ),
    "node.card[change = 'removed']": { "border-style": "dashed" },
    ".route[change = 'removed']": { "line-style": "dashed" },
    "edge:selected, edge.hover, edge.drop-target, .eh-ghost-edge, edge.eh-preview": createEdgeStyle(accent, 2.8),
    ".eh-ghost-edge, edge.eh-preview": { "line-style": "dashed", "z-index": 4, events: "no" },
    ".eh-ghost-edge.eh-preview-active": { opacity: 0 },
    core: { "active-bg-opacity": 0, "selection-box-color": accent, "selection-box-opacity": 0.2 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style })) as StylesheetJson;
}
