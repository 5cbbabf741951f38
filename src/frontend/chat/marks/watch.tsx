// The wellbeing watch's results: for the whole class, and for one learner's work.
import { Notice } from "../../shared/controls";
import { usePhrases } from "../../shared/phrases";
import type { MarksView, RowView } from "./views.gen";

export const isFlagged = (row: RowView) => row.watch === "concern" || row.watch === "refused";

export function WatchNotices({ view }: { view: MarksView }) {
  if (!view.watchNotices.length) return null;
  return (
    <div class="lf-watch-notices lf-stack">
      {view.watchNotices.map((text, index) => (
        <Notice key={index} tone={view.hasFlags && index === 0 ? "error" : "info"} text={text} />
      ))}
    </div>
  );
}

export function WatchStatusNotice({ row }: { row: RowView }) {
  const t = usePhrases();
  if (!row.watch || row.watch === "pending") return null;
  const key = ({ concern: "marks.watchConcern", refused: "marks.watchRefused", unread: "marks.watchUnread" } as const)[
    row.watch
  ];
  return <Notice tone={isFlagged(row) ? "error" : "info"} text={t(key)} />;
}
