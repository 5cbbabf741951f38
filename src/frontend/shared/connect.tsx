// Dialog that connects a hosted provider or a local model server for the current user.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import "./connect.css";
import { Button, Notice, StatusIcon, useId } from "./controls";
import { useConnection } from "./connection";
import { type PhraseKey, usePhrases } from "./phrases";

export interface Provider {
  prefix: string;
  title: string;
  /** The organisation that receives learners' messages. Empty for a local model server. */
  recipient: string;
  suggested: string;
  /** What the provider's terms say about users under 18. */
  ageRestriction: PhraseKey | null;
  needsAddress: boolean;
  usesDeployments: boolean;
  address: string;
  hosted: boolean;
  keysUrl: string;
  keyVariable: string;
  key: "" | "environment" | "keyring" | "file";
  connected: boolean;
}

/** A consent request for a workflow's model, at a provider that the user has not approved. */
export interface ConsentRequest {
  model: string;
  recipient: string;
}

export interface Connections {
  model: string;
  overruled: string;
  providers: Provider[];
  question: ConsentRequest | null;
}

export interface ModelOptions {
  question: ConsentRequest | null;
  connect: boolean;
  embedded: ("local" | "smaller")[];
  recording: boolean;
  /** Whether the environment already sets each value. */
  gateway: { address: boolean; key: boolean };
}

export type ProbeResult = { model: string; text: string; seconds: number };

export function Consent({ question, onAllowed }: { question: ConsentRequest; onAllowed?: () => void }) {
  const t = usePhrases();
  const kernel = useConnection();
  return (
    <Notice text={`${t("connect.question", { ...question })} ${t("connect.goesTo", { ...question })}`}>
      <Button
        variant="primary"
        label={t("connect.allow")}
        onClick={() => kernel.call("_allow_provider", question.model).then(onAllowed)}
      />
    </Notice>
  );
}

interface Props {
  prefix?: string;
  onClose: () => void;
  onConnected: (greeting: ProbeResult) => void;
}

export function ConnectDialog({ prefix: initialPrefix, onClose, onConnected }: Props) {
  const t = usePhrases();
  const kernel = useConnection();
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const [connections, setConnections] = useState<Connections>();
  const [prefix, setPrefix] = useState(initialPrefix);
  const [models, setModels] = useState<Record<string, string[]>>({});
  const [busy, setBusy] = useState(false);
  const [notice, setNotice] = useState<{ text: string; tone?: "error" }>();
  const providers = connections?.providers ?? [];
  const provider =
    providers.find((candidate) => candidate.prefix === (prefix ?? connections?.model.split("/")[0])) ?? providers[0];

  const showError = (error: Error) => setNotice({ text: error.message, tone: "error" });
  const loadConnections = () => kernel.call("_list_connections").then(setConnections, showError);
  const loadModels = ({ prefix }: Provider) =>
    kernel
      .call("_list_models", prefix)
      .then((modelNames) => setModels((previous) => ({ ...previous, [prefix]: modelNames })), showError);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  useEffect(() => void loadConnections(), []);
  useEffect(() => {
    providers.filter((candidate) => !candidate.hosted || candidate === provider).forEach(loadModels);
    dialog.current!.querySelector("select")?.focus();
  }, [provider?.prefix]);

  async function connectModel(event: SubmitEvent) {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const [model, key, address] = ["model", "key", "address"].map((name) => String(form.get(name) ?? "").trim());
    setBusy(true);
    setNotice(undefined);
    await kernel
      .call("_connect_model", `${provider.prefix}/${model || provider.suggested}`, key, address)
      .then(onConnected, showError);
    setBusy(false);
  }

  const disconnectProvider = () =>
    kernel
      .call("_disconnect_provider", provider.prefix)
      .then(
        () => (
          setPrefix(provider.prefix),
          setNotice({ text: t("connect.removed", { title: provider.title }) }),
          loadConnections()
        ),
        showError,
      );

  const renderGroup = (label: string, hosted: boolean) => (
    <optgroup label={label}>
      {providers
        .filter((candidate) => candidate.hosted === hosted)
        .map(({ prefix, title }) => (
          <option value={prefix}>{!hosted && models[prefix]?.length ? t("connect.found", { title }) : title}</option>
        ))}
    </optgroup>
  );
  const modelNames = models[provider?.prefix];
  const selectedModel = connections?.model.startsWith(`${provider.prefix}/`)
    ? connections.model.slice(provider.prefix.length + 1)
    : "";
  return (
    <dialog
      class="lf-dialog lf-connect"
      ref={dialog}
      aria-labelledby={id}
      onClose={onClose}
      onKeyDown={(event) => event.stopPropagation()}
    >
      <h3 id={id}>{t("connect.title")}</h3>
      {!provider && notice && <Notice {...notice} />}
      {provider && (
        <form class="lf-stack" onSubmit={connectModel}>
          <label>
            {t("connect.provider")}
            <select
              value={provider.prefix}
              disabled={busy}
              onChange={(event) => (setPrefix(event.currentTarget.value), setNotice(undefined))}
            >
              {renderGroup(t("connect.online"), true)}
              {renderGroup(t("connect.here"), false)}
            </select>
          </label>
          {/* Remounted per provider, so that an API key pasted for one is never sent to another. */}
          {provider.hosted ? (
            <HostedFields
              key={provider.prefix}
              provider={provider}
              modelNames={modelNames ?? []}
              selectedModel={selectedModel}
            />
          ) : modelNames?.length ? (
            <label key={provider.prefix}>
              {t("chat.model")}
              <select name="model">
                {modelNames.map((name) => (
                  <option selected={name === selectedModel}>{name}</option>
                ))}
              </select>
            </label>
          ) : (
            <Notice text={modelNames ? t("connect.notFound", { title: provider.title }) : t("chat.working")}>
              <Button label={t("connect.lookAgain")} onClick={() => loadModels(provider)} />
            </Notice>
          )}
          <Notice
            text={provider.recipient ? t("connect.goesTo", { recipient: provider.recipient }) : t("connect.stays")}
          />
          {provider.ageRestriction && (
            <Notice
              tone={provider.ageRestriction === "connect.ageGemini" ? "error" : "info"}
              text={t(provider.ageRestriction)}
            />
          )}
          <p class="lf-hint">
            {connections!.overruled
              ? t("connect.overruled", { model: connections!.overruled })
              : t("connect.nowDefault")}
          </p>
          {notice && <Notice {...notice} />}
          {busy && (
            <p class="lf-row" role="status">
              <StatusIcon status="active" /> {t("connect.testing")}
            </p>
          )}
          <div class="lf-row lf-end">
            {(provider.connected || ["keyring", "file"].includes(provider.key)) && (
              <Button
                variant="quiet"
                label={t("connect.remove", { name: provider.title })}
                disabled={busy}
                onClick={disconnectProvider}
              />
            )}
            <Button label={t("chat.close")} onClick={() => dialog.current!.close()} />
            <Button
              submit
              variant="primary"
              label={t("connect.submit")}
              disabled={busy || !(provider.hosted || modelNames?.length)}
            />
          </div>
        </form>
      )}
    </dialog>
  );
}

function HostedFields({
  provider,
  modelNames,
  selectedModel,
}: {
  provider: Provider;
  modelNames: string[];
  selectedModel: string;
}) {
  const t = usePhrases();
  const listId = useId();
  return (
    <>
      {provider.needsAddress && (
        <label>
          {t("chat.address")}
          <input name="address" required defaultValue={provider.address} placeholder="https://….openai.azure.com" />
        </label>
      )}
      {provider.key === "environment" ? (
        <p class="lf-hint">{t("connect.fromEnvironment", { name: provider.keyVariable })}</p>
      ) : (
        <div>
          <label>
            {t("connect.key")}
            <input
              name="key"
              type="password"
              autocomplete="off"
              required={!provider.key}
              placeholder={provider.key ? t("connect.keptKey") : t("connect.paste")}
            />
          </label>
          <p class="lf-hint">
            <a href={provider.keysUrl} target="_blank" rel="noreferrer">
              {t("connect.getKey", { title: provider.title })}
            </a>
            . {t("connect.keyStays")}
          </p>
        </div>
      )}
      <label>
        {provider.usesDeployments ? t("connect.deployment") : t("chat.model")}
        {/* An empty value means the default model, since a datalist shows only options that match the input. */}
        <input
          name="model"
          list={listId}
          autocomplete="off"
          required={!provider.suggested}
          defaultValue={selectedModel}
          placeholder={provider.suggested}
        />
      </label>
      <datalist id={listId}>
        {modelNames.map((name) => (
          <option value={name} />
        ))}
      </datalist>
    </>
  );
}
