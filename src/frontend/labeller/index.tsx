// One item at a time, labelled with the digit keys.
import { ChevronLeft, ChevronRight } from "lucide";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import "../shared/base.css";
import { Button, Notice } from "../shared/controls";
import { useConnection, useHasTimedOut, useView } from "../shared/connection";
import { defineWidget } from "../shared/kernel/widget";
import type { ActionArguments, ActionName } from "../shared/protocol";
import "./labeller.css";
import type { LabellerView } from "./views.gen";

const DIGITS = "1234567890";

function Passage({ title, text, className = "" }: { title: string; text: string; className?: string }) {
  return (
    <div class={`lf-passage ${className}`}>
      <span class="lf-hint">{title}</span>
      <p>{text}</p>
    </div>
  );
}

function App() {
  const kernel = useConnection();
  const isKernelBusy = useHasTimedOut();
  const item = useView("_item");
  const viewError = useView("_view_error");
  const [error, setError] = useState("");
  const pendingItem = useRef<LabellerView | null>(null);
  const contentRef = useRef<HTMLDivElement>(null);
  const { position, question, questions } = item;
  useLayoutEffect(() => {
    contentRef.current!.scrollTop = item.reply === null ? 0 : contentRef.current!.scrollHeight;
  }, [position]);

  /** Ignores input while a call for this item is pending, so that a key press never labels an unseen item. */
  async function callAction<Name extends ActionName>(action: Name, ...args: ActionArguments<Name>) {
    if (pendingItem.current === item) return;
    pendingItem.current = item;
    await kernel.call(action, ...args).then(
      () => setError(""),
      (exception: Error) => setError(exception.message),
    );
    if (pendingItem.current === item) pendingItem.current = null;
  }
  const goToItem = (itemIndex: number, questionIndex?: number) =>
    callAction("_go_to_item", itemIndex, questionIndex ?? null);
  const setLabel = (questionIndex: number, option: number | null) =>
    callAction("_save_label", position, questionIndex, option);

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const shortcuts: Record<string, () => void> = {
      ArrowLeft: () => goToItem(position - 1),
      ArrowRight: () => goToItem(position + 1),
      Backspace: () => setLabel(question, null),
      ...Object.fromEntries(
        questions[question].options.map((_, optionIndex) => [
          DIGITS[optionIndex],
          () => setLabel(question, optionIndex),
        ]),
      ),
    };
    if (questions.length > 1) {
      shortcuts.ArrowUp = () => goToItem(position, question - 1);
      shortcuts.ArrowDown = () => goToItem(position, question + 1);
    }
    if (!shortcuts[event.key]) return;
    event.preventDefault();
    if (!event.repeat) shortcuts[event.key]();
  }

  return (
    <div class="lf-labelling" tabIndex={-1} onKeyDown={onKeyDown}>
      <div class="lf-bar">
        <h3 class="lf-title">Rater {item.rater}</h3>
        <progress value={item.done} max={item.total} aria-label="Labelled" />
        <span class="lf-hint lf-tally" role="status">{`${item.done} of ${item.total} labelled`}</span>
        <Button iconOnly icon={ChevronLeft} label="Previous" onClick={() => goToItem(position - 1)} />
        <span>{position + 1}</span>
        <Button iconOnly icon={ChevronRight} label="Next" onClick={() => goToItem(position + 1)} />
      </div>
      <div class="lf-reading" ref={contentRef} tabIndex={0} role="region" aria-label="What to label">
        {item.context.map(([title, text]) => (
          <Passage title={title} text={text} />
        ))}
        {item.images.map((url, index) => (
          <img src={url} alt={`Image ${index + 1}`} />
        ))}
        {item.turns.map(([role, text]) => (
          <Passage title={role === "user" ? "Learner" : "Tutor"} text={text} className={`lf-from-${role}`} />
        ))}
        {item.reply !== null && <Passage title="The reply to label" text={item.reply} className="lf-to-label" />}
      </div>
      <div class="lf-questions">
        {(error || viewError) && <Notice tone="error" text={error || viewError!} />}
        {isKernelBusy && <Notice text="The kernel is busy with a cell, so that label is not saved yet." />}
        {item.done === item.total && <Notice text="All are labelled and saved. lf.labels() gives them as a table." />}
        {questions.map(({ name, description, options, chosen }, questionIndex) => (
          <div class="lf-question" role="group" aria-label={name} aria-current={questionIndex === question}>
            <div>
              <strong>{name.replaceAll("_", " ")}</strong> <span class="lf-hint">{description}</span>
            </div>
            <div class="lf-row">
              {options.map((option, optionIndex) => (
                <button
                  class="lf-button lf-plain"
                  aria-pressed={chosen === optionIndex}
                  onClick={() => setLabel(questionIndex, optionIndex)}
                >
                  <kbd aria-hidden="true">{DIGITS[optionIndex]}</kbd>
                  {option}
                </button>
              ))}
            </div>
          </div>
        ))}
        <p class="lf-hint">
          Click here, then press a digit. ← → go between items{questions.length > 1 && ", ↑ ↓ between questions"}, and
          Backspace takes a label back.
        </p>
      </div>
    </div>
  );
}

export default defineWidget(App, "lf-labeller");
