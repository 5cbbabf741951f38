// The marks screen: the guided review, one learner's work beside their marks, or one question across the class.
import { CircleCheck, Dot, Flag, TriangleAlert } from "lucide";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Button, Icon, Notice } from "../../shared/controls";
import { usePhrases } from "../../shared/phrases";
import { Answer, Score } from "./answer";
import { isReviewComplete, useApprovalCheck } from "./approval";
import { GuidedReview } from "./guided";
import { type Sheet, useLearners, useSheet } from "./sheet";
import type { MarksView, RowView } from "./views.gen";
import { isFlagged, WatchNotices } from "./watch";

const LIST_PAGE_SIZE = 100;
const ANSWER_PAGE_SIZE = 12;

interface Props {
  view: MarksView;
  onAnswer: (approved: boolean) => void;
}

export function GradingScreen({ view, onAnswer }: Props) {
  const t = usePhrases();
  const sheet = useSheet(view);
  const [tab, setTab] = useState(view.open && !view.hasFlags ? "guided" : "learner");
  const { requestApproval, approvalDialog } = useApprovalCheck();
  const isGuided = tab === "guided" && view.open;
  useEffect(() => void (isGuided || sheet.fetchRows()), [isGuided, view.changeCount]);
  const [savedCaseCount, setSavedCaseCount] = useState<number>();
  return (
    <div class="lf-marks">
      <div class="lf-marks-tools lf-row">
        {view.open && <Button label={t("guided.title")} pressed={isGuided} onClick={() => setTab("guided")} />}
        <Button label={t("marks.byLearner")} pressed={tab === "learner"} onClick={() => setTab("learner")} />
        <Button label={t("marks.byQuestion")} pressed={tab === "question"} onClick={() => setTab("question")} />
        <span class="lf-title" />
        <Button
          variant="quiet"
          label={t("marks.keepCases")}
          onClick={() => sheet.saveCases().then(setSavedCaseCount)}
        />
        {view.open && <Button label={t("marks.revise")} onClick={() => onAnswer(false)} />}
        {view.open && (
          <Button
            variant={isReviewComplete(view) ? "primary" : undefined}
            label={t("marks.approve")}
            onClick={() => requestApproval(() => onAnswer(true))}
          />
        )}
      </div>
      <ReviewStatus view={view} />
      <WatchNotices view={view} />
      {sheet.error && <Notice tone="error" text={sheet.error} />}
      {savedCaseCount !== undefined && <Notice text={t("marks.keptCases", { count: savedCaseCount })} />}
      {isGuided && <GuidedReview sheet={sheet} onApprove={() => requestApproval(() => onAnswer(true))} />}
      {!isGuided && sheet.rows && <Pages key={tab} sheet={sheet} rows={sheet.rows} byQuestion={tab === "question"} />}
      <p class="lf-marks-keys lf-hint">{t(isGuided ? "guided.keys" : view.open ? "marks.keys" : "marks.closed")}</p>
      {approvalDialog}
    </div>
  );
}

export function ReviewStatus({ view }: { view: MarksView }) {
  const t = usePhrases();
  const isComplete = isReviewComplete(view);
  return (
    <div class="lf-review-status">
      <Icon
        icon={isComplete ? CircleCheck : TriangleAlert}
        class={isComplete ? "lf-status-done" : "lf-status-waiting"}
      />
      <p aria-live="polite">{isComplete ? `${view.estimate} ${t("marks.enough")}` : view.estimate}</p>
      {view.missingFeedbackCount > 0 && (
        <p class="lf-hint">{t("marks.feedbackPending", { count: view.missingFeedbackCount })}</p>
      )}
    </div>
  );
}

/** Return the learners' indices: flagged work first, then by the number of doubtful marks. */
function sortByPriority(rows: RowView[], countRowDoubts: (row: RowView) => number) {
  return rows
    .toSorted((a, b) => Number(isFlagged(b)) - Number(isFlagged(a)) || countRowDoubts(b) - countRowDoubts(a))
    .map((row) => row.index);
}

function Pages({ sheet, rows, byQuestion }: { sheet: Sheet; rows: RowView[]; byQuestion: boolean }) {
  const t = usePhrases();
  const { rubric, outOf } = sheet.view;
  const questions = useMemo(() => [...new Set(rubric.map(({ question }) => question))], [rubric]);
  const [page, setPage] = useState(0);
  const [listedCount, setListedCount] = useState(LIST_PAGE_SIZE);
  const [answerCount, setAnswerCount] = useState(ANSWER_PAGE_SIZE);
  const question = byQuestion ? questions[page] : undefined;
  const countDoubts = (row: RowView, question?: string) =>
    row.doubts.filter((index) => question === undefined || rubric[index].question === question).length;
  // Not re-sorted after an edit, so that rows do not move while the teacher reviews them.
  const order = useMemo(() => sortByPriority(rows, (row) => countDoubts(row, question)), [question]);
  const visibleIndices = byQuestion ? order.slice(0, answerCount) : order.slice(page, page + 1);
  const pageCount = byQuestion ? questions.length : order.length;
  const root = useRef<HTMLDivElement>(null);
  const getCriterionElements = () => [...root.current!.querySelectorAll<HTMLElement>(".lf-criterion")];

  useLearners(sheet, byQuestion ? visibleIndices : order.slice(page, page + 3));
  useLayoutEffect(() => {
    root.current!.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    if (sheet.loaded[visibleIndices[0]])
      (getCriterionElements().find((element) => element.dataset.doubtful) ?? getCriterionElements()[0])?.focus();
  }, [page, !sheet.loaded[visibleIndices[0]]]);

  function goToPage(next: number) {
    if (next < 0 || next >= pageCount) return;
    setPage(next);
    setAnswerCount(ANSWER_PAGE_SIZE);
    setListedCount(Math.max(listedCount, next + 1));
  }

  function moveFocus(from: Element, step: number) {
    const elements = getCriterionElements();
    const index = elements.indexOf(from as HTMLElement) + step;
    if (byQuestion && index >= elements.length - 3 && answerCount < order.length)
      setAnswerCount(answerCount + ANSWER_PAGE_SIZE);
    else if (index === elements.length) goToPage(page + 1);
    elements[index]?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    const target = event.target as HTMLElement;
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("textarea")) return;
    const criterion = target.closest(".lf-criterion");
    if (event.key === "ArrowLeft" || event.key === "ArrowRight") goToPage(page + (event.key === "ArrowLeft" ? -1 : 1));
    else if (criterion && event.key === "ArrowUp") moveFocus(criterion, -1);
    else if (criterion && event.key === "ArrowDown") moveFocus(criterion, 1);
    else if (target === criterion && event.key === "Enter") moveFocus(criterion, 1);
    else return;
    event.preventDefault();
  }

  const entries = byQuestion
    ? questions.map((question) => ({
        title: t("marks.question", { question }),
        doubts: rows.filter((row) => countDoubts(row, question)).length,
        score: null,
        flagged: false,
      }))
    : order.slice(0, listedCount).map((index) => ({
        title: rows[index].name,
        doubts: rows[index].doubts.length,
        score: <Score row={rows[index]} outOf={outOf} brief />,
        flagged: isFlagged(rows[index]),
      }));
  return (
    <div class="lf-marks-body" ref={root} onKeyDown={onKeyDown}>
      <nav aria-label={t(byQuestion ? "marks.questions" : "marks.pupils")}>
        {entries.map(({ title, doubts, score, flagged }, index) => (
          <button
            key={index}
            class="lf-item"
            aria-current={index === page}
            tabIndex={index === page ? 0 : -1}
            onClick={() => goToPage(index)}
          >
            {flagged ? (
              <Icon icon={Flag} class="lf-status-error" />
            ) : (
              <Icon icon={doubts ? TriangleAlert : Dot} class={doubts ? "lf-status-waiting" : "lf-status-pending"} />
            )}
            <span class="lf-title">{title}</span>
            {doubts > 0 && <span class="lf-unseen">{t("marks.toLookAt", { count: doubts })}</span>}
            {flagged ? (
              <strong class="lf-status-error">{t("marks.watchBadge")}</strong>
            ) : (
              <span class="lf-hint">{score ?? (doubts || "")}</span>
            )}
          </button>
        ))}
        {entries.length < pageCount && (
          <Button
            variant="quiet"
            label={t("marks.showMore")}
            onClick={() => setListedCount(listedCount + 5 * LIST_PAGE_SIZE)}
          />
        )}
      </nav>
      <div class={byQuestion ? "lf-across" : "lf-one-learner"} key={page}>
        {visibleIndices.map(
          (index) => sheet.loaded[index] && <Answer key={index} sheet={sheet} index={index} question={question} />,
        )}
        {byQuestion && answerCount < order.length && (
          <Button label={t("marks.showMore")} onClick={() => setAnswerCount(answerCount + ANSWER_PAGE_SIZE)} />
        )}
      </div>
    </div>
  );
}
