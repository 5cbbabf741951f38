// A learner's work, with the marks and feedback for all its questions or for a single question.
import { Calculator, type IconNode, Sparkles, TriangleAlert, Undo2, UserCheck } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button, Icon, Notice } from "../../shared/controls";
import { type Translate, usePhrases } from "../../shared/phrases";
import type { Sheet } from "./sheet";
import type { CriterionView, MarkView, RowView } from "./views.gen";
import { isFlagged, WatchStatusNotice } from "./watch";
import { Work } from "./work";

const SAVE_DEBOUNCE_MS = 500;

export function Score({ row, outOf, brief }: { row: RowView; outOf: number; brief?: boolean }) {
  const t = usePhrases();
  if (row.total === null) return <>{brief ? "–" : t("marks.unmarked")}</>;
  return <>{t("marks.score", { points: row.total, most: outOf }) + (row.grade && ` · ${row.grade}`)}</>;
}

export function Answer({ sheet, index, question }: { sheet: Sheet; index: number; question?: string }) {
  const t = usePhrases();
  const [{ row, marks, questions }, work] = sheet.loaded[index];
  const { rubric, outOf, open } = sheet.view;
  const [activeIndex, setActiveIndex] = useState(-1);
  const getCriterionIndices = (questionFilter?: string) =>
    [...rubric.keys()].filter(
      (criterionIndex) => (questionFilter ?? rubric[criterionIndex].question) === rubric[criterionIndex].question,
    );
  return (
    <article class="lf-answer" aria-label={row.name}>
      <header class="lf-row">
        <h3 class="lf-title">{row.name}</h3>
        <strong aria-live="polite">
          <Score row={row} outOf={outOf} />
        </strong>
      </header>
      <div class="lf-answer-work lf-stack" role="group" aria-label={t("marks.work", { name: row.name })} tabIndex={0}>
        <WatchStatusNotice row={row} />
        {row.problem && <Notice text={row.problem} />}
        <Work
          sheet={sheet}
          work={work}
          quotes={getCriterionIndices(question).map((criterionIndex) => marks[criterionIndex].evidence)}
          active={marks[activeIndex]?.evidence ?? ""}
          questionIndex={
            question === undefined || isFlagged(row)
              ? undefined
              : questions.findIndex((entry) => entry.question === question)
          }
        />
      </div>
      <div class="lf-answer-marks">
        {questions.map(
          (entry, questionIndex) =>
            (question ?? entry.question) === entry.question && (
              <div class="lf-marked" key={questionIndex}>
                {question === undefined && <h4>{t("marks.question", { question: entry.question })}</h4>}
                {getCriterionIndices(entry.question).map((criterionIndex) => (
                  <Criterion
                    key={criterionIndex}
                    criterion={rubric[criterionIndex]}
                    mark={marks[criterionIndex]}
                    doubtful={row.doubts.includes(criterionIndex)}
                    setLevel={open ? (level) => sheet.setLevel(index, criterionIndex, level) : undefined}
                    onFocus={() => setActiveIndex(criterionIndex)}
                  />
                ))}
                <Feedback
                  label={t("marks.feedbackFor", { question: entry.question })}
                  saved={entry.feedback}
                  save={open ? (text) => sheet.setFeedback(index, questionIndex, text) : undefined}
                />
              </div>
            ),
        )}
      </div>
    </article>
  );
}

function describeDoubt(mark: MarkView, t: Translate) {
  return {
    "": "",
    unmarked: t("marks.unmarked"),
    disagree: t("doubt.disagree", { level: mark.second }),
    no_evidence: t("doubt.noEvidence"),
    unsure: t("doubt.unsure"),
    changed: t("doubt.changed"),
    set_aside: t("doubt.setAside"),
  }[mark.doubt];
}

function describeBasis(mark: MarkView, t: Translate): [IconNode, string] | null {
  const level = mark.proposed || t("marks.unmarked");
  const descriptions: Record<MarkView["basis"], [IconNode, string] | null> = {
    model: null,
    blank: null,
    key: [Calculator, t("marks.byKey")],
    learned: [Sparkles, t("marks.learned", { level })],
    equal: [UserCheck, t("marks.byEqual")],
    teacher: [UserCheck, mark.level === mark.proposed ? t("marks.confirmed") : t("marks.yours", { level })],
  };
  return descriptions[mark.basis];
}

interface CriterionProps {
  criterion: CriterionView;
  mark: MarkView;
  doubtful?: boolean;
  /** Omit the criterion's text and the quote, which are displayed elsewhere. */
  isCompact?: boolean;
  /** Undefined while the marks are read-only. */
  setLevel?: (level: string | null) => Promise<unknown>;
  onFocus?: () => void;
}

export function Criterion({ criterion, mark, doubtful, isCompact, setLevel, onFocus }: CriterionProps) {
  const t = usePhrases();
  // Optimistic state: the next key press must act on this level before the kernel has confirmed it.
  const [pending, setPending] = useState<{ level: string } | null>(null);
  const latest = useRef(pending);
  const level = pending?.level ?? mark.level;
  async function selectLevel(name: string | null) {
    if (!setLevel) return;
    const selection = (latest.current = { level: name ?? (mark.basis === "teacher" ? mark.proposed : mark.level) });
    setPending(selection);
    await setLevel(name);
    if (latest.current === selection) setPending((latest.current = null));
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const row = event.currentTarget as HTMLElement;
    const shortcutLevel = criterion.levels[Number(event.key) - 1];
    const isDecision = shortcutLevel || event.key === "Backspace" || (event.key === "Enter" && event.target === row);
    // A key that is held down would decide on answers that the teacher has not read.
    if (isDecision && event.repeat) event.stopPropagation();
    else if (shortcutLevel) selectLevel(shortcutLevel.level);
    else if (event.key === "Backspace") selectLevel(null);
    else if (event.key === "Enter" && event.target === row) mark.level && !latest.current && selectLevel(mark.level);
    else if (event.key.toLowerCase() === "f") row.parentElement!.querySelector("textarea")?.focus();
    else return;
    event.preventDefault();
  }
  const description = criterion.levels.find((option) => option.level === level)?.description;
  const basis = describeBasis(mark, t);
  return (
    <div
      class="lf-criterion"
      role="group"
      aria-label={criterion.criterion}
      tabIndex={0}
      data-doubtful={doubtful || undefined}
      onFocusIn={onFocus}
      onKeyDown={onKeyDown}
    >
      {!isCompact && <p>{criterion.criterion}</p>}
      <div class="lf-levels">
        {criterion.levels.map((option, levelIndex) => (
          <button
            key={levelIndex}
            class="lf-button lf-plain"
            title={option.description || undefined}
            aria-pressed={option.level === level}
            aria-keyshortcuts={levelIndex < 9 ? String(levelIndex + 1) : undefined}
            disabled={!setLevel && option.level !== level}
            onClick={() => selectLevel(option.level)}
          >
            {levelIndex < 9 && <kbd aria-hidden="true">{levelIndex + 1}</kbd>}
            {option.level}
            <span class="lf-points">{t("marks.worth", { points: option.points })}</span>
          </button>
        ))}
      </div>
      {description && <p class="lf-hint">{description}</p>}
      {mark.evidence && !isCompact && <q class="lf-hint">{mark.evidence}</q>}
      {mark.doubt && (
        <p class="lf-row lf-status-waiting">
          <Icon icon={TriangleAlert} />
          {describeDoubt(mark, t)}
        </p>
      )}
      {basis && (
        <p class="lf-row lf-hint" data-basis={mark.basis}>
          <Icon icon={basis[0]} />
          {basis[1]}
          {setLevel && mark.basis === "teacher" && (
            <Button iconOnly icon={Undo2} label={t("marks.undo")} onClick={() => selectLevel(null)} />
          )}
        </p>
      )}
    </div>
  );
}

function Feedback({ label, saved, save }: { label: string; saved: string; save?: (text: string) => Promise<void> }) {
  // Until the teacher types, the box follows the feedback that the model writes.
  const [typedText, setText] = useState<string>();
  const unsaved = useRef<{ text: string; timer: number } | null>(null);
  function flushText() {
    if (!unsaved.current) return;
    clearTimeout(unsaved.current.timer);
    save?.(unsaved.current.text);
    unsaved.current = null;
  }
  useEffect(() => flushText, []);
  function onInput(event: Event) {
    const { value } = event.currentTarget as HTMLTextAreaElement;
    setText(value);
    clearTimeout(unsaved.current?.timer);
    unsaved.current = { text: value, timer: window.setTimeout(flushText, SAVE_DEBOUNCE_MS) };
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Escape") return;
    event.preventDefault();
    ((event.currentTarget as HTMLElement).previousElementSibling as HTMLElement).focus();
  }
  return (
    <textarea
      rows={2}
      aria-label={label}
      placeholder={label}
      readOnly={!save}
      value={typedText ?? saved}
      onInput={onInput}
      onBlur={flushText}
      onKeyDown={onKeyDown}
    />
  );
}
