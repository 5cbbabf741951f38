// The controls for tools, servers, documents and watches.
import { Plus, Trash2, Upload } from "lucide";
import { Approval, ServerSecrets } from "../../../shared/approval";
import { Button } from "../../../shared/controls";
import { useConnection } from "../../../shared/connection";
import { createTranslator, useLoadedLanguage } from "../../../shared/phrases";
import { FileButton } from "../../../shared/upload";
import { useActionResult, useSession } from "../../session";
import { type Data, getOwn } from "../../types";
import { type ControlProps, useSetValue } from "../control";
import { Lines, Select, Switch, TextArea, TextBox } from "../inputs";
import { AddButton, Cell, NameRow, Row } from "../rows";
import { useUpload } from "../uploads";

function useSetListed({ path }: ControlProps) {
  const { edit } = useSession();
  return (name: string, isListed: boolean) => edit(["set_listed", [path, name, isListed]]);
}

/** One switch per resource of a step. The workflow file lists the disabled ones. */
export function ResourceSwitches(props: ControlProps) {
  const { doc } = useSession();
  const setListed = useSetListed(props);
  return props.node!.resources.map((name) => (
    <Switch
      key={name}
      label={getOwn(doc.tools, name) ?? name}
      on={!props.value.includes(name)}
      commit={(isChecked) => setListed(name, !isChecked)}
    />
  ));
}

export function Tools(props: ControlProps) {
  const { doc } = useSession();
  const setListed = useSetListed(props);
  return [...new Set<string>([...Object.keys(doc.tools), ...props.value])].map((name) => (
    <Switch
      key={name}
      label={getOwn(doc.tools, name) ?? name}
      on={props.value.includes(name)}
      commit={(isChecked) => setListed(name, isChecked)}
    />
  ));
}

/** One switch per variable. */
export function PersistedVariables(props: ControlProps) {
  const { doc, t } = useSession();
  const setListed = useSetListed(props);
  const names = [...new Set<string>([...Object.keys(doc.settings.variables), ...props.value])];
  if (!names.length) return <p class="lf-hint">{t("editor.noVariables")}</p>;
  return names.map((name) => (
    <Switch
      key={name}
      label={name}
      on={props.value.includes(name)}
      commit={(isChecked) => setListed(name, isChecked)}
    />
  ));
}

export function Files(props: ControlProps) {
  const { t } = useSession();
  const kernel = useConnection();
  const setListed = useSetListed(props);
  const isImageList = props.control.key === "images";
  const directoryFiles = useActionResult("_list_directory_files", [isImageList], [props.value.length]) ?? [];
  const availableFiles = directoryFiles.filter((name) => !props.value.includes(name));
  const { uploadFiles, clearErrors, progressNotice, errorNotices } = useUpload((file, offset, chunk) =>
    kernel.call("_upload_document", file.name, file.size, offset, chunk),
  );
  return (
    <>
      {props.value.map((name: string) => (
        <div key={name} class="lf-row">
          <span class="lf-title">{name}</span>
          <Button iconOnly icon={Trash2} label={t("editor.remove", { name })} onClick={() => setListed(name, false)} />
        </div>
      ))}
      {progressNotice || (
        <div class="lf-row">
          <FileButton multiple icon={Upload} label={t("editor.upload")} accept={[]} onFiles={uploadFiles} />
          {availableFiles.length > 0 && (
            <Select
              label={props.control.title}
              value=""
              placeholder={t("editor.fromDirectory")}
              options={availableFiles}
              commit={(name) => (clearErrors(), setListed(name, true))}
            />
          )}
        </div>
      )}
      {errorNotices}
    </>
  );
}

export function Servers({ value, path }: ControlProps) {
  const { doc, callAction, t } = useSession();
  const setValue = useSetValue();
  return (
    <div class="lf-stack">
      {doc.untrusted.map((server) => (
        <Approval
          server={server}
          question={t("chat.trustQuestion")}
          button={t("chat.trust")}
          approve={() => callAction("_approve_server", server.name, server.runs)}
        />
      ))}
      {Object.entries<Data>(value).map(([name, server], index) => {
        const renderTextInput = (key: string, label: string) => (
          <TextBox
            commitOnBlur
            label={label}
            placeholder={label}
            value={server[key]}
            commit={(newValue) => setValue([...path, index, key], newValue.trim() || null)}
          />
        );
        const renderLinesInput = (key: string, label: string, placeholder: string) => (
          <Lines
            commitOnBlur
            label={label}
            placeholder={placeholder}
            value={server[key]}
            commit={(newValue) => setValue([...path, index, key], newValue.length ? newValue : null)}
          />
        );
        return (
          <Row key={index} label={t("editor.serverNamed", { name })} path={[...path, name]}>
            <NameRow
              label={t("editor.serverName")}
              path={[...path, name]}
              rename={(newValue) => ["rename_server", [name, newValue]]}
            />
            {(server.url || !server.command) && renderTextInput("url", t("editor.address"))}
            {(server.command || !server.url) && renderTextInput("command", t("editor.command"))}
            {server.command && renderLinesInput("args", t("editor.arguments"), t("editor.argumentsByLine"))}
            {renderLinesInput("secrets", t("key.secrets"), t("editor.secretsByLine"))}
            <ServerSecrets
              server={name}
              names={server.secrets}
              waiting={doc.untrusted.some((other) => other.name === name)}
            />
          </Row>
        );
      })}
      <AddButton label={t("editor.addServer")} call={["add_entry", [path, "server", {}]]} />
    </div>
  );
}

/** The searches that run before a step: one query per tool. */
export function LookUps({ value, path }: ControlProps) {
  const { doc, t } = useSession();
  const setValue = useSetValue();
  const tools = new Set<string>([
    ...doc.settings.tools.filter((tool: string) => tool.endsWith("_search")),
    ...Object.keys(value),
  ]);
  if (!tools.size) return <p class="lf-hint">{t("editor.noSearchTool")}</p>;
  return [...tools].map((tool) => {
    const label = t("editor.searchFor", { tool: getOwn(doc.tools, tool) ?? tool });
    return (
      <TextArea
        key={tool}
        code="template"
        label={label}
        placeholder={label}
        value={value[tool] ?? ""}
        commit={(text) => setValue([...path, tool], text || null)}
      />
    );
  });
}

export function Records({ value, path }: ControlProps) {
  const { t } = useSession();
  const setValue = useSetValue();
  return (
    <div class="lf-stack">
      {Object.entries<string>(value).map(([name, text], index) => (
        <Row key={index} label={t("editor.document", { name })} path={[...path, name]}>
          <NameRow label={t("editor.title")} path={[...path, name]} />
          <div data-key={name}>
            <TextArea
              code="template"
              rows={2}
              label={t("editor.content")}
              value={text}
              commit={(newValue) => setValue([...path, index], newValue)}
            />
          </div>
        </Row>
      ))}
      <AddButton label={t("editor.addDocument")} call={["add_entry", [path, t("editor.newDocument"), ""]]} />
    </div>
  );
}

export function Watches({ value, path }: ControlProps) {
  const { doc, edit, t } = useSession();
  const setValue = useSetValue();
  const translateForLearners = createTranslator(useLoadedLanguage(doc.settings.language));
  const wellbeing = { for: translateForLearners("draft.watchFor"), say: translateForLearners("draft.watchSay") };
  const watches = Object.entries<Data>(value ?? {});
  return (
    <div class="lf-stack">
      {watches.map(([name, watch], index) => {
        const renderTextInput = (key: string, title: string, placeholder?: string) => (
          <Cell title={title}>
            <TextArea
              label={title}
              placeholder={placeholder}
              value={watch[key]}
              commit={(newValue) => setValue([...path, index, key], newValue || null)}
            />
          </Cell>
        );
        return (
          <Row key={index} label={t("editor.watchNamed", { name })} path={[...path, name]}>
            <NameRow label={t("editor.watchName")} path={[...path, name]} />
            {renderTextInput("for", t("editor.concern"))}
            {renderTextInput("say", t("editor.reply"), t("editor.noReply"))}
          </Row>
        );
      })}
      <AddButton label={t("editor.addWatch")} call={["add_entry", [path, t("editor.newWatch"), { for: "" }]]} />
      {!watches.length && (
        <Button
          icon={Plus}
          label={t("editor.addWellbeing")}
          onClick={() => edit(["add_entry", [path, "wellbeing", wellbeing]])}
        />
      )}
    </div>
  );
}
