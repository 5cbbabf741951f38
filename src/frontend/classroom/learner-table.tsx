import { Flag } from "lucide";
import { useContext } from "preact/hooks";
import { Icon, StatusIcon } from "../shared/controls";
import { LanguageContext, type Translate, usePhrases } from "../shared/phrases";
import type { GradeView, LearnerRowView } from "./views.gen";

const ICON_AND_PHRASE_BY_STATUS = {
  new: ["pending", "class.new"],
  working: ["active", "class.working"],
  waiting: ["pending", "class.waiting"],
  stuck: ["waiting", "class.stuck"],
  failed: ["error", "chat.failed"],
  finished: ["done", "chat.done"],
} as const;

export const formatCost = (cost: number | null) =>
  cost === null ? "?" : `$${cost.toFixed(cost && cost < 0.1 ? 3 : 2)}`;
export const getLearnerName = ({ name, learner }: { name: string; learner: string }, t: Translate) =>
  name || t("class.unnamed", { id: learner.slice(0, 4) });

/** Returns a function that formats a timestamp, and omits the date if it is today. */
export function useTimeFormatter() {
  const language = useContext(LanguageContext);
  return (time: string) => {
    const isToday = new Date(time).toDateString() === new Date().toDateString();
    return new Date(time).toLocaleString(language, { timeStyle: "short", dateStyle: isToday ? undefined : "medium" });
  };
}

export function Status({ status }: { status: LearnerRowView["status"] }) {
  const t = usePhrases();
  return (
    <span class="lf-row">
      <StatusIcon status={ICON_AND_PHRASE_BY_STATUS[status][0]} />
      {t(ICON_AND_PHRASE_BY_STATUS[status][1])}
    </span>
  );
}

export function Grade({ grade }: { grade: GradeView }) {
  const t = usePhrases();
  const notes = [
    !grade.isFinished && t("class.unfinished"),
    grade.attemptCount > 1 && t("class.attempts", { count: grade.attemptCount }),
  ].filter(Boolean);
  return (
    <>
      <span class="lf-grade">{t("class.pointsOf", { points: grade.points, most: grade.maxPoints })}</span>
      {notes.length > 0 && <div class="lf-hint">{notes.join(" · ")}</div>}
    </>
  );
}

interface Props {
  rows: LearnerRowView[];
  onOpen: (learner: string, run?: string) => void;
}

export function LearnerTable({ rows, selectedLearner, onOpen }: Props & { selectedLearner: string }) {
  const t = usePhrases();
  const formatTime = useTimeFormatter();
  const hasVariants = rows.some(({ variant }) => variant);
  const hasGrades = rows.some(({ grade }) => grade);
  return (
    <table class="lf-learners">
      <thead>
        <tr>
          <th>{t("class.learner")}</th>
          {hasVariants && <th>{t("class.variant")}</th>}
          <th>{t("class.step")}</th>
          <th>{t("class.standing")}</th>
          {hasGrades && <th>{t("class.points")}</th>}
          <th>{t("class.lastActive")}</th>
          <th>{t("class.cost")}</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.learner} aria-current={row.learner === selectedLearner} onClick={() => onOpen(row.learner)}>
            <th scope="row">
              <button class="lf-item">
                {row.flags.some((flag) => flag.isUrgent) && <Icon icon={Flag} class="lf-status-error" />}
                {getLearnerName(row, t)}
              </button>
            </th>
            {hasVariants && <td>{row.variant}</td>}
            <td>
              {row.step}
              {row.loop && <div class="lf-hint">{row.loop}</div>}
            </td>
            <td>
              <Status status={row.status} />
            </td>
            {hasGrades && <td>{row.grade && <Grade grade={row.grade} />}</td>}
            <td>{row.lastActive && formatTime(row.lastActive)}</td>
            <td>{formatCost(row.cost)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
