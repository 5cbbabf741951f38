// The editor with a workflow open.
import { ArrowLeft, ChevronRight, X } from "lucide";
import type { ComponentChildren } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, Dialog, Icon, Notice } from "../shared/controls";
import { downloadBlob } from "../shared/download";
import { useView } from "../shared/connection";
import { LanguageContext, usePhrases } from "../shared/phrases";
import type { Canvas } from "./canvas/canvas";
import { Comparison } from "./comparison";
import { isTextBox, useFocusRetention } from "./focus";
import { useSaving } from "./saving";
import {
  type Arrival,
  type Call,
  isRejectionInPanel,
  type Panel,
  type Session,
  SessionContext,
  type ShowToast,
  useSession,
} from "./session";
import { Stage } from "./canvas/stage";
import { Timeline } from "./timeline";
import { SearchDialog, Toolbar } from "./toolbar";
import type { Selection } from "./types";
import type { WorkflowView, FormsView, RejectionView } from "./views.gen";

interface Props {
  doc: WorkflowView;
  forms: FormsView;
  callAction: Session["callAction"];
  showToast: ShowToast;
  toasts: ComponentChildren;
  navigate: Session["navigate"];
  arrival?: Arrival;
}

export function Workbench({ doc, forms, callAction, showToast, toasts, navigate, arrival }: Props) {
  const trace = useView("_trace");
  const t = usePhrases();
  const root = useFocusRetention<HTMLDivElement>();
  const canvas = useRef<Canvas>(null!);
  const [selection, setSelection] = useState<Selection>({ nodes: arrival?.nodes ?? [], edges: [] });
  const [requestedPanel, setPanel] = useState<Panel>(arrival?.panel ?? null);
  const [isComparing, setIsComparing] = useState(false);
  const [isSearchOpen, setIsSearchOpen] = useState(false);
  const [rejection, setRejection] = useState<RejectionView | null>(null);
  const isSingleNodeSelected = selection.nodes.length === 1 && doc.nodes.some((node) => node.id === selection.nodes[0]);
  const panel = requestedPanel?.show === "node" && !isSingleNodeSelected ? null : requestedPanel;
  const session: Session = {
    ...{ doc, forms, trace, t, rejection, selection, panel, callAction, navigate },
    setPanel: (nextPanel) => (setIsComparing(false), setPanel(nextPanel)),
    openPart: (node) => navigate([...doc.callers.map((caller) => caller.node), node]),
    async edit(...calls) {
      const normalizedCalls = calls.map(([method, args = [], keywords = {}]): Required<Call> => [
        method,
        args,
        keywords,
      ]);
      const outcome = await callAction("_apply_edits", normalizedCalls);
      // The click that blurs an input may be an edit too, which must not dismiss that input's confirmation dialog.
      setRejection((current) => (current?.choices.length ? current : (outcome?.rejection ?? null)));
      return outcome?.rejection ? undefined : outcome?.result;
    },
    selectRenamedNode: (id) =>
      setSelection((current) =>
        current.nodes.some((node) => node !== selection.nodes[0]) ? current : { nodes: [id], edges: [] },
      ),
    selectNodes(nodes, nextPanel) {
      setIsComparing(false);
      setSelection({ nodes, edges: [] });
      if (nextPanel !== undefined) setPanel(nextPanel);
      else if (requestedPanel?.show === "node") setPanel({ show: "node" });
    },
  };
  const saving = useSaving(session, showToast);
  const dismissRefusal = () => setRejection(null);
  useLayoutEffect(
    () => setRejection((current) => (current?.choices.length ? current : null)),
    [selection.nodes[0], panel?.show],
  );

  function onKeyDown(event: KeyboardEvent) {
    const getHistoryCommand = (method: string) => (isTextBox(event.target) ? undefined : () => session.edit([method]));
    const shortcuts: Record<string, (() => unknown) | undefined> = {
      s: () => saving.saveWorkflow(event.shiftKey),
      f: () => setIsSearchOpen(true),
      z: getHistoryCommand(event.shiftKey ? "redo" : "undo"),
      y: getHistoryCommand("redo"),
    };
    const command = (event.ctrlKey || event.metaKey) && !event.altKey && shortcuts[event.key.toLowerCase()];
    if (!command) return;
    event.preventDefault();
    // Commits the text box's pending text, as a blur would.
    if (isTextBox(event.target)) event.target!.dispatchEvent(new Event("change"));
    command();
  }

  return (
    <SessionContext.Provider value={session}>
      <div class="lf-workbench" ref={root} tabIndex={-1} onKeyDownCapture={onKeyDown}>
        <Toolbar
          exportImage={() => downloadBlob(`${doc.settings.name}.png`, canvas.current.exportImage())}
          openComparison={() => setIsComparing(true)}
          saveWorkflow={saving.saveWorkflow}
          openSearch={() => setIsSearchOpen(true)}
        />
        {doc.callers.length > 0 && <Breadcrumbs />}
        {doc.draft && <DraftNotice />}
        {doc.presetCopy && !doc.draft && <PresetCopyNotice file={doc.presetCopy} />}
        {isComparing ? (
          <Comparison canvasRef={canvas} onClose={() => setIsComparing(false)} />
        ) : (
          <Stage canvasRef={canvas} setSelection={setSelection} />
        )}
        {trace && <Timeline trace={trace} />}
        {isSearchOpen && <SearchDialog onClose={() => setIsSearchOpen(false)} />}
        {saving.dialog}
        {rejection?.choices[0] && (
          <Dialog title={t("editor.beforeChange")} onClose={dismissRefusal}>
            <p>{rejection.message}</p>
            {rejection.choices.map(({ label, calls }) => (
              <Button label={label} onClick={() => (dismissRefusal(), session.edit(...calls))} />
            ))}
            <Button variant="quiet" label={t("editor.cancel")} onClick={dismissRefusal} />
          </Dialog>
        )}
        <div class="lf-toasts">
          {rejection && !rejection.choices.length && !isRejectionInPanel(session, rejection) && (
            <Notice tone="error" text={rejection.message}>
              <Button iconOnly icon={X} label={t("editor.dismiss")} onClick={dismissRefusal} />
            </Notice>
          )}
          {toasts}
        </div>
      </div>
    </SessionContext.Provider>
  );
}

function Breadcrumbs() {
  const { doc, navigate, t } = useSession();
  const callPath = doc.callers.map((caller) => caller.node);
  const returnTo = (depth: number) => navigate(callPath.slice(0, depth), { nodes: [callPath[depth]], panel: null });
  const labels = [doc.callers[0].workflow, ...doc.callers.map((caller) => caller.label)];
  return (
    <nav class="lf-notice lf-breadcrumbs" aria-label={t("editor.levels")}>
      <Button icon={ArrowLeft} label={t("editor.back")} onClick={() => returnTo(callPath.length - 1)} />
      {callPath.map((_, depth) => (
        <>
          <Button variant="quiet" label={labels[depth]} onClick={() => returnTo(depth)} />
          <Icon icon={ChevronRight} />
        </>
      ))}
      <strong>{labels.at(-1)}</strong>
      <span class="lf-hint lf-title" title={t("editor.partIsShared")}>
        {t("editor.partIsShared")}
      </span>
    </nav>
  );
}

function PresetCopyNotice({ file }: { file: string }) {
  const { callAction, t } = useSession();
  const [isDismissed, setIsDismissed] = useState(false);
  if (isDismissed) return null;
  return (
    <Notice text={t("editor.presetCopy", { file })}>
      <Button label={t("editor.openCopy")} onClick={() => callAction("load", file)} />
      <Button iconOnly icon={X} label={t("editor.dismiss")} onClick={() => setIsDismissed(true)} />
    </Notice>
  );
}

function DraftNotice() {
  const { doc, callAction, t } = useSession();
  const language = useContext(LanguageContext);
  const isRestored = doc.draft === "restored";
  const time = doc.draftTime
    ? new Date(1000 * doc.draftTime).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" })
    : t("editor.earlier");
  return (
    <Notice text={isRestored ? t("editor.restored") : t("editor.offered", { time })}>
      <Button
        label={t(isRestored ? "editor.keep" : "editor.bringBack")}
        onClick={() => callAction("_resolve_draft", true)}
      />
      <Button label={t("editor.discard")} onClick={() => callAction("_resolve_draft", false)} />
    </Notice>
  );
}
