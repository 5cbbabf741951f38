// The roster of a `submissions` field: the learner counts, the open questions and the roster dialog.
import { FolderOpen, Users } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button, FullWidth, Notice } from "../../shared/controls";
import { useConnection } from "../../shared/connection";
import { usePhrases } from "../../shared/phrases";
import { type RosterContextValue, RosterContext, useRoster } from "./context";
import { LearnerList } from "./learners";
import { ColumnList, TableList } from "./tables";
import "./roster.css";
import type { RosterQuestionView, RosterView } from "./views.gen";

interface RosterFieldProps {
  field: string;
  /** Changes when a file has been read or removed. */
  revision: string;
  uploadFiles: (files: File[]) => Promise<unknown>;
}

const REFRESH_DEBOUNCE_MS = 150;

export function RosterField({ field, revision, uploadFiles }: RosterFieldProps) {
  const t = usePhrases();
  const kernel = useConnection();
  const [roster, setRoster] = useState<RosterView>();
  const [errorMessage, setErrorMessage] = useState("");
  const [isOpen, setIsOpen] = useState(false);
  const directoryInput = useRef<HTMLInputElement>(null);

  const callAction: RosterContextValue["callAction"] = (action, ...args) =>
    kernel.call(action, ...args).catch((error: Error) => void setErrorMessage(error.message));
  const updateRoster: RosterContextValue["updateRoster"] = async (action, ...args) => {
    setErrorMessage("");
    const updatedRoster = await callAction(action, ...args);
    if (updatedRoster) setRoster(updatedRoster);
  };
  useEffect(() => {
    // Debounced, because the files of a directory arrive one at a time.
    const timer = setTimeout(() => updateRoster("_get_roster", field), REFRESH_DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [revision]);

  const errorNotice = errorMessage && <Notice tone="error" text={errorMessage} />;
  return (
    <div class="lf-stack lf-roster">
      <div class="lf-row">
        <Button icon={FolderOpen} label={t("roster.directory")} onClick={() => directoryInput.current!.click()} />
        <input
          ref={directoryInput}
          type="file"
          hidden
          {...{ webkitdirectory: true }}
          onChange={({ currentTarget }) => (uploadFiles([...currentTarget.files!]), (currentTarget.value = ""))}
        />
      </div>
      {!isOpen && errorNotice}
      {roster && roster.fileCount > 0 && (
        <RosterContext.Provider
          value={{
            roster,
            callAction,
            updateRoster,
            uploadFiles,
            field,
            applyDecisions: (changes) => updateRoster("_apply_roster_decisions", field, changes),
          }}
        >
          <div class="lf-roster-summary">
            <RosterSummary />
            <Button icon={Users} label={t("roster.title")} onClick={() => setIsOpen(true)} />
          </div>
          {!isOpen && <OpenQuestions />}
          {isOpen && (
            <FullWidth title={t("roster.title")} onClose={() => setIsOpen(false)}>
              <div class="lf-roster-body">
                <OpenQuestions />
                <TableList />
                <LearnerList />
                <ExclusionList />
                <AnsweredQuestions />
              </div>
              {errorNotice}
              <div class="lf-row lf-roster-foot">
                <RosterSummary />
                <Button variant="primary" label={t("roster.done")} onClick={() => setIsOpen(false)} />
              </div>
            </FullWidth>
          )}
        </RosterContext.Provider>
      )}
    </div>
  );
}

function RosterSummary() {
  const t = usePhrases();
  const { learners, leftOut } = useRoster().roster;
  const problemCount = learners.filter(({ problem }) => problem).length;
  return (
    <p class="lf-roster-counts" role="status">
      <strong>{t("roster.learners", { count: learners.length })}</strong>
      {problemCount > 0 && <span class="lf-roster-problem">{t("roster.troubled", { count: problemCount })}</span>}
      {leftOut.length > 0 && <span>{t("roster.leftOut", { count: leftOut.length })}</span>}
    </p>
  );
}

/** The other lines of a question about columns list them, which `ColumnList` does here. */
const getTitle = ({ text }: RosterQuestionView) => text.split("\n")[0];

/** Displays one question at a time, because an answer may resolve the next one. */
function OpenQuestions() {
  const t = usePhrases();
  const { roster, applyDecisions } = useRoster();
  const [appliesToAll, setAppliesToAll] = useState(false);
  const openQuestions = roster.questions.filter(({ answer }) => !answer);
  if (!openQuestions.length) return null;
  const [question] = openQuestions;
  const serializeOptions = ({ options }: RosterQuestionView) => options.map(([value]) => value).join();
  const similarQuestions = openQuestions.filter(
    (other) =>
      other.kind === question.kind &&
      other.kind !== "columns" &&
      serializeOptions(other) === serializeOptions(question),
  );
  const table = roster.tables.find(({ key }) => question.key === `columns: ${key}`);
  function submitAnswer(value: string) {
    applyDecisions({
      answers: Object.fromEntries((appliesToAll ? similarQuestions : [question]).map(({ key }) => [key, value])),
    });
    setAppliesToAll(false);
  }
  return (
    <div class="lf-stack lf-roster-question" role="group" aria-label={getTitle(question)}>
      <span class="lf-hint">{t("roster.questions", { count: openQuestions.length })}</span>
      <p>{getTitle(question)}</p>
      {table && <ColumnList table={table} isDraft />}
      <div class="lf-row">
        {question.options.map(([value, label]) => (
          <Button label={label} onClick={() => submitAnswer(value)} />
        ))}
      </div>
      {similarQuestions.length > 1 && (
        <label class="lf-row">
          <input
            type="checkbox"
            checked={appliesToAll}
            onChange={(event) => setAppliesToAll(event.currentTarget.checked)}
          />
          {t("roster.forAll", { count: similarQuestions.length })}
        </label>
      )}
    </div>
  );
}

function ExclusionList() {
  const t = usePhrases();
  const { roster, applyDecisions } = useRoster();
  if (!roster.leftOut.length) return null;
  return (
    <details>
      <summary>{t("roster.leftOut", { count: roster.leftOut.length })}</summary>
      <ul class="lf-list">
        {roster.leftOut.map(({ key, text, reason }) => (
          <li key={key} class="lf-roster-line">
            <span>
              {key}
              <span class="lf-hint">{[text, reason].filter(Boolean).join(" – ")}</span>
            </span>
            <Button label={t("roster.takeBack")} onClick={() => applyDecisions({ leave_out: { [key]: false } })} />
          </li>
        ))}
      </ul>
    </details>
  );
}

function AnsweredQuestions() {
  const t = usePhrases();
  const { roster, applyDecisions } = useRoster();
  const answered = roster.questions.filter(({ answer, kind }) => answer && kind !== "columns");
  if (!answered.length) return null;
  return (
    <details>
      <summary>{t("roster.answered", { count: answered.length })}</summary>
      {answered.map(({ key, text, options, answer }) => (
        <label key={key} class="lf-roster-line">
          <span>{text}</span>
          <select
            value={answer!}
            onChange={(event) => applyDecisions({ answers: { [key]: event.currentTarget.value } })}
          >
            {options.map(([value, label]) => (
              <option value={value}>{label}</option>
            ))}
          </select>
        </label>
      ))}
    </details>
  );
}
