// Edits that Python has not received yet. They are stored in `sessionStorage`, so that they survive a reload.
import { useEffect, useMemo, useState } from "preact/hooks";

const SAVE_DEBOUNCE_MS = 250;

export function readSessionValue<T>(key: string): T | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(`lessonflow ${key}`) ?? "");
  } catch {
    return undefined;
  }
}

export function writeSessionValue(key: string, value: unknown) {
  try {
    if (value === undefined) sessionStorage.removeItem(`lessonflow ${key}`);
    else sessionStorage.setItem(`lessonflow ${key}`, JSON.stringify(value));
  } catch {
    // `sessionStorage` is full or disabled. The edit is still sent to Python.
  }
}

/** Returns `savedValue` or the pending edit of it, and a setter that calls `save` after `SAVE_DEBOUNCE_MS`. */
export function useDraft<T>(key: string, savedValue: T, save: (value: T) => Promise<unknown>): [T, (value: T) => void] {
  const [, forceRender] = useState({});
  const unsaved = useMemo(() => ({ current: readSessionValue<[T]>(key) }), [key]);
  const pendingEdit = unsaved.current;
  function setPendingEdit(next: [T] | undefined) {
    writeSessionValue(key, (unsaved.current = next));
    forceRender({});
  }
  useEffect(() => {
    if (!pendingEdit) return;
    const saveEdit = async () =>
      (await save(pendingEdit[0])) !== undefined && unsaved.current === pendingEdit && setPendingEdit(undefined);
    const timer = setTimeout(saveEdit, SAVE_DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [pendingEdit]);
  useEffect(() => () => writeSessionValue(key, undefined), [key]);
  return [pendingEdit ? pendingEdit[0] : savedValue, (value) => setPendingEdit([value])];
}
