import { useState } from "preact/hooks";
import { Button, Dialog, Notice } from "../shared/controls";
import { useConnection } from "../shared/connection";
import { type Session, type ShowToast, useSession } from "./session";

/** Where to save. If `file` is null, the workflow's current file. */
interface SaveTarget {
  file: string | null;
  name: string | null;
}

type SavePrompt = SaveTarget & { type: "name" | keyof typeof CONFLICTS; error?: string };

const CONFLICTS = {
  exists: ["editor.existsTitle", "editor.exists", "editor.overwrite"],
  changed: ["editor.changedTitle", "editor.changed", "editor.overwrite"],
  missing: ["editor.missingTitle", "editor.missing", "editor.makeAgain"],
} as const;

const getDefaultFileName = (name: string) =>
  `${
    name
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-") ?? "workflow"
  }.yaml`;

/** Returns `saveWorkflow(isSaveAs)`, and the `dialog` that prompts for a file name or resolves a conflict. */
export function useSaving({ doc, edit, t }: Session, showToast: ShowToast) {
  const kernel = useConnection();
  const [savePrompt, setSavePrompt] = useState<SavePrompt | null>(null);
  const closePrompt = () => setSavePrompt(null);

  async function writeFile({ file, name }: SaveTarget, overwrite: boolean) {
    try {
      const result = await kernel.call("_save_workflow", file, overwrite, name);
      if (result.outcome !== "saved") return setSavePrompt({ type: result.outcome, file: result.file, name });
      closePrompt();
      showToast(file ? `${t("editor.saved")} ${t("editor.openAgain", { file: result.file })}` : t("editor.saved"));
    } catch (error) {
      if (file === null) showToast((error as Error).message, "error");
      else setSavePrompt({ type: "name", file, name, error: (error as Error).message });
    }
  }

  function saveWorkflow(isSaveAs: boolean) {
    if (doc.file && !isSaveAs) writeFile({ file: null, name: null }, false);
    else setSavePrompt({ type: "name", file: null, name: savePrompt?.name ?? null });
  }

  function renderConflictDialog(
    conflict: SavePrompt,
    [title, text, overwrite]: (typeof CONFLICTS)[keyof typeof CONFLICTS],
  ) {
    return (
      <Dialog key="conflict" title={t(title)} onClose={closePrompt}>
        <p>{t(text, { file: conflict.file! })}</p>
        <Button label={t("editor.otherName")} onClick={() => saveWorkflow(true)} />
        {conflict.type === "changed" && (
          <Button label={t("editor.loadFile")} onClick={() => (closePrompt(), edit(["revert"]))} />
        )}
        <Button
          variant={conflict.type === "missing" ? undefined : "danger"}
          label={t(overwrite)}
          onClick={() => writeFile(conflict, true)}
        />
        <Button variant="quiet" label={t("editor.cancel")} onClick={closePrompt} />
      </Dialog>
    );
  }

  const dialog =
    savePrompt?.type === "name" ? (
      <SaveAs savePrompt={savePrompt} writeFile={(target) => writeFile(target, false)} onClose={closePrompt} />
    ) : (
      savePrompt && renderConflictDialog(savePrompt, CONFLICTS[savePrompt.type])
    );
  return { saveWorkflow, dialog };
}

function SaveAs({
  savePrompt,
  writeFile,
  onClose,
}: {
  savePrompt: SavePrompt;
  writeFile: (target: SaveTarget) => void;
  onClose: () => void;
}) {
  const { doc, t } = useSession();
  const [name, setName] = useState<string>(savePrompt.name ?? doc.settings.name);
  const [typedFile, setTypedFile] = useState(savePrompt.file);
  const file = typedFile ?? getDefaultFileName(name);
  return (
    <Dialog title={t(doc.preset ? "editor.saveCopy" : "editor.saveAs")} onClose={onClose}>
      <form class="lf-stack" onSubmit={(event) => (event.preventDefault(), writeFile({ file, name }))}>
        <label>
          {t("editor.workflowName")}
          <input
            required
            value={name}
            onInput={(event) => setName(event.currentTarget.value)}
            onFocus={(event) => event.currentTarget.select()}
          />
        </label>
        <label>
          {t("editor.fileName")}
          <input value={file} onInput={(event) => setTypedFile(event.currentTarget.value)} />
        </label>
        {savePrompt.error && <Notice tone="error" text={savePrompt.error} />}
        <div class="lf-row lf-end">
          <Button label={t("editor.cancel")} onClick={onClose} />
          <Button submit variant="primary" label={t("editor.save")} />
        </div>
      </form>
    </Dialog>
  );
}
