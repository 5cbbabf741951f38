// The class's marks in the conversation: a card that opens them at full width, and the downloads.
import { Download, ListChecks } from "lucide";
import { useState } from "preact/hooks";
import { MarksLmsExport } from "../../lti/marks-export";
import { Button, FullWidth } from "../../shared/controls";
import { downloadEncoded } from "../../shared/download";
import { type PhraseKey, usePhrases } from "../../shared/phrases";
import type { ActionArguments } from "../../shared/protocol";
import { useActions } from "../actions";
import type { ValueViewProps } from "../requests/value-views";
import { WatchNotices } from "./watch";
import { GradingScreen, ReviewStatus } from "./screen";
import type { MarksView } from "./views.gen";
import "./marks.css";

const EXPORTS: [exportType: ActionArguments<"_export_marks">[0], title: PhraseKey, suffix: string][] = [
  ["gradebook", "marks.gradebook", ".xlsx"],
  ["feedback", "marks.feedback", ".zip"],
  ["report", "marks.report", ".html"],
];

export function Marks({ view, review }: ValueViewProps<MarksView>) {
  const t = usePhrases();
  const [isOpen, setOpen] = useState(false);
  const answerReview = (approved: boolean) => {
    setOpen(false);
    review?.answerReview(approved);
  };
  if (review && !view.open) return null;
  return (
    <section class="lf-marks-card lf-stack" aria-label={t("marks.title")}>
      <h4>{t("marks.title")}</h4>
      <WatchNotices view={view} />
      <ReviewStatus view={view} />
      <Button
        icon={ListChecks}
        variant={view.open ? "primary" : undefined}
        label={t(view.open ? "marks.check" : "marks.view")}
        onClick={() => setOpen(true)}
      />
      <div class="lf-row">
        {EXPORTS.map((exportSpec) => (
          <ExportButton key={exportSpec[0]} exportSpec={exportSpec} />
        ))}
        <MarksLmsExport revision={view.revision} />
      </div>
      {isOpen && (
        <FullWidth title={t("marks.title")} onClose={() => setOpen(false)}>
          <GradingScreen key={view.revision} view={view} onAnswer={answerReview} />
        </FullWidth>
      )}
    </section>
  );
}

function ExportButton({ exportSpec: [exportType, title, suffix] }: { exportSpec: (typeof EXPORTS)[number] }) {
  const t = usePhrases();
  const { callAction } = useActions();
  const [isBusy, setIsBusy] = useState(false);
  async function downloadExport() {
    setIsBusy(true);
    downloadEncoded(t(title) + suffix, await callAction("_export_marks", exportType, suffix));
    setIsBusy(false);
  }
  return <Button icon={Download} label={t(title)} disabled={isBusy} onClick={downloadExport} />;
}
