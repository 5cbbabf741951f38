// "Set", "add to", "add to the list" and the score, as menus.
import { Pencil, Plus } from "lucide";
import { useState } from "preact/hooks";
import { Button } from "../../../shared/controls";
import { useSession } from "../../session";
import type { Path } from "../../types";
import type { ReferenceView } from "../../views.gen";
import { useCodeToggle } from "./branches";
import { type Change, parseChange, formatChange } from "./comparison";
import { type ControlProps, useOptimisticValue, useReferences, useSetValue } from "../control";
import { Select, TextBox } from "../inputs";
import { ExpressionInput, Operand } from "./operand";
import { AddButton, Cell, NameRow, RemoveButton, Row } from "../rows";

const OPERATION_PHRASES = {
  set: "editor.set",
  add: "editor.addTo",
  subtract: "editor.subtractFrom",
  append: "editor.addToList",
} as const;
const DEFAULT_OPERANDS: Record<string, string> = { string: '""', boolean: "true", list: "[]" };

export function Computed({ control, value, path }: ControlProps) {
  const { t } = useSession();
  const names = Object.keys(value);
  // A value that is computed per item is not a memory field.
  const Entry = control.key === "compute" ? MemoryChange : Formula;
  return (
    <div class="lf-stack">
      {names.map((name, index) => (
        <Row key={index} label={t("place.named", { title: control.title, name })} path={[...path, name]}>
          <Entry path={path} names={names} index={index} code={value[name]} />
        </Row>
      ))}
      <AddButton label={t("editor.addComputed")} call={["add_entry", [path, t("editor.newValue"), "0"]]} />
    </div>
  );
}

interface EntryProps {
  /** The path of the mapping that contains the entry. */
  path: Path;
  names: string[];
  index: number;
  code: string;
}

function Formula({ path, names, index, code }: EntryProps) {
  const { t } = useSession();
  const setValue = useSetValue();
  return (
    <>
      <NameRow label={t("editor.fieldName")} path={[...path, names[index]]} />
      {useCodeToggle(false).renderTextInput(t("editor.expression"), code, (text) => setValue([...path, index], text))}
    </>
  );
}

function MemoryChange({ path, names, index, code }: EntryProps) {
  const { edit, t } = useSession();
  const references = useReferences();
  const [isRenaming, setIsRenaming] = useState(false);
  const [entry, setEntry] = useOptimisticValue({ name: names[index], code }, (next) =>
    edit(["replace_entry", [path, index, next.name, next.code]]),
  );
  const findField = (name: string) => references.find(({ field }) => field === name);
  const target = findField(entry.name);
  const change = target ? parseChange(target.code, entry.code, references) : null;
  const { asCode, button, renderTextInput } = useCodeToggle(change !== null);
  const commit = (reference: ReferenceView, next: Change) =>
    setEntry({ name: reference.field!, code: formatChange(reference.code, next) });
  const availableFields = references.filter(
    ({ field }) => field !== null && (field === entry.name || !names.includes(field)),
  );

  function changeTarget(reference: ReferenceView) {
    const isCompatible =
      change!.operation === "set"
        ? reference.kind === target!.kind
        : reference.kind === (change!.operation === "append" ? "list" : "number");
    commit(reference, isCompatible ? change! : { operation: "set", operand: DEFAULT_OPERANDS[reference.kind] ?? "0" });
  }

  async function renameField(name: string) {
    const result = await edit(["rename_key", [[...path, entry.name], name]]);
    setIsRenaming(result === undefined);
    return result;
  }

  const isNumeric = change?.operation === "add" || change?.operation === "subtract";
  const nameBox = (
    <TextBox commitOnBlur selected={isRenaming} label={t("editor.fieldName")} value={entry.name} commit={renameField} />
  );
  return (
    <>
      <div class="lf-row lf-tight">
        {asCode ? (
          nameBox
        ) : (
          <Select
            label={t("editor.whatToDo")}
            value={change!.operation}
            options={Object.entries(OPERATION_PHRASES).map(([operation, phraseKey]) => [operation, t(phraseKey)])}
            commit={(operation) =>
              commit(target!, {
                operation: operation as Change["operation"],
                operand: { set: DEFAULT_OPERANDS[target!.kind] ?? "0", append: '""' }[operation] ?? "1",
              })
            }
          />
        )}
        {button}
        <RemoveButton name={entry.name} path={[...path, index]} />
      </div>
      {asCode ? (
        renderTextInput(t("editor.expression"), code, (text) => edit(["set", [[...path, index], text]]))
      ) : (
        <>
          <div class="lf-row lf-tight">
            {isRenaming ? (
              nameBox
            ) : (
              <Select
                label={t("editor.field")}
                value={entry.name}
                options={availableFields.map(({ field }) => field!)}
                commit={(name) => changeTarget(findField(name)!)}
              />
            )}
            <Button
              iconOnly
              icon={Pencil}
              label={t("editor.rename")}
              pressed={isRenaming}
              onClick={() => setIsRenaming(!isRenaming)}
            />
          </div>
          <div class="lf-row">
            <span>{t(change!.operation === "set" ? "editor.to" : isNumeric ? "editor.amount" : "editor.item")}</span>
            <Operand
              label={t("editor.takeFrom")}
              code={change!.operand}
              kind={isNumeric ? "number" : "any"}
              commit={(operand) => commit(target!, { ...change!, operand })}
            />
          </div>
        </>
      )}
    </>
  );
}

export function Score({ control, value, path }: ControlProps) {
  const { t } = useSession();
  const setValue = useSetValue();
  if (!value)
    return (
      <Button icon={Plus} label={t("editor.addScore")} onClick={() => setValue(path, { points: 1, max_points: 1 })} />
    );
  return (
    <div class="lf-group lf-row lf-tight lf-entry">
      <div class="lf-cell lf-title">
        {(["points", "max_points"] as const).map((key) => (
          <div key={key} role="group" aria-label={t(`key.${key}`)} data-key={key}>
            <Cell title={t(`key.${key}`)}>
              <ExpressionInput
                label={t("editor.takeFrom")}
                kind="number"
                code={value[key]}
                commit={(code) => setValue([...path, key], code || null)}
              />
            </Cell>
          </div>
        ))}
      </div>
      <RemoveButton name={control.title} path={path} />
    </div>
  );
}
