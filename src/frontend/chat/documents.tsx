import { Download, Pencil } from "lucide";
import { useState } from "preact/hooks";
import { Button } from "../shared/controls";
import { downloadBlob } from "../shared/download";
import { type Connection, useConnection, useView } from "../shared/connection";
import { Markdown } from "../shared/markdown";
import { useActions } from "./actions";
import { usePhrases } from "../shared/phrases";
import type { DocumentView } from "./views.gen";

export function DocumentsPanel() {
  const t = usePhrases();
  const documents = useView("_documents");
  const [selectedTitle, setSelectedTitle] = useState<string>();
  const selectedDocument = documents.find(({ title }) => title === selectedTitle) ?? documents.at(-1);
  return (
    <div class="lf-stack lf-documents">
      {selectedDocument ? (
        <>
          <select
            aria-label={t("chat.documents")}
            value={selectedDocument.title}
            onChange={(event) => setSelectedTitle(event.currentTarget.value)}
          >
            {documents.map(({ title }) => (
              <option key={title} value={title}>
                {title}
              </option>
            ))}
          </select>
          <DocumentPane
            key={selectedDocument.title}
            {...selectedDocument}
            onEdit={() => setSelectedTitle(selectedDocument.title)}
          />
        </>
      ) : (
        <p class="lf-hint">{t("chat.noDocuments")}</p>
      )}
    </div>
  );
}

/** Unsaved edits are kept outside the component, because an accidental Escape closes the panel. */
const draftsByConnection = new WeakMap<Connection, Map<string, string>>();

/** Returns the unsaved edits of this chat. All chats on a page share this module. */
function useDocumentDrafts() {
  const connection = useConnection();
  if (!draftsByConnection.has(connection)) draftsByConnection.set(connection, new Map());
  return draftsByConnection.get(connection)!;
}

function DocumentPane({ title, text, editable, onEdit }: DocumentView & { onEdit: () => void }) {
  const t = usePhrases();
  const { runAction } = useActions();
  const drafts = useDocumentDrafts();
  const key = `${title}\n${text}`;
  const [isEditing, setIsEditing] = useState(drafts.has(key));
  const stopEditing = () => (drafts.delete(key), setIsEditing(false));
  const saveDocument = async () =>
    (await runAction("_write_document", title, drafts.get(key) ?? text)) && stopEditing();
  return isEditing ? (
    <>
      <textarea
        ref={(element) => void (element?.contains(document.activeElement) || element?.focus({ preventScroll: true }))}
        aria-label={title}
        defaultValue={drafts.get(key) ?? text}
        onInput={(event) => drafts.set(key, event.currentTarget.value)}
      />
      <div class="lf-row lf-end">
        <Button label={t("chat.cancel")} onClick={stopEditing} />
        <Button variant="primary" label={t("chat.save")} onClick={saveDocument} />
      </div>
    </>
  ) : (
    <>
      <div class="lf-reading" tabIndex={0} role="document" aria-label={title}>
        <Markdown text={text} />
      </div>
      <div class="lf-row lf-end">
        <Button
          icon={Download}
          label={t("chat.download")}
          onClick={() => downloadBlob(`${title}.md`, new Blob([text]))}
        />
        {editable && <Button icon={Pencil} label={t("chat.edit")} onClick={() => (onEdit(), setIsEditing(true))} />}
      </div>
    </>
  );
}
