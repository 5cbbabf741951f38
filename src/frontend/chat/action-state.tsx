import { X } from "lucide";
import { useMemo, useState } from "preact/hooks";
import { useConnection } from "../shared/connection";
import { Button, Dialog, Notice } from "../shared/controls";
import { usePhrases } from "../shared/phrases";
import type { Actions, Confirmation } from "./actions";

/** Returns the `Actions` to provide, and the error notice and confirmation dialog that the caller must render. */
export function useActionState(openLibrary: Actions["openLibrary"] = () => {}) {
  const t = usePhrases();
  const connection = useConnection();
  const [errorMessage, setErrorMessage] = useState("");
  const [confirmation, setConfirmation] = useState<Confirmation | null>(null);
  const actions = useMemo<Actions>(
    () => ({
      requestConfirmation: setConfirmation,
      openLibrary,
      callAction: (action, ...args) =>
        connection.call(action, ...args).catch((error: Error) => void setErrorMessage(error.message)),
      runAction(action, ...args) {
        setErrorMessage("");
        return connection.call(action, ...args).then(
          () => true,
          (error: Error) => (setErrorMessage(error.message), false),
        );
      },
    }),
    [connection],
  );
  return {
    actions,
    errorNotice: errorMessage && (
      <Notice tone="error" text={errorMessage}>
        <Button iconOnly icon={X} label={t("chat.close")} onClick={() => setErrorMessage("")} />
      </Notice>
    ),
    confirmationDialog: confirmation && (
      <Dialog title={t(confirmation.title)} onClose={() => setConfirmation(null)}>
        <p>{t(confirmation.warning)}</p>
        <div class="lf-row lf-end">
          <Button label={t("chat.cancel")} onClick={() => setConfirmation(null)} />
          <Button
            variant="danger"
            label={t(confirmation.buttonLabel)}
            onClick={() => (setConfirmation(null), confirmation.onConfirm())}
          />
        </div>
      </Dialog>
    ),
  };
}
