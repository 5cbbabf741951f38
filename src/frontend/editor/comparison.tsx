// "What changed?": two versions of the workflow on one read-only canvas, beside the list of their differences.
import { ArrowRight, X } from "lucide";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, Icon } from "../shared/controls";
import { Canvas, type ViewGestures } from "./canvas/canvas";
import { useGroupState } from "./canvas/groups";
import { NodeTypeChip } from "./node-types";
import { PANEL_WIDTH } from "./panel/panel";
import { useActionResult, useSession } from "./session";
import { CHANGE_PHRASES } from "./types";
import { ViewControls } from "./canvas/view-controls";
import type { ComparisonView, ValueChangeView } from "./views.gen";

const EMPTY_COMPARISON: ComparisonView = { nodes: [], groups: [], differences: [], settings: [] };

interface Props {
  canvasRef: { current: Canvas };
  onClose: () => void;
}

export function Comparison({ canvasRef, onClose }: Props) {
  const { doc, forms, callAction, t } = useSession();
  const host = useRef<HTMLDivElement>(null);
  const [canvas, setCanvas] = useState<Canvas | null>(null);
  const versions = useActionResult("_list_versions", [], [doc.file, t("language.name")]);
  const [chosenOldKey, setOldKey] = useState<string>();
  const [newKey, setNewKey] = useState("unsaved");
  const publishedKey = versions?.find(([key]) => key.startsWith("published "))?.[0];
  const oldKey = chosenOldKey ?? (versions && ((!doc.modified && publishedKey) || "saved"));
  const [comparison, setComparison] = useState<ComparisonView>();
  useEffect(() => {
    let isCurrent = true;
    if (oldKey) callAction("_compare_versions", oldKey, newKey).then((view) => isCurrent && setComparison(view));
    return () => void (isCurrent = false);
  }, [oldKey, newKey, doc]);

  const { nodes, groups, differences, settings } = comparison ?? EMPTY_COMPARISON;
  const [selectedNode, setSelectedNode] = useState<string | null>(null);
  const changedNodes = differences.map(({ node }) => node);
  const groupState = useGroupState(groups, changedNodes, selectedNode ? [selectedNode] : []);
  const { collapsedGroups, setGroupsOpen } = groupState;
  const gestures = useRef<ViewGestures>(null!);
  gestures.current = {
    select() {},
    tap: setSelectedNode,
    toggleGroup: (group) => (setSelectedNode(null), setGroupsOpen([group], collapsedGroups.has(group))),
  };
  useLayoutEffect(() => {
    const newCanvas = new Canvas(host.current!, () => gestures.current);
    newCanvas.setPanelWidth(PANEL_WIDTH);
    setCanvas((canvasRef.current = newCanvas));
    return () => newCanvas.destroy();
  }, []);
  useLayoutEffect(() => {
    const graph = { nodes, groups, problems: [], references: doc.references };
    canvas?.scene.show({ doc: graph, forms, trace: null, t, collapsedGroups, differences });
    canvas?.autoFit();
    if (changedNodes.length) canvas?.revealNode(selectedNode ?? changedNodes[0]);
  }, [canvas, comparison, collapsedGroups]);
  const selectedEntry = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    canvas?.select({ nodes: selectedNode ? [selectedNode] : [], edges: [] });
    if (selectedNode) canvas?.revealNode(selectedNode);
    if (changedNodes.includes(selectedNode!)) selectedEntry.current?.scrollIntoView({ block: "nearest" });
  }, [selectedNode]);

  const renderVersionMenu = (label: string, value: string | undefined, setValue: (key: string) => void) => (
    <select aria-label={label} value={value} onChange={(event) => setValue(event.currentTarget.value)}>
      {versions?.map(([key, title]) => (
        <option value={key}>{title}</option>
      ))}
    </select>
  );
  return (
    <div class="lf-stage lf-version-diff" onKeyDown={(event) => event.key === "Escape" && onClose()}>
      <div class="lf-surface">
        <div class="lf-canvas" ref={host} role="img" aria-label={t("compare.title")} tabIndex={-1} />
      </div>
      <ViewControls canvas={canvas} groups={groups} {...groupState} />
      <section class="lf-panel" style={{ width: PANEL_WIDTH + "px" }} aria-label={t("compare.title")}>
        <div class="lf-row lf-panel-head">
          <h4 class="lf-title">{t("compare.title")}</h4>
          <Button iconOnly icon={X} label={t("editor.closePanel")} onClick={onClose} />
        </div>
        <div class="lf-row lf-versions">
          {renderVersionMenu(t("compare.before"), oldKey, setOldKey)}
          <Icon icon={ArrowRight} />
          {renderVersionMenu(t("compare.after"), newKey, setNewKey)}
        </div>
        <div class="lf-panel-body" tabIndex={0} role="group" aria-label={t("compare.differences")}>
          {comparison && !differences.length && !settings.length && <p class="lf-hint">{t("compare.none")}</p>}
          {settings.length > 0 && (
            <section class="lf-difference">
              <strong>{t("editor.workflowSettings")}</strong>
              <ValueChanges changes={settings} />
            </section>
          )}
          {differences.map(({ node: id, changeType, changes }) => {
            const node = nodes.find((other) => other.id === id)!;
            return (
              <section key={id} class="lf-difference" ref={id === selectedNode ? selectedEntry : undefined}>
                <button class="lf-item" aria-current={id === selectedNode} onClick={() => setSelectedNode(id)}>
                  <NodeTypeChip kind={node.data.type} forms={forms} />
                  <strong class="lf-title">{node.name}</strong>
                  <span class="lf-hint">{t(changeType ? CHANGE_PHRASES[changeType] : "compare.arrowsChanged")}</span>
                </button>
                <ValueChanges changes={changes} />
              </section>
            );
          })}
        </div>
      </section>
    </div>
  );
}

const SEGMENT_TAGS = { equal: "span", added: "ins", removed: "del" } as const;

function ValueChanges({ changes }: { changes: ValueChangeView[] }) {
  return changes.map(({ title, segments }) => (
    <p class="lf-verbatim">
      <span class="lf-hint">{title}</span>
      <br />
      {segments.map(([segmentType, text]) => {
        const Tag = SEGMENT_TAGS[segmentType];
        return <Tag>{text}</Tag>;
      })}
    </p>
  ));
}
