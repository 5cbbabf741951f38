import {
  CircleCheck,
  Download,
  Ellipsis,
  Expand,
  FolderOpen,
  GitCompareArrows,
  ImageDown,
  Languages,
  Redo2,
  Save,
  SaveAll,
  Search,
  Settings2,
  TriangleAlert,
  Undo2,
} from "lucide";
import { useState } from "preact/hooks";
import { Button, Dialog, Icon } from "../shared/controls";
import { downloadEncoded } from "../shared/download";
import { NodeTypeChip } from "./node-types";
import { LanguageMenu } from "./language";
import { createMenuItem, Menu } from "./menu";
import { useSession } from "./session";

interface Props {
  exportImage: () => void;
  openComparison: () => void;
  saveWorkflow: (isSaveAs: boolean) => void;
  openSearch: () => void;
}

function toggleFullScreen({ currentTarget }: MouseEvent) {
  const button = currentTarget as HTMLElement;
  if (document.fullscreenElement) document.exitFullscreen();
  else (button.closest(".lf-studio") ?? button.closest(".lf"))!.requestFullscreen();
}

export function Toolbar({ exportImage, openComparison, saveWorkflow, openSearch }: Props) {
  const { doc, panel, setPanel, edit, callAction, t } = useSession();
  const [isLanguageMenuOpen, setIsLanguageMenuOpen] = useState(false);
  const [isMoreMenuOpen, setIsMoreMenuOpen] = useState(false);
  const togglePanel = (show: "problems" | "workflow") => setPanel(panel?.show === show ? null : { show });
  const problemCount = doc.problems.length;
  async function downloadWorkflow() {
    const archive = await callAction("_download_workflow");
    if (archive) downloadEncoded(...archive);
  }
  return (
    <div class="lf-bar">
      <h3 class="lf-title">
        {doc.settings.name}{" "}
        <span class="lf-hint">
          {doc.modified && `${t("editor.notSaved")} · `}
          {doc.file ?? t(doc.preset ? "editor.preset" : "editor.noFile")}
        </span>
      </h3>
      <button
        class={`lf-button lf-verdict lf-verdict-${doc.problems[0]?.severity ?? "none"}`}
        aria-label={t("editor.problemCount", { count: problemCount })}
        title={t(problemCount ? "editor.problems" : "editor.noProblems")}
        aria-pressed={panel?.show === "problems"}
        onClick={() => togglePanel("problems")}
      >
        <Icon icon={problemCount ? TriangleAlert : CircleCheck} />
        {problemCount || ""}
      </button>
      <Button iconOnly icon={Undo2} label={t("editor.undo")} disabled={!doc.canUndo} onClick={() => edit(["undo"])} />
      <Button iconOnly icon={Redo2} label={t("editor.redo")} disabled={!doc.canRedo} onClick={() => edit(["redo"])} />
      <Button iconOnly icon={Search} label={t("editor.find")} onClick={openSearch} />
      <Button
        iconOnly
        icon={Settings2}
        label={t("editor.workflowSettings")}
        pressed={panel?.show === "workflow"}
        onClick={() => togglePanel("workflow")}
      />
      <Button iconOnly icon={Expand} label={t("editor.fullScreen")} onClick={toggleFullScreen} />
      <Button iconOnly icon={Ellipsis} label={t("editor.more")} onClick={() => setIsMoreMenuOpen(true)} />
      <Button
        variant={doc.modified ? "primary" : undefined}
        icon={Save}
        label={t("editor.save")}
        onClick={() => saveWorkflow(false)}
      />
      {isMoreMenuOpen && (
        <Menu
          at={[Infinity, 40]}
          items={[
            createMenuItem(t("editor.openAnother"), FolderOpen, () => callAction("_set_gallery_open", true)),
            createMenuItem(t("editor.saveAs"), SaveAll, () => saveWorkflow(true)),
            createMenuItem(t("compare.title"), GitCompareArrows, openComparison),
            createMenuItem(t("editor.download"), Download, downloadWorkflow),
            createMenuItem(t("editor.exportImage"), ImageDown, exportImage),
            createMenuItem(t("editor.language"), Languages, () => setIsLanguageMenuOpen(true)),
          ]}
          onClose={() => setIsMoreMenuOpen(false)}
        />
      )}
      {isLanguageMenuOpen && <LanguageMenu at={[Infinity, 40]} onClose={() => setIsLanguageMenuOpen(false)} />}
    </div>
  );
}

export function SearchDialog({ onClose }: { onClose: () => void }) {
  const { doc, forms, selectNodes, t } = useSession();
  const [query, setQuery] = useState("");
  const matchesQuery = (text: string) => text.toLowerCase().includes(query.trim().toLowerCase());
  const nameMatches = doc.nodes.filter((node) => matchesQuery(`${node.name} ${node.id}`));
  const contentMatches = doc.nodes.filter((node) => matchesQuery(JSON.stringify(Object.values(node.data))));
  const matches = [...new Set([...nameMatches, ...contentMatches])].slice(0, 8);
  const openNode = (id: string) => (onClose(), selectNodes([id], { show: "node" }));
  return (
    <Dialog title={t("editor.find")} onClose={onClose}>
      <form onSubmit={(event) => (event.preventDefault(), matches.length && openNode(matches[0].id))}>
        <input
          aria-label={t("editor.findWhat")}
          placeholder={t("editor.findWhat")}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      </form>
      <div>
        {matches.map((node) => (
          <button key={node.id} class="lf-item" onClick={() => openNode(node.id)}>
            <NodeTypeChip kind={node.data.type} forms={forms} />
            <span class="lf-title">{node.name}</span>
          </button>
        ))}
        {!matches.length && <p class="lf-hint">{t("editor.notFound")}</p>}
      </div>
    </Dialog>
  );
}
