// Asks before the marks are approved while the guided review still has marks to check.
import { useState } from "preact/hooks";
import { useOptionalView } from "../../shared/connection";
import { Button, Dialog } from "../../shared/controls";
import { usePhrases } from "../../shared/phrases";
import type { MarksView } from "./views.gen";

export const isReviewComplete = (view: MarksView) => view.progress.every(({ isComplete }) => isComplete);

/** `requestApproval` calls `approve` at once, unless marks are under review and too few have been checked. */
export function useApprovalCheck() {
  const t = usePhrases();
  const view = useOptionalView("_extras")?.marks as MarksView | undefined;
  const [pending, setPending] = useState<{ approve: () => void } | null>(null);
  const closeDialog = () => setPending(null);
  return {
    requestApproval: (approve: () => void) =>
      view?.open && !isReviewComplete(view) ? setPending({ approve }) : approve(),
    approvalDialog: pending && view?.open && (
      <Dialog title={t("marks.approveEarly")} onClose={closeDialog}>
        <p>{view.estimate}</p>
        <div class="lf-row lf-approval-buttons">
          <Button variant="primary" label={t("marks.keepChecking")} onClick={closeDialog} />
          <Button label={t("marks.approveAnyway")} onClick={() => (closeDialog(), pending.approve())} />
        </div>
      </Dialog>
    ),
  };
}
