import { Plug } from "lucide";
import { useState } from "preact/hooks";
import { ConnectDialog, Consent, type ProbeResult } from "../../../shared/connect";
import { Button, Notice, useId } from "../../../shared/controls";
import { useConnection } from "../../../shared/connection";
import { usePhrases } from "../../../shared/phrases";
import { useActionResult, useSession } from "../../session";
import { type ControlProps, useSetValue } from "../control";
import { Select, TextBox } from "../inputs";

export function ModelPicker({ value, path }: ControlProps) {
  const t = usePhrases();
  const kernel = useConnection();
  const { trace } = useSession();
  const setValue = useSetValue();
  const listId = useId();
  const name: string = value ?? "";
  const prefix = name.split("/")[0];
  const [changeCount, setChangeCount] = useState(0);
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  const [testNotice, setTestNotice] = useState<{ text: string; tone?: "error" } | null>(null);
  const connections = useActionResult("_list_connections", [], [name, changeCount]);
  const models = useActionResult("_list_models", [prefix], [changeCount]);
  const providers = connections?.providers ?? [];
  const ageRestriction = providers.find((other) => other.prefix === prefix)?.ageRestriction;
  const reloadConnections = () => setChangeCount(changeCount + 1);
  const showProbeResult = (probeResult: ProbeResult) => setTestNotice({ text: t("connect.answered", probeResult) });

  function testModel() {
    setTestNotice({ text: t("connect.testing") });
    kernel
      .call("_test_model")
      .then(showProbeResult, (error: Error) => setTestNotice({ text: error.message, tone: "error" }));
  }

  async function selectProvider(selectedPrefix: string) {
    setTestNotice(null);
    const provider = providers.find((other) => other.prefix === selectedPrefix);
    if (!provider) return setValue(path, selectedPrefix || null);
    if (connections!.model.startsWith(`${selectedPrefix}/`)) return setValue(path, connections!.model);
    const defaultModel = provider.hosted ? provider.suggested : (await kernel.call("_list_models", selectedPrefix))[0];
    setValue(path, `${selectedPrefix}/${defaultModel ?? ""}`);
  }

  return (
    <div class="lf-stack">
      <Select
        label={t("connect.provider")}
        value={prefix}
        options={[
          ["", t("connect.yourModel", { model: connections?.overruled || connections?.model || "local" })],
          ["local", t("connect.embedded")],
          ["rehearsal", t("chat.rehearsal")],
          ...providers.map(({ prefix, title, hosted, key }): [string, string] => [
            prefix,
            hosted && !key ? t("connect.notConnected", { title }) : title,
          ]),
        ]}
        commit={selectProvider}
      />
      <div class="lf-row">
        <TextBox
          label={t("chat.model")}
          list={listId}
          placeholder="provider/model"
          value={name}
          commit={(text) => setValue(path, text.trim() || null)}
        />
        <Button label={t("connect.test")} onClick={testModel} />
      </div>
      <datalist id={listId}>
        {models?.map((model) => (
          <option value={`${prefix}/${model}`} />
        ))}
      </datalist>
      <Button icon={Plug} label={t("connect.title")} onClick={() => setIsDialogOpen(true)} />
      {connections?.question && <Consent question={connections.question} onAllowed={reloadConnections} />}
      {ageRestriction && <Notice text={t(ageRestriction)} />}
      {trace?.model && <Notice text={t("connect.chatUses", { model: trace.model })} />}
      {testNotice && <Notice {...testNotice} />}
      {isDialogOpen && (
        <ConnectDialog
          prefix={providers.find((other) => other.prefix === prefix)?.prefix}
          onClose={() => (setIsDialogOpen(false), reloadConnections())}
          onConnected={(probeResult) => (setIsDialogOpen(false), reloadConnections(), showProbeResult(probeResult))}
        />
      )}
    </div>
  );
}
