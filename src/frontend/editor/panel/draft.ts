// Typed text is buffered until Python confirms it, so that a slow response never overwrites a keystroke.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSession } from "../session";

const DEBOUNCE_MS = 350;

export interface TextProps {
  label: string;
  value: string;
  /** Returns undefined if the text was rejected. */
  commit: (text: string) => unknown;
  placeholder?: string;
  /** Commit only on Enter or blur, not after each pause in typing. */
  commitOnBlur?: boolean;
}

/** Defers a callback until pointerup: an edit can shift the layout, and a button that moves misses its click. */
function usePointerUp() {
  const pointerState = useRef<{ callbacks: (() => void)[] | null }>({ callbacks: null }).current;
  useEffect(() => {
    const controller = new AbortController();
    const options = { capture: true, signal: controller.signal };
    // An open <select> captures the pointer, so no pointerup would follow.
    const handlePointerDown = ({ target, button }: PointerEvent) =>
      button || (target as Element).closest("select") || (pointerState.callbacks = []);
    const handlePointerUp = () => {
      const callbacks = pointerState.callbacks;
      pointerState.callbacks = null;
      callbacks?.forEach((call) => call());
    };
    document.addEventListener("pointerdown", handlePointerDown, options);
    for (const eventName of ["pointerup", "pointercancel", "keydown"])
      document.addEventListener(eventName, handlePointerUp, options);
    return () => controller.abort();
  }, []);
  return (callback: () => void) => (pointerState.callbacks ? pointerState.callbacks.push(callback) : callback());
}

export function useDraft({ value, commit, commitOnBlur }: TextProps) {
  const { rejection } = useSession();
  const deferUntilPointerUp = usePointerUp();
  const [draft, setDraft] = useState<string | null>(null);
  const state = useRef({
    unsent: null as string | null,
    inFlight: 0,
    timer: 0,
    focused: false,
    isRejected: false,
    textToRetry: null as string | null,
    commit,
  }).current;
  state.commit = commit;
  // A commit that failed without a rejection may not have reached Python, so the next blur or Ctrl+S repeats it.
  state.textToRetry = rejection ? null : draft;
  const isIdle = () => state.unsent === null && !state.inFlight;

  async function flush() {
    clearTimeout(state.timer);
    const text = state.unsent;
    if (text !== null) {
      [state.unsent, state.inFlight] = [null, state.inFlight + 1];
      state.isRejected = (await state.commit(text)) === undefined;
      state.inFlight--;
    }
    if (isIdle() && !state.isRejected && (commitOnBlur || !state.focused)) setDraft(null);
  }
  function scheduleFlush() {
    if (isIdle() && state.isRejected) state.unsent = state.textToRetry;
    deferUntilPointerUp(flush);
  }

  function setText(text: string) {
    setDraft((state.unsent = text));
    clearTimeout(state.timer);
    if (!commitOnBlur) state.timer = window.setTimeout(scheduleFlush, DEBOUNCE_MS);
  }

  useLayoutEffect(() => void (isIdle() && setDraft(null)), [value]);
  // Rejected text stays in the input, to be corrected, for as long as the rejection is displayed.
  useLayoutEffect(
    () => void (!rejection && state.isRejected && isIdle() && ((state.isRejected = false), setDraft(null))),
    [rejection],
  );
  useEffect(() => () => void flush(), []);
  const handlers = {
    onFocus: () => (state.focused = true),
    onBlur: () => ((state.focused = false), scheduleFlush()),
    onChange: scheduleFlush,
  };
  return { text: draft ?? value, setText, handlers };
}
