// The class's bar, and the selected assignment's.
import { ClipboardCheck, Download, Lock, LockOpen, Pause, Play, Send, Upload } from "lucide";
import { useState } from "preact/hooks";
import { useActions } from "../chat/actions";
import { Button, Dialog } from "../shared/controls";
import { downloadEncoded } from "../shared/download";
import { usePhrases } from "../shared/phrases";
import { formatCost } from "./learner-table";
import type { ClassView } from "./views.gen";

export const TAB_PHRASE_KEYS = {
  learners: "class.tabLearners",
  gradebook: "class.tabGradebook",
  questions: "class.tabQuestions",
} as const;
export type Tab = keyof typeof TAB_PHRASE_KEYS;

function ExportButton({ name }: { name: string }) {
  const t = usePhrases();
  const { callAction } = useActions();
  const [state, setState] = useState<"closed" | "open" | "busy">("closed");
  async function exportClass(deidentify: boolean) {
    setState("busy");
    downloadEncoded(deidentify ? "deidentified.zip" : `${name}.zip`, await callAction("_export_class", deidentify));
    setState("closed");
  }
  return (
    <>
      <Button variant="quiet" icon={Download} label={t("class.exportMenu")} onClick={() => setState("open")} />
      {state !== "closed" && (
        <Dialog title={t("class.exportMenu")} onClose={() => setState("closed")}>
          <Button label={t("class.export")} disabled={state === "busy"} onClick={() => exportClass(false)} />
          <p class="lf-hint">{t("class.exportHelp")}</p>
          <Button label={t("class.exportResearch")} disabled={state === "busy"} onClick={() => exportClass(true)} />
          <p class="lf-hint">{t("class.exportResearchHelp")}</p>
          <div class="lf-row lf-end">
            {state === "busy" && <progress aria-label={t("chat.working")} />}
            <Button label={t("chat.close")} onClick={() => setState("closed")} />
          </div>
        </Dialog>
      )}
    </>
  );
}

export function ClassBar({
  classView,
  onSelect,
}: {
  classView: ClassView;
  onSelect: (...ids: [string, string]) => void;
}) {
  const t = usePhrases();
  const { runAction } = useActions();
  const { id, paused, maxCost } = classView;
  const costs = { spent: formatCost(classView.spent), most: formatCost(maxCost) };
  return (
    <div class="lf-bar lf-class-bar">
      <select aria-label={t("share.class")} value={id} onChange={(event) => onSelect(event.currentTarget.value, "")}>
        {classView.classes.map((choice) => (
          <option key={choice.id} value={choice.id}>
            {choice.name}
          </option>
        ))}
      </select>
      <select
        aria-label={t("share.assignment")}
        value={classView.assignmentId}
        onChange={(event) => onSelect(id, event.currentTarget.value)}
      >
        {classView.assignments.map(([assignmentId, name]) => (
          <option key={assignmentId} value={assignmentId}>
            {name}
          </option>
        ))}
      </select>
      <span class="lf-title lf-hint">
        {t("class.learners", { count: classView.rows.length })} ·{" "}
        {t(maxCost === null ? "class.spent" : "class.spentOf", costs)}
      </span>
      <Button
        variant={paused ? "primary" : "quiet"}
        icon={paused ? Play : Pause}
        label={t(paused ? "chat.goOn" : "class.pause")}
        onClick={() => runAction("_set_paused", !paused)}
      />
      <ExportButton name={classView.name} />
    </div>
  );
}

interface AssignmentBarProps {
  classView: ClassView;
  canReturnMarks: boolean;
  tab: Tab;
  onTab: (tab: Tab) => void;
  showNotice: (text: string) => void;
}

export function AssignmentBar({ classView: { handIns, isClosed }, canReturnMarks, ...props }: AssignmentBarProps) {
  const t = usePhrases();
  const { runAction, callAction } = useActions();
  const [isBusy, setIsBusy] = useState(false);
  /** `perform` returns the notice to display, or undefined if the action has failed. */
  async function runSlowAction(perform: () => Promise<string | undefined>) {
    setIsBusy(true);
    props.showNotice(t("chat.working"));
    props.showNotice((await perform()) ?? "");
    setIsBusy(false);
  }
  async function publishFiles() {
    const hasChanged = await callAction("_publish_files");
    return hasChanged === undefined ? undefined : t(hasChanged ? "class.published" : "class.nothingToPublish");
  }
  async function returnMarks() {
    const problems = await callAction("_return_marks");
    return problems === undefined ? undefined : `${t("class.marksReturned")} ${problems}`;
  }
  const gradeHandIns = async (field: string) =>
    (await runAction("_grade_hand_ins", field)) ? t("class.gradingBelow") : undefined;
  return (
    <div class="lf-bar lf-class-bar">
      {(Object.keys(TAB_PHRASE_KEYS) as Tab[]).map((tab) => (
        <Button
          key={tab}
          variant="quiet"
          label={t(TAB_PHRASE_KEYS[tab])}
          pressed={tab === props.tab}
          onClick={() => props.onTab(tab)}
        />
      ))}
      <span class="lf-title" />
      {handIns.map(({ field, label, count, ungradedCount }) => (
        <Button
          key={field}
          icon={ClipboardCheck}
          label={t("class.grade", { field: label, count: ungradedCount || count })}
          disabled={isBusy}
          onClick={() => runSlowAction(() => gradeHandIns(field))}
        />
      ))}
      {canReturnMarks && (
        <Button
          variant="primary"
          icon={Send}
          label={t("class.returnMarks")}
          disabled={isBusy}
          onClick={() => runSlowAction(returnMarks)}
        />
      )}
      <Button
        variant="quiet"
        icon={Upload}
        label={t("class.publish")}
        disabled={isBusy}
        onClick={() => runSlowAction(publishFiles)}
      />
      <Button
        variant="quiet"
        iconOnly={handIns.length > 0}
        icon={isClosed ? LockOpen : Lock}
        label={t(isClosed ? "class.reopen" : "class.close")}
        onClick={() => runAction("set_closed", !isClosed)}
      />
    </div>
  );
}
