// Share with a class: start the learners' page, show its link, and stop it.
import { Flag, Users } from "lucide";
import { useEffect, useState } from "preact/hooks";
import type { ShareView, SharingOptions } from "../../page/views.gen";
import { useOptionalView } from "../../shared/connection";
import { Button, Dialog, Notice, useId } from "../../shared/controls";
import { usePhrases } from "../../shared/phrases";
import { useActionState } from "../action-state";
import type { Actions } from "../actions";

export function ShareButton() {
  const t = usePhrases();
  const sharing = useOptionalView("_sharing");
  const [isOpen, setIsOpen] = useState(false);
  const label = sharing?.flags
    ? t("share.flags", { count: sharing.flags })
    : t(sharing ? "share.shared" : "share.title");
  return (
    <>
      <Button
        variant={sharing?.flags ? "danger" : "quiet"}
        icon={sharing?.flags ? Flag : Users}
        label={label}
        onClick={() => setIsOpen(true)}
      />
      {isOpen && <ShareDialog shares={sharing?.shares ?? []} onClose={() => setIsOpen(false)} />}
    </>
  );
}

/** The dialog's actions. Only one runs at a time. */
interface Calls {
  isBusy: boolean;
  runAction: Actions["runAction"];
}

function ShareDialog({ shares, onClose }: { shares: ShareView[]; onClose: () => void }) {
  const t = usePhrases();
  const { actions, errorNotice } = useActionState();
  const [isBusy, setIsBusy] = useState(false);
  const [options, setOptions] = useState<SharingOptions>();
  /** Null while another class is being added, and undefined for the latest share. */
  const [selectedId, setSelectedId] = useState<string | null>();
  useEffect(() => void actions.callAction("_get_sharing_options").then(setOptions), [shares.length]);
  const runAction: Actions["runAction"] = (action, ...args) => (
    setIsBusy(true),
    actions.runAction(action, ...args).finally(() => setIsBusy(false))
  );
  const calls = { isBusy, runAction };
  const share =
    selectedId === null ? undefined : (shares.find(({ assignmentId }) => assignmentId === selectedId) ?? shares.at(-1));
  return (
    <Dialog title={t("share.title")} onClose={onClose}>
      {share && shares.length > 1 && (
        <select
          aria-label={t("share.class")}
          value={share.assignmentId}
          onChange={(event) => setSelectedId(event.currentTarget.value)}
        >
          {shares.map((other) => (
            <option value={other.assignmentId}>{`${other.className}: ${other.assignmentName}`}</option>
          ))}
        </select>
      )}
      {share && shares.length === 1 && <h4>{`${share.className}: ${share.assignmentName}`}</h4>}
      {share ? (
        <ShareDetails key={share.assignmentId} share={share} {...calls} />
      ) : (
        <ShareForm options={options} onStarted={() => setSelectedId(undefined)} {...calls} />
      )}
      {errorNotice}
      {share && <Button label={t("share.anotherClass")} onClick={() => setSelectedId(null)} />}
      <div class="lf-row lf-end">
        {share && (
          <Button
            label={t("share.stop")}
            disabled={isBusy}
            onClick={() => runAction("_stop_sharing", share.assignmentId)}
          />
        )}
        <Button label={t("chat.close")} onClick={onClose} />
      </div>
    </Dialog>
  );
}

function TestAlertButton({ isBusy, runAction, target }: Calls & { target: [string, string, string] }) {
  const t = usePhrases();
  const [isSent, setIsSent] = useState(false);
  if (isSent) return <Notice text={t("share.testSent")} />;
  const sendTest = () => runAction("_test_alert", ...target).then(setIsSent);
  return <Button label={t("share.testAlert")} disabled={isBusy} onClick={sendTest} />;
}

function ShareDetails({ share, ...calls }: Calls & { share: ShareView }) {
  const t = usePhrases();
  return (
    <>
      {share.networkPort !== null && (
        <img
          class="lf-qr"
          src={share.qr}
          alt={t("share.qr")}
          onClick={(event) => event.currentTarget.requestFullscreen()}
        />
      )}
      <input
        readOnly
        aria-label={t("share.link")}
        value={share.link}
        onFocus={(event) => event.currentTarget.select()}
      />
      <a href={share.link} target="_blank" rel="noreferrer" class="lf-link">
        {t("share.open")}
      </a>
      {share.networkPort !== null && (
        <details class="lf-fold">
          <summary>{t("share.cannotOpen")}</summary>
          <div class="lf-stack">
            <p class="lf-hint">{t("share.firewall", { port: `${share.networkPort}` })}</p>
            {share.otherLinks.length > 0 && <p class="lf-hint">{t("share.otherAddresses")}</p>}
            {share.otherLinks.map((link) => (
              <input readOnly aria-label={new URL(link).host} value={link} />
            ))}
          </div>
        </details>
      )}
      <p class="lf-hint">{t("share.follow")}</p>
      {share.alertError && <Notice tone="error" text={share.alertError} />}
      {share.hasAlerts && <TestAlertButton target={[share.assignmentId, "", ""]} {...calls} />}
      {share.edited && (
        <Notice text={t("share.edited")}>
          <Button
            label={t("class.publish")}
            disabled={calls.isBusy}
            onClick={() => calls.runAction("_publish_edits", share.assignmentId)}
          />
        </Notice>
      )}
    </>
  );
}

function ShareForm({ options, onStarted, ...calls }: Calls & { options?: SharingOptions; onStarted: () => void }) {
  const t = usePhrases();
  const listId = useId();
  const [className, setClassName] = useState("");
  const [editedAssignment, setAssignment] = useState<string>();
  const [editedMaxCost, setMaxCost] = useState<string>();
  const [alertUrls, setAlertUrls] = useState("");
  // Until they are edited, these show what the class has, so that sharing again does not remove its limit.
  const knownClass = options?.classes.find(({ name }) => name.toLowerCase() === className.trim().toLowerCase());
  const assignment = editedAssignment ?? knownClass?.assignmentName ?? "";
  const maxCost = editedMaxCost ?? `${knownClass?.maxCost ?? ""}`;
  const isDisabled = calls.isBusy || !options;
  const startSharing = async (onNetwork: boolean) =>
    (await calls.runAction("_start_sharing", onNetwork, className, assignment, maxCost, alertUrls)) && onStarted();
  return (
    <>
      <p>{t("share.question")}</p>
      {options?.ageRestriction && <Notice text={options.ageRestriction} />}
      <label>
        {t("share.class")}
        <input
          list={listId}
          maxLength={80}
          placeholder={t("share.classExample")}
          value={className}
          onInput={(event) => setClassName(event.currentTarget.value)}
        />
      </label>
      <datalist id={listId}>
        {options?.classes.map(({ name }) => (
          <option value={name} />
        ))}
      </datalist>
      {knownClass && (
        <label>
          {t("share.assignmentName")}
          <input maxLength={80} value={assignment} onInput={(event) => setAssignment(event.currentTarget.value)} />
        </label>
      )}
      <label>
        {t("share.limit")}
        <input inputMode="decimal" value={maxCost} onInput={(event) => setMaxCost(event.currentTarget.value)} />
      </label>
      <details class="lf-fold">
        <summary>{t("share.alertUrl")}</summary>
        <div class="lf-stack">
          <input
            aria-label={t("share.alertUrl")}
            type="password"
            autocomplete="off"
            value={alertUrls}
            onInput={(event) => setAlertUrls(event.currentTarget.value)}
          />
          <p class="lf-hint">{t("share.alertHelp")}</p>
          {alertUrls.trim() && <TestAlertButton key={alertUrls} target={["", className, alertUrls]} {...calls} />}
        </div>
      </details>
      <Button variant="primary" label={t("share.network")} disabled={isDisabled} onClick={() => startSharing(true)} />
      <Button label={t("share.here")} disabled={isDisabled} onClick={() => startSharing(false)} />
    </>
  );
}
