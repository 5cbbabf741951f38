// The options for selecting or connecting a chat's model.
import { Cpu, Drama, type IconNode, KeyRound, Play, Plug } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { ConnectDialog, Consent, type ModelOptions } from "../../shared/connect";
import { useOptionalView } from "../../shared/connection";
import { Button, Icon } from "../../shared/controls";
import { usePhrases } from "../../shared/phrases";
import type { RunAction } from "../../shared/protocol";
import { useActions } from "../actions";

function useModelOptions(...dependencies: unknown[]) {
  const { callAction } = useActions();
  const [options, setOptions] = useState<ModelOptions>();
  useEffect(() => void callAction("_get_model_options").then(setOptions), dependencies);
  return options;
}

export function ModelOffer({ onChosen = () => {} }: { onChosen?: () => void }) {
  const options = useModelOptions();
  return options ? <ModelChoices options={options} onChosen={onChosen} /> : null;
}

export function BlockingErrorNotice({ reason }: { reason: string }) {
  const t = usePhrases();
  const options = useModelOptions(reason);
  if (!options) return null;
  return (
    <div class="lf-stack lf-obstacle">
      {options.question && <Consent question={options.question} />}
      <h4>{options.question ? t("connect.orElse") : t("chat.whatWorks")}</h4>
      <ModelChoices options={options} />
      {!options.question && (
        <details class="lf-hint">
          <summary>{t("chat.why")}</summary>
          {reason}
        </details>
      )}
    </div>
  );
}

const LONG_WAIT_SECONDS = 20;

/** Offers other models once the estimated or the elapsed wait for a reply's first word is long. */
export function LongWaitOffer({ isWaiting }: { isWaiting: boolean }) {
  const t = usePhrases();
  const secondsLeft = useOptionalView("_seconds_left") ?? 0;
  const [isLong, setIsLong] = useState(false);
  useEffect(() => {
    if (secondsLeft >= LONG_WAIT_SECONDS) setIsLong(true);
  }, [secondsLeft]);
  useEffect(() => {
    if (!isWaiting) return;
    const timer = setTimeout(() => setIsLong(true), LONG_WAIT_SECONDS * 1000);
    return () => clearTimeout(timer);
  }, [isWaiting]);
  if (!isLong) return null;
  // It stays mounted while the reply streams, so that an open dialog keeps what has been typed.
  return (
    <details class="lf-long-wait" open>
      <summary class="lf-hint">{t("chat.fasterOptions")}</summary>
      <FasterChoices />
    </details>
  );
}

function FasterChoices() {
  const options = useModelOptions();
  return options ? <ModelChoices options={{ ...options, embedded: [] }} /> : null;
}

function ModelChoices({ options, onChosen = () => {} }: { options: ModelOptions; onChosen?: () => void }) {
  const t = usePhrases();
  const { runAction } = useActions();
  const [openForm, setOpenForm] = useState<"dialog" | "gateway" | null>(null);
  const [isConnecting, setIsConnecting] = useState(false);
  const selectModel: RunAction<Promise<unknown>> = async (action, ...args) =>
    (await runAction(action, ...args)) && onChosen();
  const renderChoice = (title: string, help: string, icon: IconNode, onClick: () => void) => (
    <button class="lf-item" aria-label={title} title={help} onClick={onClick}>
      <Icon icon={icon} />
      <span>
        <strong>{title}</strong>
        <br />
        <span class="lf-hint">{help}</span>
      </span>
    </button>
  );

  async function connectGateway(event: SubmitEvent) {
    event.preventDefault();
    const formData = new FormData(event.currentTarget as HTMLFormElement);
    setIsConnecting(true);
    await selectModel("_use_gateway", (formData.get("address") ?? "") as string, formData.get("key") as string);
    setIsConnecting(false);
  }

  const [embedded] = options.embedded;
  return (
    <div class="lf-offer">
      {options.connect && renderChoice(t("connect.title"), t("connect.help"), Plug, () => setOpenForm("dialog"))}
      {renderChoice(t("chat.rehearse"), t("chat.rehearseHelp"), Drama, () => selectModel("_use_model", "rehearsal"))}
      {options.recording &&
        renderChoice(t("chat.watch"), t("chat.watchHelp"), Play, () => selectModel("_play_recording"))}
      {embedded === "local" &&
        renderChoice(t("chat.local"), t("chat.localHelp"), Cpu, () => selectModel("_use_model", embedded))}
      {embedded === "smaller" &&
        renderChoice(t("chat.smaller"), t("chat.smallerHelp"), Cpu, () => selectModel("_use_model", embedded))}
      {renderChoice(t("chat.gateway"), t("chat.gatewayHelp"), KeyRound, () =>
        options.gateway.key
          ? selectModel("_use_gateway", "", "")
          : setOpenForm(openForm === "gateway" ? null : "gateway"),
      )}
      {openForm === "gateway" && (
        <form class="lf-stack" onSubmit={connectGateway}>
          {!options.gateway.address && (
            <input name="address" required aria-label={t("chat.address")} placeholder={t("chat.address")} />
          )}
          <input
            name="key"
            type="password"
            autocomplete="off"
            required
            aria-label={t("chat.key")}
            placeholder={t("chat.key")}
          />
          <Button submit variant="primary" label={t("chat.connect")} disabled={isConnecting} />
        </form>
      )}
      {openForm === "dialog" && (
        <ConnectDialog onClose={() => setOpenForm(null)} onConnected={() => (setOpenForm(null), onChosen())} />
      )}
    </div>
  );
}
