import { X } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import "../shared/base.css";
import { Button, Notice } from "../shared/controls";
import { useConnection, useHasTimedOut, useView } from "../shared/connection";
import { defineWidget } from "../shared/kernel/widget";
import { LanguageContext, createTranslator } from "../shared/phrases";
import "./editor.css";
import { Gallery } from "./start-screen/gallery";
import { useLanguage } from "./language";
import type { Arrival, Session, ShowToast } from "./session";
import { Workbench } from "./workbench";

function App() {
  const kernel = useConnection();
  const isKernelBusy = useHasTimedOut();
  const language = useLanguage();
  const t = createTranslator(language);
  const doc = useView("_document");
  const forms = useView("_forms");
  const gallery = useView("_gallery");
  const viewError = useView("_view_error");
  const [toast, setToast] = useState<{ text: string; tone?: "error" } | null>(null);
  const showToast: ShowToast = (text, tone) => setToast({ text, tone });
  useEffect(() => {
    const timer = toast && setTimeout(() => setToast(null), toast.tone ? 12_000 : 5000);
    return () => clearTimeout(timer ?? undefined);
  }, [toast]);
  const callAction: Session["callAction"] = (action, ...args) => {
    setToast((current) => (current?.tone ? null : current));
    return kernel.call(action, ...args).catch((error: Error) => void showToast(error.message, "error"));
  };
  const arrival = useRef<Arrival | undefined>(undefined);
  const navigate: Session["navigate"] = (callPath, nextArrival) => {
    arrival.current = nextArrival;
    void callAction("_navigate", callPath).then((result) => result === undefined && (arrival.current = undefined));
  };
  useEffect(() => void (arrival.current = undefined), [doc.identity]);

  const toasts = (
    <>
      {isKernelBusy && <Notice text={t("chat.silent")} />}
      {viewError && <Notice tone="error" text={viewError} />}
      {toast && (
        <Notice {...toast}>
          <Button iconOnly icon={X} label={t("editor.dismiss")} onClick={() => setToast(null)} />
        </Notice>
      )}
    </>
  );
  return (
    <LanguageContext.Provider value={language}>
      <div class="lf-spoken" lang={language}>
        {gallery ? (
          <>
            <Gallery
              gallery={gallery}
              forms={forms}
              callAction={callAction}
              showToast={showToast}
              canReturn={doc.nodes.length > 0}
            />
            <div class="lf-toasts">{toasts}</div>
          </>
        ) : (
          <Workbench
            key={doc.identity}
            doc={doc}
            forms={forms}
            callAction={callAction}
            showToast={showToast}
            toasts={toasts}
            navigate={navigate}
            arrival={arrival.current}
          />
        )}
      </div>
    </LanguageContext.Provider>
  );
}

export default defineWidget(App, "lf-editor");
