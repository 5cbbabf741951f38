// The message that is being typed, and the one that has been sent but not confirmed.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Actions } from "./actions";
import { readSessionValue, writeSessionValue } from "./drafts";

interface SentMessage {
  text: string;
  /** The id of the last displayed message, by which Python detects a duplicate. */
  previousMessageId: string | null;
  isTyped: boolean;
  editedValue: unknown;
}

export type Outbox = ReturnType<typeof useOutbox>;

/** With a `storageKey`, both survive a reload, after which the unconfirmed message is resent. */
export function useOutbox(runAction: Actions["runAction"], lastMessageId: string | null, storageKey: string | null) {
  const [restoredState] = useState(
    () => (storageKey && readSessionValue<{ text: string; sent: SentMessage | null }>(storageKey)) || null,
  );
  const [text, setText] = useState(restoredState?.text ?? "");
  const [sent, setSent] = useState(restoredState?.sent ?? null);
  const unsavedEdit = useRef<unknown>(null);
  if (storageKey) writeSessionValue(storageKey, { text, sent });

  async function deliverMessage(message: SentMessage) {
    setSent(message);
    const isAccepted = await runAction("_send_message", message.text, message.previousMessageId, message.editedValue);
    setSent((current) => (current === message ? null : current));
    if (!isAccepted && message.isTyped) setText((currentText) => message.text + currentText);
    return isAccepted;
  }
  useEffect(() => void (sent && deliverMessage(sent)), []);

  const sendMessage = (text: string, isTyped = false) =>
    deliverMessage({ text, previousMessageId: lastMessageId, isTyped, editedValue: unsavedEdit.current });
  return {
    text,
    setText,
    unsavedEdit,
    pendingText: sent?.previousMessageId === lastMessageId ? sent.text : null,
    sendMessage,
    sendTypedText: () => (setText(""), sendMessage(text, true)),
  };
}
