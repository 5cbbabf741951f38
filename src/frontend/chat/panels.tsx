// The panels that overlay the conversation.
import { Trash2, X } from "lucide";
import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { Button, StatusIcon, useFocusWithin } from "../shared/controls";
import { useOptionalView, useView } from "../shared/connection";
import { useActions } from "./actions";
import { LanguageContext, usePhrases } from "../shared/phrases";
import type { StatusView } from "./views.gen";

export const PROGRESS_PHRASE_KEYS = {
  pending: "chat.pending",
  active: "chat.active",
  done: "chat.done",
  waiting: "chat.waiting",
  skipped: "chat.skipped",
  error: "chat.error",
} as const;

export function OverlayPanel(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const t = usePhrases();
  const ref = useFocusWithin<HTMLElement>("button");
  return (
    <section
      class="lf-sheet"
      aria-label={props.title}
      ref={ref}
      onKeyDown={(event) => event.key === "Escape" && props.onClose()}
    >
      <div class="lf-row">
        <h4 class="lf-title">{props.title}</h4>
        <Button iconOnly icon={X} label={t("chat.close")} onClick={props.onClose} />
      </div>
      {props.children}
    </section>
  );
}

export function ProgressList({ status }: { status: StatusView }) {
  const t = usePhrases();
  return (
    <ol class="lf-list lf-progress">
      {status.progress.map(([label, progress]) => (
        <li class="lf-row" data-status={progress}>
          <StatusIcon status={progress} />
          <span class="lf-title">{label}</span>
          <span class="lf-hint">{t(PROGRESS_PHRASE_KEYS[progress])}</span>
        </li>
      ))}
    </ol>
  );
}

const ICON_AND_PHRASE_BY_ACTIVITY = {
  waiting: ["waiting", "chat.waiting"],
  rehearsal: ["waiting", "chat.waiting"],
  running: ["active", "chat.active"],
  finished: ["done", "chat.done"],
  failed: ["error", "chat.error"],
  stopped: ["waiting", "chat.wasStopped"],
  paused: ["waiting", "chat.isPaused"],
} as const;

interface RunListProps {
  currentRunId: string;
  limit?: number;
}

export function RunList({ currentRunId, limit }: RunListProps) {
  const t = usePhrases();
  const { runAction, requestConfirmation } = useActions();
  const runs = useView("_earlier_chats");
  const learner = useOptionalView("_learner");
  const dateFormat = new Intl.DateTimeFormat(useContext(LanguageContext), { dateStyle: "medium", timeStyle: "short" });
  if (!runs.length) return <p class="lf-hint">{t("chat.noEarlier")}</p>;
  return (
    <ul class="lf-list lf-runs">
      {runs.slice(0, limit).map((run) => (
        <li key={run.id} class="lf-row">
          <button class="lf-item" aria-current={run.id === currentRunId} onClick={() => runAction("_open_run", run.id)}>
            <StatusIcon status={ICON_AND_PHRASE_BY_ACTIVITY[run.activity][0]} />
            <span class="lf-title">
              {run.text}
              <br />
              <span class="lf-hint">
                {dateFormat.format(new Date(run.time))} · {t(ICON_AND_PHRASE_BY_ACTIVITY[run.activity][1])}
              </span>
            </span>
          </button>
          <Button
            iconOnly
            icon={Trash2}
            label={t("chat.deleteChat")}
            onClick={() =>
              requestConfirmation({
                title: "chat.deleteChat",
                warning: !learner
                  ? "chat.deleteWarning"
                  : learner.allowsDelete
                    ? "learner.deleteWarning"
                    : "chat.hideWarning",
                buttonLabel: "chat.delete",
                onConfirm: () => runAction("_delete_run", run.id),
              })
            }
          />
        </li>
      ))}
    </ul>
  );
}
