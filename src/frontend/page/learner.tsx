// The learner's identity controls: name, personal code and sign-out. And the notices above the message box.
import { LogOut, UserRound } from "lucide";
import { useState } from "preact/hooks";
import { useActions } from "../chat/actions";
import { useView } from "../shared/connection";
import { Button, Dialog, Notice } from "../shared/controls";
import { type PhraseKey, usePhrases } from "../shared/phrases";
import { postIdentity, SingleFieldForm } from "./identity";
import { AssignmentsButton, ResultNotice } from "./results";

export function LearnerButtons() {
  const t = usePhrases();
  const { runAction, requestConfirmation } = useActions();
  const { name, code, canRename, isExternal } = useView("_learner");
  const [isOpen, setIsOpen] = useState(false);
  const [errorKey, setErrorKey] = useState<PhraseKey>();
  const signOut = async () => setErrorKey(await postIdentity("leave"));
  if (isExternal) return null;
  return (
    <>
      <AssignmentsButton />
      <Button
        iconOnly
        icon={UserRound}
        label={t("learner.you")}
        onClick={() => (setErrorKey(undefined), setIsOpen(true))}
      />
      <Button
        iconOnly
        icon={LogOut}
        label={t("chat.leave")}
        onClick={() =>
          requestConfirmation({
            title: "chat.leave",
            warning: "learner.leaveWarning",
            buttonLabel: "chat.leave",
            onConfirm: signOut,
          })
        }
      />
      {(isOpen || errorKey) && (
        <Dialog title={t("learner.you")} onClose={() => (setIsOpen(false), setErrorKey(undefined))}>
          {canRename && (
            <SingleFieldForm
              label={t("learner.name")}
              buttonLabel={t("chat.save")}
              value={name}
              submit={async (name) => (await runAction("_set_name", name)) && setIsOpen(false)}
            />
          )}
          <p>{t("learner.codeHelp")}</p>
          <p class="lf-code">{code}</p>
          <p>{t("learner.haveCode")}</p>
          <SingleFieldForm
            label={t("learner.code")}
            buttonLabel={t("chat.goOn")}
            submit={async (code) => setErrorKey(await postIdentity("code", code))}
          />
          {errorKey && <Notice tone="error" text={t(errorKey)} />}
          <Button label={t("chat.close")} onClick={() => (setIsOpen(false), setErrorKey(undefined))} />
        </Dialog>
      )}
    </>
  );
}

export function LearnerNotices() {
  const t = usePhrases();
  const { runAction } = useActions();
  const { name, canRename, isPreview, blockingError, needsStart, results, attempt, maxRuns } = useView("_learner");
  const [hasDeclined, setHasDeclined] = useState(false);
  return (
    <>
      {isPreview && <Notice text={t("learner.preview")} />}
      {blockingError && <Notice text={blockingError} />}
      {results.map((result) => (
        <ResultNotice result={result} />
      ))}
      {needsStart && !blockingError && (
        <Button variant="primary" label={t("learner.start")} onClick={() => runAction("_start_lesson")} />
      )}
      {maxRuns !== null && attempt <= maxRuns && (
        <p class="lf-hint lf-attempt">{t("learner.attempt", { number: attempt, most: maxRuns })}</p>
      )}
      {canRename && !name && !hasDeclined && (
        <div class="lf-row lf-ask-name">
          <SingleFieldForm
            label={t("learner.name")}
            buttonLabel={t("chat.save")}
            submit={(name) => runAction("_set_name", name)}
          />
          <Button variant="quiet" label={t("learner.later")} onClick={() => setHasDeclined(true)} />
        </div>
      )}
    </>
  );
}
