// The controls of a subworkflow node.
import { FolderInput } from "lucide";
import { Button } from "../../../shared/controls";
import { SessionContext, useActionResult, useSession } from "../../session";
import { getOwn } from "../../types";
import { Target } from "../expressions/branches";
import { type ControlProps, useSetValue } from "../control";
import { Select } from "../inputs";
import { ExpressionInput } from "../expressions/operand";
import { AddButton, Cell, NameRow, RemoveButton, Row } from "../rows";

/** Returns `state.x` for `has(state.x) ? state.x : null`, which passes on a field that may have no value. */
const stripNullGuard = (code: string) =>
  /^(?:has\(state\.\S+\)|".*" in state) \? (state\.\S+|state\[".*"\]) : null$/.exec(code.trim())?.[1] ?? code;

/** Returns null if the node's file cannot be read, and undefined until Python has answered. */
function useCallee({ node }: ControlProps) {
  return useActionResult("_describe_callee", [node!.id], [useSession().doc]);
}

export function WorkflowChooser({ control, value, path, node }: ControlProps) {
  const { doc, openPart, t } = useSession();
  const setValue = useSetValue();
  const fileNames = useActionResult("_list_workflow_files", [], [doc.file]);
  if (fileNames?.length === 0 && !value) return <p class="lf-hint">{t("editor.noWorkflowFiles")}</p>;
  return (
    <div class="lf-row lf-tight">
      <Select
        label={control.title}
        value={value}
        placeholder={t("editor.chooseFile")}
        options={fileNames ?? []}
        commit={(name) => setValue(path, name)}
      />
      {fileNames?.includes(value) && (
        <Button iconOnly icon={FolderInput} label={t("editor.openPart")} onClick={() => openPart(node!.id)} />
      )}
    </div>
  );
}

export function Inputs(props: ControlProps) {
  const { control, value, path } = props;
  const { t } = useSession();
  const setValue = useSetValue();
  const callee = useCallee(props);
  const variables = callee?.variables ?? {};
  const names = [...new Set([...Object.keys(variables), ...Object.keys(value)])];
  if (callee && !names.length) return <p class="lf-hint">{t("editor.noInputs")}</p>;
  return (
    <div class="lf-stack">
      {names.map((name) => (
        <Row key={name} label={t("place.named", { title: control.title, name })} path={[...path, name]}>
          <div class="lf-row lf-tight">
            <strong class="lf-title">{name}</strong>
            {callee && !Object.hasOwn(variables, name) && <RemoveButton name={name} path={[...path, name]} />}
          </div>
          <ExpressionInput
            label={t("editor.takeFrom")}
            kind={getOwn(variables, name)}
            unsetLabel={t("editor.ownStartValue")}
            code={stripNullGuard(getOwn<string>(value, name) ?? "")}
            commit={(code) => setValue([...path, name], code || null)}
          />
        </Row>
      ))}
    </div>
  );
}

export function Outputs(props: ControlProps) {
  const { control, value, path } = props;
  const session = useSession();
  const { doc, t } = session;
  const setValue = useSetValue();
  const references = useCallee(props)?.references ?? [];
  return (
    <div class="lf-stack">
      {Object.entries<string>(value).map(([name, code], index) => (
        <Row key={index} label={t("place.named", { title: control.title, name })} path={[...path, name]}>
          <Cell title={t("editor.calleeValue")}>
            {/* The expression reads the memory of the called workflow. */}
            <SessionContext.Provider value={{ ...session, doc: { ...doc, references } }}>
              <ExpressionInput
                isReferenceOnly
                label={t("editor.calleeValue")}
                code={stripNullGuard(code)}
                commit={(newCode) => setValue([...path, index], newCode)}
              />
            </SessionContext.Provider>
          </Cell>
          <Cell title={t("key.save_as")}>
            <NameRow label={t("editor.fieldName")} path={[...path, name]} />
          </Cell>
        </Row>
      ))}
      <AddButton label={t("editor.addOutput")} call={["add_entry", [path, t("editor.newValue"), ""]]} />
    </div>
  );
}

export function Exits(props: ControlProps) {
  const { value, path } = props;
  const { t } = useSession();
  const endLabels = useCallee(props)?.endLabels ?? {};
  const ends = [...new Set([...Object.keys(endLabels), ...Object.keys(value)])];
  if (ends.length < 2 && !Object.keys(value).length) return <p class="lf-hint">{t("editor.oneEnd")}</p>;
  return (
    <div class="lf-stack">
      {ends.map((end) => {
        const title = getOwn(endLabels, end) ?? end;
        return (
          <Row key={end} label={t("editor.afterEnd", { name: title })} path={[...path, end]}>
            <Cell title={t("editor.afterEnd", { name: title })}>
              <Target control={{ title }} value={getOwn<string>(value, end) ?? null} path={[...path, end]} />
            </Cell>
          </Row>
        );
      })}
    </div>
  );
}
