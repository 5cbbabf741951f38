// The run's status, after the last message: a streaming reply, a rehearsal form, an error or the end notice.
import { useEffect, useState } from "preact/hooks";
import { Approval } from "../shared/approval";
import { useOptionalView, useView } from "../shared/connection";
import { Button, Notice, StatusIcon } from "../shared/controls";
import { Markdown } from "../shared/markdown";
import { usePhrases } from "../shared/phrases";
import { useActions } from "./actions";
import { LongWaitOffer, BlockingErrorNotice } from "./author/model-offer";
import { Rehearsal } from "./author/rehearsal";
import type { StatusView } from "./views.gen";
import { ItemProgress, ToolCalls } from "./author/step-details";

const SLOW_NOTICE_DELAY_MS = 12_000;

export function RunStatus({ status }: { status: StatusView }) {
  const t = usePhrases();
  const { runAction } = useActions();
  const author = useOptionalView("_author");
  const canStartRun = useOptionalView("_learner")?.canStartRun ?? true;
  if (author?.recording) return null;
  switch (status.activity) {
    case "running":
      return <StepProgress step={status.step} isSmallModel={Boolean(author?.small)} />;
    case "rehearsal":
      return <Rehearsal />;
    case "paused":
      return <Notice text={`${t("chat.paused")} “${status.step}”.`} />;
    case "finished":
      return (
        <Notice text={t("chat.finished")}>
          {canStartRun && <Button label={t("chat.newChat")} onClick={() => runAction("_start_new_run")} />}
        </Notice>
      );
    case "stopped":
    case "failed": {
      const isStopped = status.activity === "stopped";
      return (
        <>
          <Notice tone={isStopped ? "info" : "error"} text={isStopped ? t("chat.stopped") : status.error}>
            <Button label={t(isStopped ? "chat.goOn" : "chat.retry")} onClick={() => runAction("_retry_step")} />
            {status.canSkip && <Button label={t("chat.skipFailed")} onClick={() => runAction("_retry_step", true)} />}
          </Notice>
          {author?.blockingError && <BlockingErrorNotice reason={author.blockingError} />}
          {author?.untrusted.map((server) => (
            <Approval
              server={server}
              question={t("chat.trustQuestion")}
              button={t("chat.trust")}
              approve={async () =>
                (await runAction("_approve_server", server.name, server.runs)) && runAction("_retry_step")
              }
            />
          ))}
        </>
      );
    }
  }
  return null;
}

function StepProgress({ step, isSmallModel }: { step: string; isSmallModel: boolean }) {
  const t = usePhrases();
  const live = useView("_live");
  const [isSlow, setIsSlow] = useState(false);
  useEffect(() => {
    setIsSlow(false);
    const timer = setTimeout(() => setIsSlow(true), SLOW_NOTICE_DELAY_MS);
    return () => clearTimeout(timer);
  }, [live, step]);
  // `aria-live` is off, so that a screen reader announces the complete message instead of each chunk.
  return (
    <div class="lf-stack" aria-live="off">
      <ToolCalls calls={live.calls} />
      {live.text ? (
        <div class="lf-message lf-streaming">
          <Markdown text={live.text} />
        </div>
      ) : (
        <div class="lf-working lf-hint">
          <div class="lf-row">
            <StatusIcon status="active" />
            {step || t("chat.working")}
          </div>
          {live.notice && <div>{live.notice}</div>}
          {live.fraction !== null && <progress value={live.fraction} aria-label={live.notice} />}
          {live.items && <ItemProgress items={live.items} />}
        </div>
      )}
      {isSlow && !live.notice && <p class="lf-hint">{t("chat.slow")}</p>}
      {isSmallModel && <LongWaitOffer isWaiting={!live.text} />}
    </div>
  );
}
