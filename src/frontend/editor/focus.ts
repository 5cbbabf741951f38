import { useLayoutEffect, useRef } from "preact/hooks";

/** Refocuses the root when the focused element is removed or disabled, so that it still receives key events. */
export function useFocusRetention<T extends HTMLElement>() {
  const ref = useRef<T>(null);
  useLayoutEffect(() => {
    const root = ref.current!;
    let isFocusInside = false;
    const trackFocus = (event: Event) => (isFocusInside = root.contains(event.target as HTMLElement));
    const observer = new MutationObserver(() => {
      const activeElement = document.activeElement!;
      if (!isFocusInside || !(activeElement === document.body || activeElement.matches(":disabled"))) return;
      (root.querySelector<HTMLElement>("[role=dialog], dialog [tabindex]") ?? root).focus({ preventScroll: true });
    });
    observer.observe(root, { subtree: true, childList: true, attributeFilter: ["disabled"] });
    const controller = new AbortController();
    for (const eventName of ["focusin", "pointerdown"])
      document.addEventListener(eventName, trackFocus, { capture: true, signal: controller.signal });
    return () => (observer.disconnect(), controller.abort());
  }, []);
  return ref;
}

export const isTextBox = (target: EventTarget | null) =>
  (target as HTMLElement).matches("textarea, input:not([type=checkbox])");
