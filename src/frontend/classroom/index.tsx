// The teacher's live view of a served class.
import { X } from "lucide";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import "../shared/base.css";
import { ActionsContext } from "../chat/actions";
import { useActionState } from "../chat/action-state";
import "../chat/chat.css";
import "../chat/requests/files.css";
import { cacheImages, ImageLoaderContext } from "../chat/images";
import "../chat/requests/values.css";
import { useLanguage } from "../editor/language";
import { LmsDeliveries, LmsExports } from "../lti/classroom";
import { ConnectionError, useConnection, useHasTimedOut } from "../shared/connection";
import { Button, Notice } from "../shared/controls";
import { defineWidget } from "../shared/kernel/widget";
import { LanguageContext, usePhrases } from "../shared/phrases";
import "./classroom.css";
import { Flags, getFlagKey } from "./flags";
import { ClassMap } from "./map";
import { LearnerPanel } from "./learner-panel";
import { LearnerTable } from "./learner-table";
import { Gradebook, Questions } from "./results";
import { AssignmentBar, ClassBar, type Tab, TAB_PHRASE_KEYS } from "./toolbars";
import type { ClassroomView } from "./views.gen";

const POLL_INTERVAL_MS = 1000;

interface ClassroomState extends Partial<ClassroomView> {
  error?: string;
}

/** Polls every `POLL_INTERVAL_MS` while mounted. Returns the state, and a function that polls immediately. */
function usePolledClassroom(learner: string, run: string, tab: Tab) {
  const connection = useConnection();
  const [state, setState] = useState<ClassroomState>({});
  const [pollTrigger, setPollTrigger] = useState({});
  const cacheKeys = useRef<string[]>([]);
  useEffect(() => {
    let [isActive, timer] = [true, 0];
    async function pollClass() {
      const response = await connection
        .call("_poll_class", learner, run, cacheKeys.current, tab)
        .catch((exception: Error) => ({
          error: exception instanceof ConnectionError ? undefined : exception.message,
          cacheKeys: [],
        }));
      if (!isActive) return;
      cacheKeys.current = response.cacheKeys ?? [];
      setState((previous) => ({
        ...previous,
        error: undefined,
        gradebook: undefined,
        questions: undefined,
        ...response,
      }));
      timer = setTimeout(pollClass, POLL_INTERVAL_MS);
    }
    pollClass();
    return () => ((isActive = false), clearTimeout(timer));
  }, [learner, run, tab, pollTrigger]);
  return [state, () => setPollTrigger({})] as const;
}

function Classroom() {
  const t = usePhrases();
  const hasTimedOut = useHasTimedOut();
  const { actions, errorNotice, confirmationDialog } = useActionState();
  const [[learner, run], setSelection] = useState(["", ""]);
  const [tab, setTab] = useState<Tab>("learners");
  const [state, pollNow] = usePolledClassroom(learner, run, tab);
  const { class: classView, maps, forms, learner: learnerDetail, error } = state;
  const [notice, setNotice] = useState("");
  const connection = useConnection();
  const loadImage = useMemo(
    () =>
      cacheImages((...args) => connection.call("_load_chat_image", learnerDetail!.run, ...args).catch(() => undefined)),
    [learnerDetail?.run],
  );
  const runAction: typeof actions.runAction = (action, ...args) => actions.runAction(action, ...args).finally(pollNow);
  const row = classView?.rows.find((row) => row.learner === learner);
  const openLearner = (learner: string, run = "") => (setSelection([learner, run]), setTab("learners"));
  const notices = (
    <>
      {hasTimedOut && <Notice text={t("chat.silent")} />}
      {error && <Notice tone="error" text={error} />}
      {errorNotice}
    </>
  );
  if (!classView)
    return (
      <div class="lf-welcome">
        {notices}
        {classView === null && t("class.none")}
      </div>
    );

  const { rows } = classView;
  function selectAssignment(classId: string, assignmentId: string) {
    setSelection([classId === classView!.id ? learner : "", ""]);
    setNotice("");
    runAction("_select_assignment", classId, assignmentId);
  }
  // `ResultsTable` passes no run id, which the classroom's export requires.
  const callAction: typeof actions.callAction = (action, ...args) =>
    actions.callAction(
      action,
      ...(action === "_export_table" ? ([...args, learnerDetail!.run] as unknown as typeof args) : args),
    );
  return (
    <ActionsContext.Provider value={{ ...actions, runAction, callAction }}>
      <ClassBar classView={classView} onSelect={selectAssignment} />
      <AssignmentBar
        classView={classView}
        canReturnMarks={Boolean(state.canReturnMarks)}
        tab={tab}
        onTab={setTab}
        showNotice={setNotice}
      />
      <ImageLoaderContext.Provider value={loadImage}>
        <div class="lf-class">
          <div class="lf-class-list" tabIndex={0} role="region" aria-label={t(TAB_PHRASE_KEYS[tab])}>
            {notices}
            <Flags
              rows={rows}
              onOpen={openLearner}
              markSeen={(flags) => runAction("_mark_seen", flags.map(getFlagKey))}
            />
            {classView.classes
              .filter(({ id, flagCount }) => flagCount && id !== classView.id)
              .map(({ id, name, flagCount }) => (
                <Notice key={id} tone="error" text={t("class.otherFlags", { name, count: flagCount })}>
                  <Button label={t("class.openClass", { name })} onClick={() => selectAssignment(id, "")} />
                </Notice>
              ))}
            {classView.paused && <Notice text={t("class.paused")} />}
            {classView.isClosed && <Notice text={t("class.closed")} />}
            {notice && (
              <Notice text={notice}>
                <Button iconOnly icon={X} label={t("chat.close")} onClick={() => setNotice("")} />
              </Notice>
            )}
            {classView.isOverBudget && <Notice tone="error" text={t("class.overBudget")} />}
            <LmsDeliveries key={classView.assignmentId} />
            {tab === "gradebook" && rows.length > 0 && <LmsExports />}
            {!rows.length ? (
              <p class="lf-hint">{t("class.empty")}</p>
            ) : tab === "learners" ? (
              <LearnerTable rows={rows} selectedLearner={learner} onOpen={openLearner} />
            ) : state.gradebook ? (
              <Gradebook assignments={classView.assignments} rows={state.gradebook} />
            ) : state.questions ? (
              <Questions questions={state.questions} />
            ) : (
              <progress aria-label={t("chat.working")} />
            )}
          </div>
          {tab !== "learners" ? null : row && learnerDetail?.learner === learner ? (
            <LearnerPanel
              row={row}
              learnerDetail={learnerDetail}
              onOpen={openLearner}
              onDelete={() => runAction("_delete_learner", learner)}
            />
          ) : (
            maps && forms && <ClassMap key={classView.assignmentId} maps={maps} forms={forms} rows={rows} />
          )}
        </div>
      </ImageLoaderContext.Provider>
      {confirmationDialog}
    </ActionsContext.Provider>
  );
}

function App() {
  return (
    <LanguageContext.Provider value={useLanguage()}>
      <Classroom />
    </LanguageContext.Provider>
  );
}

export default defineWidget(App, "lf-classroom");
