// The chat, in a notebook and on the served page.
import { FileText, List, SlidersHorizontal, SquarePen } from "lucide";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import "../shared/base.css";
import { useHasTimedOut, useOptionalView, useView } from "../shared/connection";
import { Button, Notice } from "../shared/controls";
import { LanguageContext, usePhrases } from "../shared/phrases";
import { ActionsContext } from "./actions";
import { useActionState } from "./action-state";
import "./chat.css";
import "./requests/files.css";
import "./author/model-offer.css";
import "./requests/values.css";
import { Composer } from "./composer";
import { DocumentsPanel } from "./documents";
import { HelpButton, HelpCard } from "./help";
import { cacheImages, ImageLoaderContext } from "./images";
import { Messages } from "./messages";
import { ModelOffer } from "./author/model-offer";
import { useOutbox } from "./outbox";
import { RecordingBar } from "./author/recording";
import { InputRequest } from "./requests/request";
import { ShareButton } from "./author/share";
import { ProgressList, RunList, OverlayPanel } from "./panels";
import { RunStatus } from "./run-status";
import { StartValuesForm } from "./author/start-values";
import { LibraryPicker, useAbandonedUploads } from "./requests/uploads";
import type { AuthorView, StatusView } from "./views.gen";

const PANEL_TITLES = {
  runs: "chat.earlier",
  progress: "chat.workflow",
  documents: "chat.documents",
  model: "chat.model",
  startValues: "chat.startValues",
} as const;

/** The extra controls of the served page. */
interface Slots {
  toolbarItems?: ComponentChildren;
  footerItems?: ComponentChildren;
}

function Chat({ status, toolbarItems, footerItems }: Slots & { status: StatusView }) {
  const t = usePhrases();
  const hasTimedOut = useHasTimedOut();
  const transcript = useView("_transcript");
  const author = useOptionalView("_author");
  const canStartRun = useOptionalView("_learner")?.canStartRun ?? true;
  const viewError = useView("_view_error");
  const [openPanel, setOpenPanel] = useState<keyof typeof PANEL_TITLES | null>(null);
  const [libraryField, setLibraryField] = useState<{ group: string; multiple: boolean } | null>(null);
  const lastMessageId = transcript.messages.at(-1)?.id ?? null;

  const { actions, errorNotice, confirmationDialog } = useActionState(setLibraryField);
  const outbox = useOutbox(actions.runAction, lastMessageId, author ? null : location.pathname);
  const loadImage = useMemo(
    () => cacheImages((messageId, target) => actions.callAction("_load_image", messageId, target)),
    [status.run],
  );
  useAbandonedUploads();
  useEffect(() => setOpenPanel((current) => (current === "runs" ? null : current)), [status.run]);

  function togglePanel(name: typeof openPanel) {
    if (name === "runs") actions.runAction("_list_runs");
    setOpenPanel(openPanel === name ? null : name);
  }

  return (
    <ActionsContext.Provider value={actions}>
      <div class="lf-chat-body" lang={status.language}>
        <div class="lf-bar">
          <h3 class="lf-title">{status.name}</h3>
          {status.hasDocuments && (
            <Button
              iconOnly
              icon={FileText}
              label={t("chat.documents")}
              pressed={openPanel === "documents"}
              onClick={() => togglePanel("documents")}
            />
          )}
          <Button
            iconOnly
            icon={List}
            label={t("chat.earlier")}
            pressed={openPanel === "runs"}
            onClick={() => togglePanel("runs")}
          />
          {author?.hasVariables && (
            <Button
              iconOnly
              icon={SlidersHorizontal}
              label={t("chat.startValues")}
              pressed={openPanel === "startValues"}
              onClick={() => togglePanel("startValues")}
            />
          )}
          {canStartRun && (
            <Button
              iconOnly
              icon={SquarePen}
              label={t("chat.newChat")}
              onClick={() => actions.runAction("_start_new_run")}
            />
          )}
          {toolbarItems}
        </div>
        {status.loops.length > 0 && <p class="lf-loops">{status.loops.join(" · ")}</p>}
        <div class="lf-chat-main">
          <ImageLoaderContext.Provider value={loadImage}>
            <Messages status={status} transcript={transcript} pendingText={outbox.pendingText}>
              <InputRequest
                previousMessageId={lastMessageId}
                sendMessage={outbox.sendMessage}
                unsavedEdit={outbox.unsavedEdit}
              />
              <RunStatus status={status} />
              <HelpCard />
            </Messages>
          </ImageLoaderContext.Provider>
          {openPanel && (
            <OverlayPanel title={t(PANEL_TITLES[openPanel])} onClose={() => setOpenPanel(null)}>
              {openPanel === "runs" && <RunList currentRunId={status.run} />}
              {openPanel === "documents" && <DocumentsPanel />}
              {openPanel === "model" && <ModelOffer onChosen={() => setOpenPanel(null)} />}
              {openPanel === "startValues" && <StartValuesForm onStarted={() => setOpenPanel(null)} />}
              {openPanel === "progress" && <ProgressList status={status} />}
            </OverlayPanel>
          )}
        </div>
        <div class="lf-chat-foot">
          {hasTimedOut && <Notice text={t(author ? "chat.silent" : "chat.offline")} />}
          {viewError && <Notice tone="error" text={viewError} />}
          {errorNotice}
          {footerItems}
          {author?.recording ? (
            <RecordingBar {...author.recording} />
          ) : (
            <>
              <Composer
                status={status}
                outbox={outbox}
                isProgressOpen={openPanel === "progress"}
                toggleProgress={() => togglePanel("progress")}
              />
              <ModelNote author={author} isOpen={openPanel === "model"} onToggle={() => togglePanel("model")} />
            </>
          )}
        </div>
        {libraryField && <LibraryPicker {...libraryField} onClose={() => setLibraryField(null)} />}
        {confirmationDialog}
      </div>
    </ActionsContext.Provider>
  );
}

function ModelNote({ author, isOpen, onToggle }: { author: AuthorView | null; isOpen: boolean; onToggle: () => void }) {
  const t = usePhrases();
  if (!author)
    return (
      <div class="lf-row lf-learner-note">
        <p class="lf-hint">{t("chat.teacherReads")}</p>
        <HelpButton />
      </div>
    );
  const { small, model, needsModel, ignoredSettings } = author;
  const modelLabel = small ? t("chat.smallModel") : model === "rehearsal" ? t("chat.rehearsal") : model;
  return (
    <>
      <div class="lf-row lf-under">
        <button class="lf-hint lf-model" aria-expanded={isOpen} onClick={onToggle}>
          {needsModel ? modelLabel : t("chat.noModelNeeded")}
        </button>
        <ShareButton />
      </div>
      {ignoredSettings.length > 0 && (
        <p class="lf-hint lf-ignored">{t("chat.ignoredSettings", { names: ignoredSettings.join(", ") })}</p>
      )}
    </>
  );
}

export function App(slots: Slots) {
  const status = useView("_status");
  return (
    <LanguageContext.Provider value={status.language}>
      <Chat status={status} {...slots} />
    </LanguageContext.Provider>
  );
}
