// The buttons of a choice, an approval or a question.
import { Check, Square, SquareCheck, X } from "lucide";
import { useState } from "preact/hooks";
import { Button, Icon } from "../../shared/controls";
import { Markdown } from "../../shared/markdown";
import { usePhrases } from "../../shared/phrases";
import { useApprovalCheck } from "../marks/approval";
import type { RequestView } from "../views.gen";

interface Props {
  request: RequestView;
  sendText: (event: MouseEvent, text: string) => void;
}

const hasFormula = (label: string) => /\$.+\$|\\\(.+\\\)/.test(label);

export function Options({ request: { buttons, allowsMultiple }, sendText }: Props) {
  const t = usePhrases();
  const [selection, setSelection] = useState<string[]>([]);
  const { requestApproval, approvalDialog } = useApprovalCheck();
  const toggleOption = (label: string) =>
    setSelection(selection.includes(label) ? selection.filter((other) => other !== label) : [...selection, label]);
  const chosenLabels = buttons.map(({ label }) => label).filter((label) => selection.includes(label));
  return (
    <div class="lf-row lf-buttons">
      {buttons.map(({ label, isAffirmative }) => {
        const isChosen = selection.includes(label);
        const icon = allowsMultiple ? (isChosen ? SquareCheck : Square) : isAffirmative ? Check : X;
        return (
          <button
            type="button"
            class={`lf-button lf-${isAffirmative ? "primary" : "plain"}`}
            aria-label={hasFormula(label) ? label.replaceAll(/\$|\\[()]/g, "") : label}
            aria-pressed={allowsMultiple ? isChosen : undefined}
            onClick={(event) => {
              if (allowsMultiple) toggleOption(label);
              else if (isAffirmative) requestApproval(() => sendText(event, label));
              else sendText(event, label);
            }}
          >
            {(allowsMultiple || isAffirmative !== null) && <Icon icon={icon} />}
            {hasFormula(label) ? <Markdown text={label} /> : <span>{label}</span>}
          </button>
        );
      })}
      {approvalDialog}
      {allowsMultiple && (
        <div class="lf-row lf-chosen">
          <span class="lf-hint">{t("chat.chooseAll")}</span>
          <Button
            variant="primary"
            label={t("chat.sendChosen")}
            disabled={!chosenLabels.length}
            onClick={(event) => sendText(event, chosenLabels.join("\n"))}
          />
        </div>
      )}
    </div>
  );
}
