// The dialogs that the canvas opens: one that asks for a name, and the list of parts.
import { useState } from "preact/hooks";
import { Button, Dialog, Notice } from "../../shared/controls";
import type { PhraseKey } from "../../shared/phrases";
import { useActionResult, useSession } from "../session";
import type { CardView } from "../views.gen";
import { WorkflowCards } from "../workflow-card";

export interface NameRequest {
  title: PhraseKey;
  help?: PhraseKey;
  initialName?: string;
  /** If it rejects, the dialog stays open and shows the error. */
  submit: (name: string) => Promise<unknown>;
}

export interface PartRequest {
  choose: (part: CardView, isReady: boolean) => void;
}

export function NameDialog({ request, onClose }: { request: NameRequest; onClose: () => void }) {
  const { t } = useSession();
  const [name, setName] = useState(request.initialName ?? "");
  const [error, setError] = useState("");
  const [isSubmitting, setIsSubmitting] = useState(false);
  function submitName(event: Event) {
    event.preventDefault();
    if (isSubmitting) return;
    setIsSubmitting(true);
    request.submit(name).then(onClose, ({ message }: Error) => (setError(message), setIsSubmitting(false)));
  }
  return (
    <Dialog title={t(request.title)} onClose={onClose}>
      <form class="lf-stack" onSubmit={submitName}>
        {request.help && <p class="lf-hint">{t(request.help)}</p>}
        <label>
          {t("key.name")}
          <input
            required
            pattern=".*\S.*"
            value={name}
            onInput={(event) => setName(event.currentTarget.value)}
            onFocus={(event) => event.currentTarget.select()}
          />
        </label>
        {error && <Notice tone="error" text={error} />}
        <div class="lf-row lf-end">
          <Button label={t("editor.cancel")} onClick={onClose} />
          <Button submit variant="primary" label={t("editor.confirm")} />
        </div>
      </form>
    </Dialog>
  );
}

export function PartDialog({ request, onClose }: { request: PartRequest; onClose: () => void }) {
  const { forms, t } = useSession();
  const parts = useActionResult("_list_parts", [], []);
  const renderSection = (title: PhraseKey, cards: CardView[], isReady: boolean) => (
    <WorkflowCards
      {...{ title, cards, forms }}
      withSource={!isReady}
      onChoose={(card) => (onClose(), request.choose(card, isReady))}
    />
  );
  return (
    <Dialog wide title={t("editor.addPart")} onClose={onClose}>
      <div class="lf-row">
        <p class="lf-hint lf-grow">{t("editor.addPartHelp")}</p>
        <Button label={t("editor.cancel")} onClick={onClose} />
      </div>
      {parts ? (
        <>
          {renderSection("editor.inDirectory", parts.files, false)}
          {renderSection("editor.readyParts", parts.ready, true)}
        </>
      ) : (
        <p role="status">{t("editor.opening")}</p>
      )}
    </Dialog>
  );
}
