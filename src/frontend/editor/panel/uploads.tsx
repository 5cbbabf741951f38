// Uploading a workflow's files, and choosing an image for a text.
import { Upload } from "lucide";
import { useState } from "preact/hooks";
import { Notice } from "../../shared/controls";
import { useConnection } from "../../shared/connection";
import { FileButton, sendInChunks } from "../../shared/upload";
import { useSession } from "../session";

/** `sendChunk` calls the action that receives the file. `uploadFiles` resolves to its last result for each valid file. */
export function useUpload<T>(sendChunk: (file: File, offset: number, chunk: ArrayBuffer) => Promise<T>) {
  const { t } = useSession();
  const [uploadingName, setUploadingName] = useState<string | null>(null);
  const [errors, setErrors] = useState<string[]>([]);
  async function uploadFiles(files: File[]) {
    const results: NonNullable<T>[] = [];
    setErrors([]);
    for (const file of files) {
      setUploadingName(file.name);
      try {
        if (!file.size) throw new Error(t("editor.emptyFile", { name: file.name }));
        results.push((await sendInChunks(file, (chunk, offset) => sendChunk(file, offset, chunk)))!);
      } catch (error) {
        setErrors((previousErrors) => [...previousErrors, (error as Error).message]);
      }
    }
    setUploadingName(null);
    return results;
  }
  return {
    uploadFiles,
    clearErrors: () => setErrors([]),
    progressNotice: uploadingName && <Notice text={t("editor.reading", { name: uploadingName })} />,
    errorNotices: errors.map((reason) => <Notice tone="error" text={reason} />),
  };
}

/** Lists the workflow's images, and uploads a new one. */
export function ImageChooser({ onChoose }: { onChoose: (name: string) => void }) {
  const { doc, t } = useSession();
  const kernel = useConnection();
  const { uploadFiles, progressNotice, errorNotices } = useUpload((file, offset, chunk) =>
    kernel.call("_upload_image", file.name, file.size, offset, chunk),
  );
  return (
    <div class="lf-group" role="group" aria-label={t("key.images")}>
      {doc.settings.images.map((name: string) => (
        <button key={name} class="lf-item" onClick={() => onChoose(name)}>
          <span class="lf-title">{name}</span>
        </button>
      ))}
      {progressNotice || (
        <FileButton
          icon={Upload}
          label={t("editor.uploadImage")}
          accept={["image/*"]}
          onFiles={async (files) => (await uploadFiles(files)).forEach((name) => onChoose(name))}
        />
      )}
      {errorNotices}
    </div>
  );
}
