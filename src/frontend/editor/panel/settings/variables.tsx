// The initial memory, as a table. Each variable's type is inferred from its value.
import { Plus, Table as TableIcon, Trash2, X } from "lucide";
import { useState } from "preact/hooks";
import { Button, FullWidth, Notice } from "../../../shared/controls";
import { useSession } from "../../session";
import { type Data, getOwn, type Path } from "../../types";
import { type ControlProps, useSetValue } from "../control";
import { parseNumber } from "../numbers";
import { Lines, Select, Switch, TextArea, TextBox } from "../inputs";
import { AddButton, Cell, NameRow, RemoveButton, Row } from "../rows";

const VALUE_TYPE_PHRASES = {
  string: "option.string",
  number: "option.number",
  boolean: "option.boolean",
  list: "option.list",
  table: "editor.table",
  record: "editor.record",
} as const;
type ValueType = keyof typeof VALUE_TYPE_PHRASES;

export const isLines = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === "string" && !item.includes("\n"));

function getValueType(value: unknown): ValueType {
  if (Array.isArray(value))
    return value.length && value.every((item) => getValueType(item) === "record") ? "table" : "list";
  return typeof value === "object" ? "record" : (typeof value as ValueType);
}

/** Converts `value` to `targetType`, preserving as much content as that type can hold. */
function convertValue(value: any, targetType: ValueType, column: string): unknown {
  const collectTexts = (part: any): string[] =>
    typeof part === "object" ? Object.values(part).flatMap(collectTexts) : [String(part)];
  const lines = value ? collectTexts(value).flatMap((text) => text.split("\n").filter(Boolean)) : [];
  const number = parseNumber(lines.join());
  return {
    string: lines.join("\n"),
    number: typeof number === "number" ? number : 0,
    boolean: false,
    list: lines,
    table: (lines.length ? lines : [""]).map((line) => ({ [column]: line })),
    record: {},
  }[targetType];
}

function createEmptyValue(value: any): unknown {
  if (getValueType(value) !== "record")
    return convertValue("", Array.isArray(value) ? "list" : getValueType(value), "");
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, createEmptyValue(part)]));
}

export function Variables({ value, path }: ControlProps) {
  const { t } = useSession();
  const setValue = useSetValue();
  return (
    <div class="lf-stack">
      {Object.entries(value).map(([name, initialValue], index) => (
        <Row key={index} label={t("editor.valueNamed", { name })} path={[...path, name]}>
          <NameRow label={t("editor.fieldName")} path={[...path, name]}>
            <Select
              label={t("editor.type")}
              value={getValueType(initialValue)}
              options={Object.entries(VALUE_TYPE_PHRASES)
                .filter(([type]) => type !== "record" || getValueType(initialValue) === type)
                .map(([type, phraseKey]) => [type, t(phraseKey)])}
              commit={(type) =>
                setValue([...path, index], convertValue(initialValue, type as ValueType, t("editor.firstColumn")))
              }
            />
          </NameRow>
          <InitialValue label={t("editor.value")} value={initialValue} path={[...path, index]} name={name} />
        </Row>
      ))}
      <AddButton label={t("editor.addVariable")} call={["add_entry", [path, t("editor.newValue"), ""]]} />
    </div>
  );
}

/** `name` is the variable's name, and is set only if `value` is its top-level value. */
export function InitialValue({ label, value, path, name }: { label: string; value: any; path: Path; name?: string }) {
  const { edit, t } = useSession();
  const setValue = useSetValue();
  const commit = (newValue: unknown) => setValue(path, newValue);
  const commitNumber = (text: string) => edit(["set_number", [path, parseNumber(text || "0")]]);
  if (typeof value === "boolean") return <Switch label={label} on={value} commit={commit} />;
  if (typeof value === "string") return <TextArea label={label} value={value} commit={commit} />;
  if (typeof value === "number")
    return <TextBox numeric commitOnBlur label={label} value={String(value)} commit={commitNumber} />;
  if (isLines(value)) return <Lines label={label} placeholder={t("editor.oneALine")} value={value} commit={commit} />;
  if (!Array.isArray(value)) {
    return Object.entries(value).map(([key, part]) => (
      <Cell key={key} title={key}>
        <InitialValue label={key} value={part} path={[...path, key]} />
      </Cell>
    ));
  }
  if (name !== undefined && getValueType(value) === "table") return <Table name={name} rows={value} />;
  return (
    <div class="lf-stack">
      {value.map((item, index) => {
        const row = t("editor.row", { number: index + 1 });
        return (
          <div key={index} class="lf-group lf-row lf-tight lf-entry">
            <div class="lf-cell lf-title">
              <InitialValue label={row} value={item} path={[...path, index]} />
            </div>
            <RemoveButton name={row} path={[...path, index]} />
          </div>
        );
      })}
      <AddButton label={t("editor.addRow")} call={["append", [path, createEmptyValue(value.at(-1))]]} />
    </div>
  );
}

/** The panel is too narrow for a table, so it covers the window. */
function Table({ name, rows }: { name: string; rows: Data[] }) {
  const { edit, rejection, t } = useSession();
  const [isOpen, setIsOpen] = useState(false);
  const path = ["variables", name];
  // A row may lack a column that another has.
  const emptyRow = createEmptyValue(Object.assign({}, ...rows)) as Data;
  const columns = Object.keys(emptyRow);
  const renderHeading = (column: string, index: number) => (
    <th key={index} class={typeof emptyRow[column] === "number" ? "lf-slim" : ""}>
      <div class="lf-row lf-tight">
        <TextBox
          commitOnBlur
          label={t("editor.columnName")}
          value={column}
          commit={(text) => edit(["rename_field_at", [[...path, column], text]])}
        />
        <Button
          iconOnly
          icon={X}
          label={t("editor.remove", { name: column })}
          disabled={columns.length < 2}
          onClick={() => edit(["remove_column", [path, column]])}
        />
      </div>
    </th>
  );
  return (
    <>
      <Button icon={TableIcon} label={t("editor.editTable", { count: rows.length })} onClick={() => setIsOpen(true)} />
      {isOpen && (
        <FullWidth title={name} onClose={() => setIsOpen(false)}>
          <div class="lf-gallery" tabIndex={-1}>
            {rejection && <Notice tone="error" text={rejection.message} />}
            <table class="lf-grid">
              <thead>
                <tr>{columns.map(renderHeading)}</tr>
              </thead>
              <tbody>
                {rows.map((row, index) => {
                  const title = t("editor.row", { number: index + 1 });
                  return (
                    <tr key={index} aria-label={title}>
                      {columns.map((column) => (
                        <td>
                          <InitialValue
                            label={column}
                            value={getOwn(row, column) ?? emptyRow[column]}
                            path={[...path, index, column]}
                          />
                        </td>
                      ))}
                      <td class="lf-last">
                        {rows.length > 1 && (
                          <Button
                            iconOnly
                            icon={Trash2}
                            label={t("editor.remove", { name: title })}
                            onClick={() => edit(["remove_row", [path, index]])}
                          />
                        )}
                      </td>
                    </tr>
                  );
                })}
              </tbody>
            </table>
            <AddButton label={t("editor.addRow")} call={["append", [path, emptyRow]]} />
            <Button
              icon={Plus}
              label={t("editor.addColumn")}
              onClick={() => edit(["add_column", [path, t("editor.newColumn")]])}
            />
          </div>
        </FullWidth>
      )}
    </>
  );
}
