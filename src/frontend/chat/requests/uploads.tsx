import { Paperclip, Trash2, Upload as UploadIcon, X } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import { useConnection } from "../../shared/connection";
import { Button, Dialog, StatusIcon } from "../../shared/controls";
import { usePhrases } from "../../shared/phrases";
import { FileButton, CHUNK_SIZE } from "../../shared/upload";
import { useActions } from "../actions";
import type { LibraryFileView, UploadView } from "../views.gen";

const STATUSES = {
  sending: ["active", "chat.sending"],
  processing: ["active", "chat.processing"],
  ready: ["done", "chat.ready"],
  failed: ["error", "chat.failed"],
} as const;
const MAX_ATTEMPTS = 5;

export const isUnfinished = ({ status }: UploadView) => STATUSES[status][0] === "active";

/** Returns a function that uploads files for the form field `group`, or for the next message if `group` is "". */
export function useUploader(group: string) {
  const connection = useConnection();
  const { callAction } = useActions();
  const announceFiles = (files: File[]) =>
    callAction(
      "_announce_uploads",
      group,
      files.map((file) => [file.webkitRelativePath || file.name, file.size]),
    );

  async function sendFile(file: File, key: string, attempt: number): Promise<unknown> {
    // An empty file is sent too: it may be a learner's blank submission.
    for (let start = 0; start === 0 || start < file.size; start += CHUNK_SIZE) {
      const chunk = await file.slice(start, start + CHUNK_SIZE).arrayBuffer();
      if (await connection.call("_upload_chunk", key, start, chunk)) continue;
      // Python no longer has the earlier chunks, for example after a restart, so upload the file again.
      if (attempt === MAX_ATTEMPTS) throw new Error();
      await callAction("_remove_upload", key);
      return uploadFiles([file], attempt + 1);
    }
  }

  async function uploadFiles(files: File[], attempt = 1) {
    for (const [index, key] of ((await announceFiles(files)) ?? []).entries()) {
      if (key) await sendFile(files[index], key, attempt).catch(() => callAction("_abort_uploads", [key]));
    }
  }
  return uploadFiles;
}

/** Marks unfinished transfers as failed on mount, because a new page cannot resume those of a previous one. */
export function useAbandonedUploads() {
  const connection = useConnection();
  useEffect(() => {
    const { attached, request } = connection.getView("_input")!;
    const files = [...attached, ...(request?.fields.flatMap(({ files }) => files) ?? [])];
    const keys = files.filter(({ status }) => status === "sending").map(({ key }) => key);
    if (keys.length) connection.call("_abort_uploads", keys);
  }, []);
}

export function UploadButton(props: {
  group: string;
  accept: string[];
  multiple: boolean;
  label: string;
  iconOnly?: boolean;
}) {
  const { group, ...buttonProps } = props;
  return <FileButton {...buttonProps} icon={props.iconOnly ? Paperclip : UploadIcon} onFiles={useUploader(group)} />;
}

export function FileList({ files }: { files: UploadView[] }) {
  const t = usePhrases();
  const { runAction } = useActions();
  if (!files.length) return null;
  // Files with an error or a note come first, so that they are visible in a long list.
  const getSortRank = (file: UploadView) => (file.status === "failed" ? 0 : file.detail ? 1 : 2);
  return (
    <ul class="lf-list lf-files">
      {files
        .toSorted((a, b) => getSortRank(a) - getSortRank(b))
        .map(({ key, name, status, detail }) => (
          <li key={key} data-status={status}>
            <div class="lf-row">
              <StatusIcon status={STATUSES[status][0]} />
              <span class="lf-title">{name}</span>
              <span class="lf-hint">{t(STATUSES[status][1])}</span>
              <Button
                iconOnly
                icon={X}
                label={`${t("chat.remove")} ${name}`}
                onClick={() => runAction("_remove_upload", key)}
              />
            </div>
            {detail && <p class="lf-hint">{detail}</p>}
          </li>
        ))}
    </ul>
  );
}

export function LibraryPicker(props: { group: string; multiple: boolean; onClose: () => void }) {
  const t = usePhrases();
  const { callAction, runAction, requestConfirmation } = useActions();
  const [files, setFiles] = useState<LibraryFileView[]>();
  const loadFiles = () => callAction("_list_library_files").then(setFiles);
  useEffect(() => void loadFiles(), []);
  const selectedIds = useRef(new Set<string>()).current;
  function setSelected(id: string, isSelected: boolean) {
    if (!props.multiple) selectedIds.clear();
    selectedIds[isSelected ? "add" : "delete"](id);
  }
  const confirmDelete = (id: string) =>
    requestConfirmation({
      title: "chat.delete",
      warning: "chat.deleteFileWarning",
      buttonLabel: "chat.delete",
      onConfirm: () => runAction("_delete_file", id).then(loadFiles),
    });
  return (
    <Dialog title={t("chat.library")} onClose={props.onClose}>
      {files?.length === 0 && <p class="lf-hint">{t("chat.noFiles")}</p>}
      <ul class="lf-list lf-library">
        {files?.map(({ id, name, size }) => (
          <li key={id} class="lf-row">
            <label class="lf-row lf-title">
              <input
                type={props.multiple ? "checkbox" : "radio"}
                name="lf-library"
                onChange={(event) => setSelected(id, event.currentTarget.checked)}
              />
              <span class="lf-title">{name}</span>
            </label>
            <span class="lf-hint">{Math.ceil(size / 1000)} kB</span>
            <Button iconOnly icon={Trash2} label={`${t("chat.delete")} ${name}`} onClick={() => confirmDelete(id)} />
          </li>
        ))}
      </ul>
      <div class="lf-row lf-end">
        <Button label={t("chat.cancel")} onClick={props.onClose} />
        <Button
          variant="primary"
          label={t("chat.choose")}
          onClick={() => (
            props.onClose(),
            selectedIds.size && runAction("_add_library_files", props.group, [...selectedIds])
          )}
        />
      </div>
    </Dialog>
  );
}
