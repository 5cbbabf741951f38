// Downloads grades as the files that Moodle or Canvas imports.
import { Download } from "lucide";
import { useState } from "preact/hooks";
import { Button, Dialog, Notice } from "../shared/controls";
import { downloadEncoded } from "../shared/download";
import { usePhrases } from "../shared/phrases";

const LMS_NAMES = { moodle: "Moodle", canvas: "Canvas" };

interface LmsExportProps {
  format: keyof typeof LMS_NAMES;
  /** Whether the teacher must first choose Moodle's grading worksheet. */
  needsWorksheet: boolean;
  /** Resolves to the base64 files by name and the notices. `worksheet` is empty if none was chosen. */
  exportFiles: (worksheet: ArrayBuffer) => Promise<[files: Record<string, string>, notices: string[]]>;
}

export function LmsExportButton({ format, needsWorksheet, exportFiles }: LmsExportProps) {
  const t = usePhrases();
  const [isBusy, setIsBusy] = useState(false);
  const [dialog, setDialog] = useState<{ isChoosing?: boolean; error?: string; notices?: string[] }>();
  const title = t("lms.export", { lms: LMS_NAMES[format] });
  async function downloadFiles(worksheet?: File) {
    setIsBusy(true);
    try {
      const [files, notices] = await exportFiles((await worksheet?.arrayBuffer()) ?? new ArrayBuffer(0));
      for (const [name, content] of Object.entries(files)) downloadEncoded(name, content);
      setDialog(notices.length ? { notices } : undefined);
    } catch (error) {
      setDialog({ isChoosing: format === "moodle", error: (error as Error).message });
    }
    setIsBusy(false);
  }
  return (
    <>
      <Button
        icon={Download}
        label={title}
        disabled={isBusy}
        onClick={() => (needsWorksheet ? setDialog({ isChoosing: true }) : downloadFiles())}
      />
      {dialog && (
        <Dialog title={title} onClose={() => setDialog(undefined)}>
          {dialog.isChoosing && (
            <label class="lf-stack">
              {t("lms.chooseWorksheet")}
              <input
                type="file"
                accept=".csv"
                disabled={isBusy}
                onChange={({ currentTarget: { files } }) => files?.length && downloadFiles(files[0])}
              />
            </label>
          )}
          {dialog.error && <Notice tone="error" text={dialog.error} />}
          {dialog.notices?.map((text) => (
            <Notice key={text} text={text} />
          ))}
          <Button label={t("chat.close")} onClick={() => setDialog(undefined)} />
        </Dialog>
      )}
    </>
  );
}
