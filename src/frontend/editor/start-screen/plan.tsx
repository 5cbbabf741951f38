// Start from a plan: describe the activity, correct its outline, and build.
import { Upload } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button, Dialog, Notice } from "../../shared/controls";
import { useConnection, useView } from "../../shared/connection";
import { usePhrases } from "../../shared/phrases";
import { FileButton, sendInChunks } from "../../shared/upload";
import { Outline } from "./plan-outline";
import type { PlanDraftView } from "./plan.gen";
import type { ShowToast } from "../session";

const SAVE_DELAY_MS = 400;

/** The kernel stores the draft, so that it survives leaving the start screen, a reload and a restart. */
function usePlanDraft(onError: (message: string) => void) {
  const kernel = useConnection();
  const [draft, setDraft] = useState<PlanDraftView>({ text: "", outline: null, isCorrected: false });
  const state = useRef({ draft, isEdited: false, isSaved: true }).current;
  const reportError = (exception: Error) => onError(exception.message);
  function saveDraft() {
    if (!state.isSaved) kernel.call("_save_plan_draft", state.draft).catch(reportError);
    state.isSaved = true;
  }
  useEffect(() => {
    kernel.call("_load_plan_draft").then((storedDraft) => {
      if (storedDraft && !state.isEdited) setDraft((state.draft = storedDraft));
    }, reportError);
    return saveDraft;
  }, []);
  useEffect(() => {
    const timer = setTimeout(saveDraft, SAVE_DELAY_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  function updateDraft(getChanges: (current: PlanDraftView) => Partial<PlanDraftView>) {
    Object.assign(state, { draft: { ...state.draft, ...getChanges(state.draft) }, isEdited: true, isSaved: false });
    setDraft(state.draft);
  }
  return { ...draft, updateDraft, saveDraft };
}

export function Plan({ hidden, showToast, onClose }: { hidden: boolean; showToast: ShowToast; onClose: () => void }) {
  const kernel = useConnection();
  const t = usePhrases();
  const planning = useView("_planning");
  const [error, setError] = useState("");
  const { text, outline, isCorrected, updateDraft, saveDraft } = usePlanDraft(setError);
  const [isEditingOutline, setIsEditingOutline] = useState(false);
  const [isConfirming, setIsConfirming] = useState(false);
  const [activeJob, setActiveJob] = useState<"reading" | "outlining" | "building" | null>(null);
  if (hidden) return null;

  async function runJob(job: NonNullable<typeof activeJob>, task: () => Promise<void>) {
    setActiveJob(job);
    setError("");
    await task().catch((exception: Error) => setError(exception.message));
    setActiveJob(null);
  }
  const uploadPlan = ([file]: File[]) =>
    runJob("reading", async () => {
      const planText = await sendInChunks(file, (chunk, offset) =>
        kernel.call("_read_plan", file.name, file.size, offset, chunk),
      );
      if (!planText) throw new Error(t("editor.emptyFile", { name: file.name }));
      updateDraft((draft) => ({ text: [draft.text.trim(), planText].filter(Boolean).join("\n\n") }));
    });
  const generateOutline = () =>
    runJob("outlining", async () => {
      const generatedOutline = await kernel.call("_generate_outline", text);
      if (!generatedOutline) return;
      updateDraft(() => ({ outline: generatedOutline, isCorrected: false }));
      setIsEditingOutline(true);
    });
  const buildWorkflow = () =>
    runJob("building", async () => {
      saveDraft();
      // The plan may have been edited since the outline was made.
      const file = await kernel.call("_build_workflow", { ...outline!, plan: text });
      showToast(`${t("editor.saved")} ${t("editor.openAgain", { file })}`);
    });

  const errorNotice = error && <Notice tone="error" text={error} />;
  if (isEditingOutline && outline) {
    return (
      <div class="lf-gallery">
        <div class="lf-row">
          <h3 class="lf-title">{t("plan.correct")}</h3>
          <Button label={t("plan.back")} onClick={() => (setError(""), setIsEditingOutline(false))} />
          <Button
            variant="primary"
            label={t("plan.build")}
            disabled={!!activeJob || !outline.stages.length}
            onClick={buildWorkflow}
          />
        </div>
        {errorNotice}
        <Outline
          outline={outline}
          onChange={(changes) =>
            updateDraft((draft) => ({ outline: { ...draft.outline!, ...changes }, isCorrected: true }))
          }
        />
      </div>
    );
  }
  return (
    <div class="lf-gallery lf-plan">
      <div class="lf-row">
        <h3 class="lf-title">{t("plan.title")}</h3>
        <Button label={t("plan.back")} onClick={onClose} />
      </div>
      <p>{t("plan.help")}</p>
      <textarea
        aria-label={t("plan.yours")}
        placeholder={t("plan.example")}
        value={text}
        readOnly={activeJob !== null}
        onInput={(event) => (setError(""), updateDraft(() => ({ text: event.currentTarget.value })))}
      />
      {errorNotice}
      {activeJob === "outlining" ? (
        <div class="lf-row" role="status">
          <progress
            aria-label={t("plan.reading")}
            {...(planning.fraction === null ? {} : { value: planning.fraction })}
          />
          <span class="lf-title">{planning.notice || t("plan.reading")}</span>
          <Button label={t("editor.cancel")} onClick={() => kernel.call("_stop_outlining")} />
        </div>
      ) : (
        <div class="lf-row">
          <FileButton
            icon={Upload}
            label={t(activeJob ? "editor.opening" : "plan.upload")}
            accept={[]}
            onFiles={uploadPlan}
          />
          <span class="lf-title" />
          {outline && <Button label={t("plan.toOutline")} onClick={() => setIsEditingOutline(true)} />}
          <Button
            variant="primary"
            label={t("plan.outline")}
            disabled={!!activeJob || !text.trim()}
            onClick={isCorrected ? () => setIsConfirming(true) : generateOutline}
          />
        </div>
      )}
      {isConfirming && (
        <Dialog title={t("plan.replaceTitle")} onClose={() => setIsConfirming(false)}>
          <p>{t("plan.replaceWarning")}</p>
          <div class="lf-row">
            <span class="lf-title" />
            <Button label={t("editor.cancel")} onClick={() => setIsConfirming(false)} />
            <Button
              variant="primary"
              label={t("plan.replace")}
              onClick={() => (setIsConfirming(false), generateOutline())}
            />
          </div>
        </Dialog>
      )}
    </div>
  );
}
