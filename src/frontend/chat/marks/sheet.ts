// The fetched part of the mark sheet, and the actions that edit it.
import { useEffect, useState } from "preact/hooks";
import { useConnection } from "../../shared/connection";
import type { CallAction } from "../../shared/protocol";
import type { LearnerMarksView, MarksView, RowView, WorkView } from "./views.gen";

export type Sheet = ReturnType<typeof useSheet>;

export function useSheet(view: MarksView) {
  const connection = useConnection();
  const [rows, setRows] = useState<RowView[] | null>(null);
  const [loaded, setLoaded] = useState<Record<number, [LearnerMarksView, WorkView]>>({});
  const [error, setError] = useState("");

  /** The dialog covers the chat's notices, so it displays errors itself. */
  const callAction: CallAction<undefined> = (action, ...args) =>
    connection.call(action, ...args).catch((error: Error) => void setError(error.message));

  function storeLearners(entries: [LearnerMarksView, WorkView?][]) {
    setLoaded((loaded) => ({
      ...loaded,
      ...Object.fromEntries(
        entries.map(([learner, work]) => [learner.row.index, [learner, work ?? loaded[learner.row.index][1]]]),
      ),
    }));
  }

  function applyEdit(learner: LearnerMarksView | undefined) {
    if (!learner) return;
    setError("");
    storeLearners([[learner]]);
  }

  /** The work is fetched once, and the marks again, as a decision on another learner may have moved them. */
  async function fetchLearners(indices: number[]) {
    const { known, missing } = Object.groupBy(indices, (index) => (loaded[index] ? "known" : "missing"));
    if (missing) storeLearners((await callAction("_open_marks", view.revision, missing)) ?? []);
    if (known) storeLearners((await callAction("_get_marks", view.revision, known))?.map((learner) => [learner]) ?? []);
  }

  return {
    view,
    rows,
    loaded,
    error,
    fetchLearners,
    fetchRows: async () => setRows((await callAction("_list_marks", view.revision)) ?? rows),
    async fetchNextReview(criterion: number) {
      const item = await callAction("_get_next_review", view.revision, criterion);
      if (item) storeLearners(item.learners);
      return item;
    },
    async setLevel(index: number, criterion: number, level: string | null) {
      const decision = await callAction("_set_level", view.revision, index, criterion, level);
      applyEdit(decision?.learner);
      return decision;
    },
    async setLevelAndAdvance(index: number, criterion: number, level: string) {
      const result = await callAction("_set_level_and_advance", view.revision, index, criterion, level);
      if (!result) return;
      const [decision, nextItem] = result;
      applyEdit(decision.learner);
      if (nextItem) storeLearners(nextItem.learners);
      return { decision, nextItem };
    },
    setFeedback: async (index: number, question: number, text: string) =>
      applyEdit(await callAction("_set_feedback", view.revision, index, question, text)),
    saveCases: () => callAction("_save_corrections"),
    fetchFile: (digest: string) => callAction("_get_submission_file", digest),
  };
}

/** Keep the learners at `indices` loaded and up to date. */
export function useLearners(sheet: Sheet, indices: number[]) {
  useEffect(() => void sheet.fetchLearners(indices), [indices.join(), sheet.view.changeCount]);
}
