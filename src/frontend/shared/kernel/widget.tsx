// Mounts an app in a notebook's output, below a banner that reports a lost kernel.
import { type ComponentType, render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Channel } from "./channel";
import { type Connection, ConnectionContext, ConnectionError } from "../connection";
import { Notice } from "../controls";
import { KernelConnection } from "./connection";
import { loadLanguage, type PhraseKey, createTranslator } from "../phrases";

export type MountWidget = (channel: Channel, element: HTMLElement, signal: AbortSignal) => Promise<void>;

/** How long the first render waits for a language, which a busy kernel cannot send. It then starts in English. */
const LANGUAGE_TIMEOUT_MS = 1000;

// The banner reports these, so a caller that ignores a call's result need not handle them.
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof ConnectionError) event.preventDefault();
});

/** The chat uses its workflow's language, and the editor and the classroom use their user's. */
const getLanguage = (connection: Connection) =>
  connection.getView("_status")?.language ?? connection.getView("_language_code") ?? "en";

function StatusBanner({ connection }: { connection: KernelConnection }) {
  const [status, setStatus] = useState(connection.status);
  useLayoutEffect(() => void (connection.onStatusChange = setStatus), [connection]);
  if (status === "connected" || status === "busy") return null;
  return (
    <div class="lf-kernel-status" data-status={status}>
      <Notice tone="error" text={createTranslator(getLanguage(connection))(`kernel.${status}`)} />
    </div>
  );
}

export function defineWidget(App: ComponentType, className: string): MountWidget {
  return async (channel, element, signal) => {
    const translate = (key: PhraseKey) => createTranslator(getLanguage(connection))(key);
    const connection: KernelConnection = new KernelConnection(channel, translate, signal);
    element.classList.add("lf", className);
    // Keys pressed in the widget are not commands for the notebook.
    element.dataset.lmSuppressShortcuts = "true";
    element.addEventListener("keydown", (event) => event.stopPropagation(), { signal });
    element.addEventListener("contextmenu", (event) => event.stopPropagation(), { signal });
    await Promise.race([
      loadLanguage(getLanguage(connection)),
      new Promise((resolve) => setTimeout(resolve, LANGUAGE_TIMEOUT_MS)),
    ]);
    if (signal.aborted) return;
    // Until the element is attached to the document, it has neither a size nor the theme's colors.
    const observer = new ResizeObserver(() => {
      if (!element.offsetWidth) return;
      observer.disconnect();
      render(
        <ConnectionContext.Provider value={connection}>
          <StatusBanner connection={connection} />
          <App />
        </ConnectionContext.Provider>,
        element,
      );
    });
    observer.observe(element);
    signal.addEventListener("abort", () => {
      observer.disconnect();
      render(null, element);
    });
  };
}
