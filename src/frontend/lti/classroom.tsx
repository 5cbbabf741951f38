// The parts of the teacher's view that concern an LMS.
import { useEffect, useState } from "preact/hooks";
import { useActions } from "../chat/actions";
import { useConnection } from "../shared/connection";
import { Button, Notice } from "../shared/controls";
import { usePhrases } from "../shared/phrases";
import type { ActionResult } from "../shared/protocol";
import { LmsExportButton } from "./export";
import "./classroom.css";

const POLL_INTERVAL_MS = 1000;
const MAX_LISTED_NAMES = 8;

type Deliveries = ActionResult<"_poll_deliveries">[number];

export function LmsExports() {
  const connection = useConnection();
  return (
    <div class="lf-row lf-lms-exports">
      {(["moodle", "canvas"] as const).map((format) => (
        <LmsExportButton
          key={format}
          format={format}
          needsWorksheet={format === "moodle"}
          exportFiles={(worksheet) => connection.call("_export_scores_to_lms", format, worksheet)}
        />
      ))}
    </div>
  );
}

/** Displays nothing for a class that has no scores for an LMS. */
export function LmsDeliveries() {
  const connection = useConnection();
  const [assignments, setAssignments] = useState<Deliveries[]>([]);
  useEffect(() => {
    let [isActive, timer] = [true, 0];
    async function pollDeliveries() {
      // The class's own poll reports a lost connection.
      const response = await connection.call("_poll_deliveries").catch(() => undefined);
      if (!isActive) return;
      if (response) setAssignments(response);
      timer = setTimeout(pollDeliveries, POLL_INTERVAL_MS);
    }
    pollDeliveries();
    return () => ((isActive = false), clearTimeout(timer));
  }, [connection]);
  return (
    <>
      {assignments.map((deliveries) => (
        <AssignmentDeliveries key={deliveries.assignmentId} deliveries={deliveries} />
      ))}
    </>
  );
}

function formatNames(names: string[]) {
  const omittedCount = names.length - MAX_LISTED_NAMES;
  return names.slice(0, MAX_LISTED_NAMES).join(", ") + (omittedCount > 0 ? ` (+${omittedCount})` : "");
}

function PendingScores(props: { assignmentId: string; scores: Deliveries["pending"]; explanation: string }) {
  const t = usePhrases();
  const { runAction } = useActions();
  const releaseScores = (scores: Deliveries["pending"]) =>
    runAction(
      "_release_scores",
      props.assignmentId,
      scores.map(({ learner, points, maxPoints }) => [learner, points, maxPoints]),
    );
  return (
    <>
      <Notice text={props.explanation}>
        <Button label={t("lti.releaseAll")} onClick={() => releaseScores(props.scores)} />
      </Notice>
      <ul>
        {props.scores.map((score) => (
          <li key={score.learner} class="lf-row">
            <span>{score.name}</span>
            {t("marks.score", { points: score.points, most: score.maxPoints })}
            <Button
              label={`${t("lti.release")}: ${score.name}`}
              text={t("lti.release")}
              onClick={() => releaseScores([score])}
            />
          </li>
        ))}
      </ul>
    </>
  );
}

function AssignmentDeliveries({ deliveries }: { deliveries: Deliveries }) {
  const t = usePhrases();
  const { runAction } = useActions();
  const { assignmentId, pending, unfinished } = deliveries;
  if (!deliveries.hasLineItem) return <Notice text={t("lti.noLineItem")} />;
  const title = `${t("lti.deliveries")}: ${deliveries.assignmentName}`;
  return (
    <section class="lf-stack lf-deliveries" aria-label={title}>
      <div class="lf-row">
        <strong>{title}</strong>
        <span class="lf-hint">{t("lti.counts", { sent: deliveries.sentCount, queued: deliveries.queuedCount })}</span>
      </div>
      {deliveries.errors.map(({ names, cause, status }) => (
        <Notice
          key={status + cause}
          tone="error"
          text={t(status === "refused" ? "lti.rejected" : "lti.retrying", { names: formatNames(names), cause })}
        >
          <Button
            label={t("lti.sendAgain")}
            onClick={() => runAction("_retry_deliveries", assignmentId, status, cause)}
          />
        </Notice>
      ))}
      {pending.length > 0 && (
        <PendingScores assignmentId={assignmentId} scores={pending} explanation={t("lti.pending")} />
      )}
      {unfinished.length > 0 && (
        <details>
          <summary>{t("lti.unfinishedCount", { count: unfinished.length })}</summary>
          <PendingScores assignmentId={assignmentId} scores={unfinished} explanation={t("lti.unfinished")} />
        </details>
      )}
    </section>
  );
}
