// The marks and feedback that the teacher has returned, and the learner's other assignments.
import { Award, LibraryBig } from "lucide";
import { useState } from "preact/hooks";
import { useView } from "../shared/connection";
import { Button, Dialog, Icon, Notice } from "../shared/controls";
import { usePhrases } from "../shared/phrases";
import type { QuestionResultView, ResultView } from "./views.gen";

function usePointsFormatter() {
  const t = usePhrases();
  return ({ points, maxPoints }: { points: number | null; maxPoints: number }) =>
    t("learner.points", { points: points ?? 0, most: maxPoints });
}

function QuestionResult({ question }: { question: QuestionResultView }) {
  const t = usePhrases();
  const formatPoints = usePointsFormatter();
  return (
    <section class="lf-result">
      <h4>
        <span>{t("learner.question", { question: question.question })}</span>
        <span>{formatPoints(question)}</span>
      </h4>
      <ul>
        {question.criteria.map((criterion) => (
          <li class="lf-hint">
            <span>{criterion.criterion}</span>
            <span>{formatPoints(criterion)}</span>
          </li>
        ))}
      </ul>
      {question.feedback && <p>{question.feedback}</p>}
    </section>
  );
}

export function ResultNotice({ result }: { result: ResultView }) {
  const t = usePhrases();
  const formatPoints = usePointsFormatter();
  const [isOpen, setIsOpen] = useState(false);
  const total = [formatPoints(result), result.grade].filter(Boolean).join(" · ");
  return (
    <>
      <Notice text={t("learner.returned", { total })}>
        <Button icon={Award} label={t("learner.feedback")} onClick={() => setIsOpen(true)} />
      </Notice>
      {isOpen && (
        <Dialog title={`${t("learner.feedback")}: ${total}`} onClose={() => setIsOpen(false)}>
          {result.questions.map((question) => (
            <QuestionResult question={question} />
          ))}
          <Button label={t("chat.close")} onClick={() => setIsOpen(false)} />
        </Dialog>
      )}
    </>
  );
}

export function AssignmentsButton() {
  const t = usePhrases();
  const { assignments } = useView("_learner");
  const [isOpen, setIsOpen] = useState(false);
  if (!assignments.length) return null;
  return (
    <>
      <Button iconOnly icon={LibraryBig} label={t("learner.assignments")} onClick={() => setIsOpen(true)} />
      {isOpen && (
        <Dialog title={t("learner.assignments")} onClose={() => setIsOpen(false)}>
          {assignments.map(({ id, name, hasResults }) => (
            <button key={id} class="lf-item" onClick={() => location.assign(`../${id}/${location.search}`)}>
              <span class="lf-title">{name}</span>
              {hasResults && (
                <span class="lf-row lf-hint">
                  <Icon icon={Award} />
                  {t("learner.feedback")}
                </span>
              )}
            </button>
          ))}
          <Button label={t("chat.close")} onClick={() => setIsOpen(false)} />
        </Dialog>
      )}
    </>
  );
}
