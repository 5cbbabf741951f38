// The guided review: the mark that is most worth checking, similar answers beside it, and the marks that moved.
import { ArrowRight, CircleCheck } from "lucide";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, Icon, Notice, StatusIcon } from "../../shared/controls";
import { type PhraseKey, usePhrases } from "../../shared/phrases";
import { Criterion } from "./answer";
import { type Sheet, useLearners } from "./sheet";
import type { CriterionProgressView, DecisionView, ReviewItemView } from "./views.gen";
import { isFlagged, WatchStatusNotice } from "./watch";
import { Work } from "./work";

const REASONS: Record<ReviewItemView["reason"], PhraseKey> = {
  doubt: "guided.doubt",
  uncertain: "guided.uncertain",
  random: "guided.random",
  level: "guided.level",
  every: "guided.every",
};
const LIMITATIONS: Record<Exclude<CriterionProgressView["limitation"], "">, PhraseKey> = {
  essays: "guided.essays",
  small_class: "guided.smallClass",
  language: "guided.language",
  levels: "guided.levels",
  key: "guided.key",
  no_embeddings: "guided.noEmbeddings",
};

export function GuidedReview({ sheet, onApprove }: { sheet: Sheet; onApprove: () => void }) {
  const t = usePhrases();
  const { rubric, progress } = sheet.view;
  /** Undefined while the first is loading, and null when enough has been checked. */
  const [item, setItem] = useState<ReviewItemView | null>();
  const [decision, setDecision] = useState<DecisionView>();
  const decidedItems = useRef<ReviewItemView[]>([]);
  // A key press must never decide on an answer that the teacher has not seen yet.
  const isBusy = useRef(false);
  const replacedItem = useRef<ReviewItemView | null>(null);
  const root = useRef<HTMLDivElement>(null);
  // An item arrives with current marks, and the one that is being replaced needs none.
  const isOutdated = item && item !== replacedItem.current && item.changeCount < sheet.view.changeCount;
  useLearners(sheet, isOutdated ? [item.index, ...item.similar] : []);

  async function runExclusively(getItem: () => Promise<ReviewItemView | null | undefined>) {
    if (isBusy.current) return;
    isBusy.current = true;
    const nextItem = await getItem();
    if (nextItem === undefined) isBusy.current = false;
    else setItem(nextItem && { ...nextItem });
    if (nextItem === null && item === null) isBusy.current = false;
  }
  const goToCriterion = (criterion: number) => runExclusively(() => sheet.fetchNextReview(criterion));
  const decide = (level: string) =>
    runExclusively(async () => {
      replacedItem.current = item!;
      const result = await sheet.setLevelAndAdvance(item!.index, item!.criterion, level);
      if (!result) return void (replacedItem.current = null);
      decidedItems.current.push(item!);
      setDecision(result.decision);
      return result.nextItem;
    });
  const undoDecision = () =>
    runExclusively(async () => {
      const previous = decidedItems.current.pop();
      if (previous) setDecision(await sheet.setLevel(previous.index, previous.criterion, null));
      return previous;
    });

  useEffect(() => void goToCriterion(0), []);
  useLayoutEffect(() => {
    if (item === undefined) return;
    isBusy.current = false;
    root.current!.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    if (document.activeElement?.closest(".lf-dialog")) return;
    root.current!.querySelector<HTMLElement>(".lf-criterion, .lf-review-complete")?.focus();
  }, [item]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const cards = [...root.current!.querySelectorAll<HTMLElement>(".lf-criterion")];
    const position = cards.indexOf((event.target as HTMLElement).closest(".lf-criterion")!);
    const openCriteria = [...progress.keys()].filter((index) => !progress[index].isComplete);
    if (event.key === "Backspace") undoDecision();
    else if (event.key === "ArrowUp" || event.key === "ArrowDown")
      cards[position + (event.key === "ArrowUp" ? -1 : 1)]?.focus();
    else if (item && event.key === "ArrowRight") goToCriterion((item.criterion + 1) % rubric.length);
    else if (item && event.key === "ArrowLeft")
      goToCriterion(openCriteria.findLast((index) => index < item.criterion) ?? item.criterion);
    else return;
    event.preventDefault();
  }

  const limitation = item && progress[item.criterion].limitation;
  return (
    <div class="lf-marks-body" ref={root} onKeyDown={onKeyDown}>
      <nav aria-label={t("marks.criteria")}>
        {progress.map(({ isComplete, checkedCount, markCount }, index) => (
          <button
            key={index}
            class="lf-item"
            title={rubric[index].criterion}
            aria-current={index === item?.criterion}
            tabIndex={index === item?.criterion ? 0 : -1}
            disabled={isComplete && index !== item?.criterion}
            onClick={() => goToCriterion(index)}
          >
            <StatusIcon status={isComplete ? "done" : "pending"} />
            <span class="lf-title">{`${rubric[index].question}: ${rubric[index].criterion}`}</span>
            <span class="lf-hint">{t("marks.score", { points: checkedCount, most: markCount })}</span>
          </button>
        ))}
      </nav>
      <div class="lf-guided lf-stack">
        {item === null && (
          <section class="lf-review-complete lf-stack" tabIndex={-1} aria-label={t("guided.complete")}>
            <Icon icon={CircleCheck} class="lf-status-done" />
            <h3>{t("guided.complete")}</h3>
            <p>{t("guided.completeDetail")}</p>
            <Button variant="primary" label={t("guided.approve")} onClick={onApprove} />
          </section>
        )}
        {item && (
          <>
            <header>
              <h3>{`${t("marks.question", { question: rubric[item.criterion].question })}: ${rubric[item.criterion].criterion}`}</h3>
              <p class="lf-hint">{limitation ? t(LIMITATIONS[limitation]) : t(REASONS[item.reason])}</p>
            </header>
            <ReviewCard
              key={`${item.index} ${item.criterion}`}
              sheet={sheet}
              index={item.index}
              criterion={item.criterion}
              equalCount={item.equalCount}
              setLevel={(level) => (level === null ? undoDecision() : decide(level))}
            />
            {item.similar.length > 0 && (
              <section class="lf-stack" aria-label={t("guided.similar")}>
                <h4>{t("guided.similar")}</h4>
                <div class="lf-similar">
                  {item.similar.map((index) => (
                    <ReviewCard
                      key={`${index} ${item.criterion}`}
                      sheet={sheet}
                      index={index}
                      criterion={item.criterion}
                      setLevel={(level) => sheet.setLevel(index, item.criterion, level).then(setDecision)}
                    />
                  ))}
                </div>
              </section>
            )}
          </>
        )}
        <MovedMarks decision={decision} />
      </div>
    </div>
  );
}

interface ReviewCardProps {
  sheet: Sheet;
  index: number;
  criterion: number;
  equalCount?: number;
  setLevel: (level: string | null) => Promise<unknown>;
}

function ReviewCard({ sheet, index, criterion, equalCount, setLevel }: ReviewCardProps) {
  const t = usePhrases();
  const [{ row, marks, questions }, work] = sheet.loaded[index];
  const questionIndex = questions.findIndex(({ question }) => question === sheet.view.rubric[criterion].question);
  const { evidence } = marks[criterion];
  return (
    <article class="lf-review-card" aria-label={row.name}>
      <header class="lf-row">
        <strong class="lf-title">{row.name}</strong>
        {!!equalCount && <span class="lf-hint">{t("guided.equal", { count: equalCount })}</span>}
      </header>
      <div class="lf-answer-work lf-stack" role="group" aria-label={t("marks.work", { name: row.name })} tabIndex={0}>
        {isFlagged(row) && <WatchStatusNotice row={row} />}
        {row.problem && <Notice text={row.problem} />}
        <Work
          sheet={sheet}
          work={work}
          questionIndex={isFlagged(row) ? undefined : questionIndex}
          quotes={[evidence]}
          active=""
        />
      </div>
      <Criterion isCompact criterion={sheet.view.rubric[criterion]} mark={marks[criterion]} setLevel={setLevel} />
    </article>
  );
}

function MovedMarks({ decision }: { decision?: DecisionView }) {
  const t = usePhrases();
  return (
    <section class="lf-moved lf-stack" aria-label={t("guided.movedTitle")} aria-live="polite">
      {decision && (
        <h4>
          {t(decision.moveCount ? "guided.moved" : "guided.noneMoved", {
            name: decision.learner.row.name,
            count: decision.moveCount,
          })}
        </h4>
      )}
      {!!decision?.moveCount && (
        <ul>
          {decision.moves.map(({ name, answer, before, after }) => (
            <li key={name}>
              <strong>{name}</strong>
              <span class="lf-title mathjax_ignore" title={answer}>
                {answer}
              </span>
              <span class="lf-row">
                <del class="lf-hint">{before || t("marks.unmarked")}</del>
                <Icon icon={ArrowRight} />
                {after || t("marks.unmarked")}
              </span>
            </li>
          ))}
          {decision.moveCount > decision.moves.length && (
            <li class="lf-hint">{t("marks.more", { count: decision.moveCount - decision.moves.length })}</li>
          )}
        </ul>
      )}
    </section>
  );
}
