// The gradebook, and how each question went.
import { useContext } from "preact/hooks";
import { Markdown } from "../shared/markdown";
import { LanguageContext, usePhrases } from "../shared/phrases";
import { getLearnerName, Grade, Status } from "./learner-table";
import type { ClassView, GradebookRowView, QuestionView } from "./views.gen";

interface GradebookProps {
  assignments: ClassView["assignments"];
  rows: GradebookRowView[];
}

export function Gradebook({ assignments, rows }: GradebookProps) {
  const t = usePhrases();
  return (
    <table class="lf-learners lf-results">
      <caption class="lf-hint">{t("class.gradebookNote")}</caption>
      <thead>
        <tr>
          <th scope="col">{t("class.learner")}</th>
          {assignments.map(([id, name]) => (
            <th key={id} scope="col">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.learner}>
            <th scope="row">{getLearnerName(row, t)}</th>
            {row.cells.map(([status, grade]) => (
              <td>{grade ? <Grade grade={grade} /> : <Status status={status} />}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Questions({ questions }: { questions: QuestionView[] }) {
  const t = usePhrases();
  const numberFormat = new Intl.NumberFormat(useContext(LanguageContext), { maximumFractionDigits: 1 });
  const hasVariants = questions.some(({ variant }) => variant);
  if (!questions.length) return <p class="lf-hint">{t("class.noQuestions")}</p>;
  return (
    <table class="lf-learners lf-results">
      <caption class="lf-hint">{t("class.questionsNote")}</caption>
      <thead>
        <tr>
          <th scope="col">{t("class.question")}</th>
          {hasVariants && <th scope="col">{t("class.variant")}</th>}
          <th scope="col">{t("class.correct")}</th>
          <th scope="col">{t("class.firstTry")}</th>
          <th scope="col">{t("class.meanPoints")}</th>
          <th scope="col">{t("class.wrongAnswers")}</th>
        </tr>
      </thead>
      <tbody>
        {questions.map((question) => (
          <tr>
            <th scope="row" class="lf-question">
              {question.node ? (
                <Markdown text={question.question} />
              ) : (
                t("class.handInQuestion", { question: question.question })
              )}
            </th>
            {hasVariants && <td>{question.variant}</td>}
            <td>
              <span class="lf-row">
                <span class="lf-share-bar" style={{ "--share": question.correctCount / question.responseCount }} />
                {t("class.countOf", { count: question.correctCount, total: question.responseCount })}
              </span>
            </td>
            <td>{question.firstTryCount}</td>
            <td>{`${numberFormat.format(question.meanPoints)} / ${numberFormat.format(question.maxPoints)}`}</td>
            <td>
              {question.wrongAnswers.map(([answer, count]) => (
                <div class="lf-wrong-answer">{`${count} × ${answer}`}</div>
              ))}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
