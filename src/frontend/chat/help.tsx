// The school's help text: on request, as the reply to a hit outside the transcript, and while a message is unread.
import { LifeBuoy, X } from "lucide";
import { useState } from "preact/hooks";
import { useConnection, useView } from "../shared/connection";
import { Button, Dialog, Notice } from "../shared/controls";
import { Markdown } from "../shared/markdown";
import { type PhraseKey, type Translate, usePhrases } from "../shared/phrases";
import { useActions } from "./actions";

const CONFIRMATION_TIMEOUT_MS = 3000;
const FLAG_LABELS: Record<string, PhraseKey> = {
  "(help)": "flag.help",
  "(filter)": "flag.filter",
  "(unread)": "flag.unread",
};

/** A watch's name is the author's own word. The built-in flags have a translated label. */
export const getFlagLabel = (name: string, t: Translate) =>
  Object.hasOwn(FLAG_LABELS, name) ? t(FLAG_LABELS[name]) : name;

export function HelpButton() {
  const t = usePhrases();
  const connection = useConnection();
  const { text } = useView("_help");
  const [isOpen, setOpen] = useState(false);
  const [delivery, setDelivery] = useState<"sending" | "sent" | "notSent">("sending");

  // The text appears at once, also offline. The dialog claims delivery only after the server has stored the flag.
  async function requestHelp() {
    setOpen(true);
    setDelivery("sending");
    const timer = setTimeout(() => setDelivery("notSent"), CONFIRMATION_TIMEOUT_MS);
    const isStored = await connection.call("_request_help").then(
      () => true,
      () => false,
    );
    clearTimeout(timer);
    setDelivery(isStored ? "sent" : "notSent");
  }

  return (
    <>
      <Button icon={LifeBuoy} label={t("getHelp.button")} onClick={requestHelp} />
      {isOpen && (
        <Dialog title={t("getHelp.button")} onClose={() => setOpen(false)}>
          <Notice tone={delivery === "notSent" ? "error" : "info"} text={t(`getHelp.${delivery}`)} />
          <Markdown text={text} />
          <Button label={t("chat.close")} onClick={() => setOpen(false)} />
        </Dialog>
      )}
    </>
  );
}

/** Displayed after the last message. */
export function HelpCard() {
  const t = usePhrases();
  const { runAction } = useActions();
  const { text, reply, offer } = useView("_help");
  if (reply)
    return (
      <div class="lf-help" role="alert">
        <Button iconOnly icon={X} label={t("chat.close")} onClick={() => runAction("_dismiss_help")} />
        <Markdown text={reply} />
      </div>
    );
  if (offer === "none") return null;
  return (
    <details class="lf-help" open={offer === "expanded"}>
      <summary>{t("getHelp.unread")}</summary>
      <Markdown text={text} />
    </details>
  );
}
