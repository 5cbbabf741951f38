import { Flag, History, MessagesSquare, Paperclip } from "lucide";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useOptionalView, useView } from "../shared/connection";
import { Button, Icon, Notice } from "../shared/controls";
import { Markdown } from "../shared/markdown";
import { usePhrases } from "../shared/phrases";
import { useActions } from "./actions";
import { getFlagLabel } from "./help";
import { MessageText } from "./images";
import { BlockingErrorNotice } from "./author/model-offer";
import { RunList } from "./panels";
import { ValueDisplay } from "./requests/values";
import type { MessageView, StatusView, TranscriptView } from "./views.gen";
import { ResultsTable, ToolCalls } from "./author/step-details";

interface Props {
  status: StatusView;
  transcript: TranscriptView;
  /** The text of a sent message that Python has not acknowledged yet. */
  pendingText: string | null;
  /** Rendered after the last message. */
  children: ComponentChildren;
}

export function Messages({ status, transcript: { hidden, messages }, pendingText, children }: Props) {
  const t = usePhrases();
  const { runAction } = useActions();
  const recording = useOptionalView("_author")?.recording;
  const allowsRestore = useOptionalView("_learner")?.allowsRestore ?? true;
  const openQuestionId = useView("_input").request?.question;
  const scrollContainer = useRef<HTMLDivElement>(null);
  const isPinnedToBottom = useRef(true);
  const previousScrollTop = useRef(0);

  function scrollToBottomIfPinned() {
    if (isPinnedToBottom.current) scrollContainer.current!.scrollTop = scrollContainer.current!.scrollHeight;
  }

  useLayoutEffect(() => {
    const element = scrollContainer.current!;
    const observer = new ResizeObserver(scrollToBottomIfPinned);
    observer.observe(element);
    observer.observe(element.firstElementChild!);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => void (isPinnedToBottom.current = true), [pendingText, status.run]);
  // Replacing old messages with new ones can change the scroll position without a resize event.
  useLayoutEffect(scrollToBottomIfPinned, [messages]);

  function onScroll() {
    const { scrollTop, scrollHeight, clientHeight } = scrollContainer.current!;
    if (scrollHeight - scrollTop - clientHeight < 30) isPinnedToBottom.current = true;
    else if (scrollTop < previousScrollTop.current) isPinnedToBottom.current = false;
    previousScrollTop.current = scrollTop;
  }

  return (
    <div
      class="lf-messages"
      ref={scrollContainer}
      onScroll={onScroll}
      role="log"
      aria-label={t("chat.conversation")}
      tabIndex={0}
    >
      <div>
        {hidden > 0 && (
          <Button variant="quiet" label={t("chat.showMore")} onClick={() => runAction("_show_more_messages")} />
        )}
        {!messages.length && pendingText === null && <Welcome status={status} />}
        {!recording && pendingText === null && !hidden && messages.every(({ role }) => role !== "user") && (
          <RecentRuns run={status.run} />
        )}
        {messages.map((message, index) => (
          <MessageBubble
            key={message.id}
            message={message}
            canRewind={allowsRestore && !recording && index < messages.length - 1}
            isBeingEdited={message.id === openQuestionId}
          />
        ))}
        {status.partialReply && (
          <div class="lf-message lf-assistant lf-partial">
            <Markdown text={status.partialReply} />
          </div>
        )}
        {pendingText !== null && (
          <div class="lf-message lf-user lf-unconfirmed">
            <p>{pendingText}</p>
          </div>
        )}
        {children}
      </div>
    </div>
  );
}

/** If `isBeingEdited`, the message's value is omitted, because its editor is displayed below. */
export function MessageBubble({
  message,
  canRewind,
  isBeingEdited,
}: {
  message: MessageView;
  canRewind?: boolean;
  isBeingEdited?: boolean;
}) {
  const t = usePhrases();
  const { runAction, requestConfirmation } = useActions();
  const confirmRewind = () =>
    requestConfirmation({
      title: "chat.restoreHere",
      warning: "chat.restoreWarning",
      buttonLabel: "chat.restore",
      onConfirm: () => runAction("_rewind_run", message.id),
    });
  return (
    <div class={`lf-message lf-${message.role}`}>
      {message.role === "user" ? (
        <p>
          {message.text}
          {message.files.map((name) => (
            <span class="lf-row">
              <Icon icon={Paperclip} />
              {name}
            </span>
          ))}
          {message.flags.map((name) => (
            <span class="lf-row lf-flag">
              <Icon icon={Flag} />
              {t("chat.flagged", { name: getFlagLabel(name, t) })}
            </span>
          ))}
        </p>
      ) : (
        <div class="lf-stack">
          <ToolCalls calls={message.calls} />
          {message.collapsedTitle ? (
            <details class="lf-fold">
              <summary>{message.collapsedTitle}</summary>
              <MessageText message={message} />
            </details>
          ) : (
            <MessageText message={message} />
          )}
          {message.value !== null && !isBeingEdited && <ValueDisplay value={message.value} />}
          {message.notes.map((note) => (
            <Notice text={note} />
          ))}
          {message.table && <ResultsTable table={message.table} />}
        </div>
      )}
      {canRewind && <Button iconOnly icon={History} label={t("chat.restoreHere")} onClick={confirmRewind} />}
    </div>
  );
}

function Welcome({ status }: { status: StatusView }) {
  const t = usePhrases();
  const { blockingError, problems = [] } = useOptionalView("_author") ?? {};
  return (
    <div class="lf-welcome">
      {!blockingError && <Icon icon={MessagesSquare} />}
      {status.description && !blockingError && <p>{status.description}</p>}
      {problems.length ? (
        <Notice tone="error" text={[t("chat.cannotStart"), ...problems].join("\n")} />
      ) : blockingError ? (
        <BlockingErrorNotice reason={blockingError} />
      ) : (
        status.activity === "waiting" && <p class="lf-hint">{t("chat.begin")}</p>
      )}
    </div>
  );
}

function RecentRuns({ run }: { run: string }) {
  const t = usePhrases();
  if (!useView("_earlier_chats").length) return null;
  return (
    <div class="lf-pick-up">
      <h4 class="lf-hint">{t("chat.pickUp")}</h4>
      <RunList currentRunId={run} limit={3} />
    </div>
  );
}
