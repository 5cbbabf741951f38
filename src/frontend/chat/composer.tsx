import { ArrowUp, Square, Workflow } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useView } from "../shared/connection";
import { Button } from "../shared/controls";
import { type PhraseKey, usePhrases } from "../shared/phrases";
import { useActions } from "./actions";
import { Options } from "./requests/options";
import type { Outbox } from "./outbox";
import { FileList, UploadButton } from "./requests/uploads";
import type { RequestView, StatusView } from "./views.gen";

interface Props {
  status: StatusView;
  outbox: Outbox;
  isProgressOpen: boolean;
  toggleProgress: () => void;
}

/** The `keyCode` of the Enter that confirms an IME composition. Safari dispatches it with `isComposing` false. */
const IME_KEY_CODE = 229;

function getPlaceholderKey(status: StatusView, request: RequestView | null): PhraseKey {
  if (status.activity === "rehearsal") return "chat.playAbove";
  if (request && !request.takesText) return "chat.fillIn";
  return request?.buttons.length ? "chat.ownWords" : "chat.placeholder";
}

export function Composer({ status, outbox, isProgressOpen, toggleProgress }: Props) {
  const t = usePhrases();
  const { runAction } = useActions();
  const { request, attached, attachable } = useView("_input");
  const { text, setText } = outbox;
  const textArea = useRef<HTMLTextAreaElement>(null);
  const openRequest = outbox.pendingText === null ? request : null;
  const hasText = text.trim() !== "";
  // Typed text can be sent in every state, so that it reaches the watch. Python reports why a run rejects it.
  const canSendText = hasText && status.activity !== "rehearsal" && status.activity !== "paused";
  const canSend =
    (canSendText || (openRequest?.takesText && attached.length > 0)) &&
    (!openRequest?.takesText || attached.every((file) => file.status === "ready"));

  useLayoutEffect(() => {
    textArea.current!.style.height = "";
    if (text) textArea.current!.style.height = `${textArea.current!.scrollHeight}px`;
  }, [text]);

  function sendText() {
    textArea.current!.focus();
    outbox.sendTypedText();
  }
  function sendButtonLabel(event: MouseEvent, label: string) {
    // The second click of a double click would activate the next question's button.
    if (event.detail > 1) return;
    // On a touch screen, focus would open the virtual keyboard.
    if (!matchMedia("(pointer: coarse)").matches) textArea.current!.focus();
    outbox.sendMessage(label);
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === IME_KEY_CODE) return;
    event.preventDefault();
    if (canSend) sendText();
  }

  return (
    <>
      {!!openRequest?.buttons.length && <Options request={openRequest} sendText={sendButtonLabel} />}
      {!!openRequest?.suggestions.length && (
        <div class="lf-row lf-suggestions">
          {openRequest.suggestions.map((label) => (
            <Button label={label} onClick={(event) => sendButtonLabel(event, label)} />
          ))}
        </div>
      )}
      <div class="lf-composer">
        <FileList files={attached} />
        <textarea
          ref={textArea}
          rows={1}
          aria-label={t("chat.message")}
          placeholder={t(getPlaceholderKey(status, request))}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <div class="lf-row lf-end">
          {attachable.length > 0 && (
            <UploadButton group="" accept={attachable} multiple label={t("chat.attach")} iconOnly />
          )}
          <Button
            variant="quiet"
            icon={Workflow}
            label={t("chat.workflow")}
            pressed={isProgressOpen}
            onClick={toggleProgress}
          />
          {status.activity === "running" && (
            // This button replaces Send, so it ignores the second click of a double click.
            <Button
              iconOnly
              variant={hasText ? undefined : "primary"}
              icon={Square}
              label={t("chat.stop")}
              onClick={(event) => event.detail < 2 && runAction("_stop_run")}
            />
          )}
          {(status.activity !== "running" || hasText) && (
            <Button
              iconOnly
              variant="primary"
              icon={ArrowUp}
              label={t("chat.send")}
              disabled={!canSend}
              onClick={sendText}
            />
          )}
        </div>
      </div>
    </>
  );
}
