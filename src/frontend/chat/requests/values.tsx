// Components that display and edit a value of any shape.
import { ArrowDown, ArrowUp, Plus, X } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, useId } from "../../shared/controls";
import { type Translate, usePhrases } from "../../shared/phrases";
import type { Shape } from "../views.gen";

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const formatTitle = (name: string) => name.replaceAll("_", " ");

export function ValueDisplay({ value }: { value: unknown }) {
  const t = usePhrases();
  return (
    <div class="lf-shown" tabIndex={0} role="group" aria-label={t("chat.reviewed")}>
      {renderValue(value, t)}
    </div>
  );
}

function renderValue(value: unknown, t: Translate): preact.ComponentChild {
  if (isRecord(value)) return renderValue([value], t);
  if (!Array.isArray(value)) return typeof value === "boolean" ? t(value ? "chat.yes" : "chat.no") : `${value ?? ""}`;
  const columns = [...new Set(value.filter(isRecord).flatMap(Object.keys))];
  if (!columns.length)
    return (
      <ol>
        {value.map((item) => (
          <li>{renderValue(item, t)}</li>
        ))}
      </ol>
    );
  return (
    <table>
      <thead>
        <tr>
          {columns.map((name) => (
            <th>{formatTitle(name)}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {value.map((row) => (
          <tr>
            {columns.map((name) => (
              <td>{renderValue(isRecord(row) ? row[name] : row, t)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function formatRange({ minimum, maximum }: Shape, t: Translate): string {
  if (minimum === null) return maximum === null ? "" : t("chat.atMost", { maximum: `${maximum}` });
  const limits = { minimum: `${minimum}`, maximum: `${maximum}` };
  return t(maximum === null ? "chat.atLeast" : "chat.range", limits);
}

interface ScalarInputProps {
  label: string;
  shape: Shape;
  value: any;
  onChange: (value: unknown) => void;
  error?: string;
  required?: boolean;
  rows?: number;
}

/** The input for one scalar. The value is sent to Python as text, where both "7,5" and "7.5" are parsed. */
export function ScalarInput({ label, shape, value, onChange, error, required, rows = 1 }: ScalarInputProps) {
  const t = usePhrases();
  const id = useId();
  const text = `${value ?? ""}`;
  const choices =
    shape.kind === "boolean"
      ? [
          ["true", t("chat.yes")],
          ["false", t("chat.no")],
        ]
      : shape.values.map((option) => [option, option]);
  const inputProps = {
    "aria-label": label,
    "aria-required": required,
    "aria-invalid": !!error,
    "aria-describedby": error ? id : undefined,
    value: text,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onChange(currentTarget.value),
  };
  return (
    <>
      {choices.length ? (
        <select {...inputProps}>
          {[["", ""], ...choices].map(([value, label]) => (
            <option value={value}>{label}</option>
          ))}
        </select>
      ) : shape.kind === "number" ? (
        // A phone's decimal keypad has no minus sign.
        <input
          {...inputProps}
          inputMode={(shape.minimum ?? -1) < 0 ? "text" : "decimal"}
          placeholder={formatRange(shape, t)}
        />
      ) : (
        <textarea {...inputProps} rows={Math.min(8, Math.max(rows, Math.ceil(text.length / 40)))} />
      )}
      {error && (
        <p class="lf-fault" id={id}>
          {error}
        </p>
      )}
    </>
  );
}

interface ValueEditorProps extends Pick<ScalarInputProps, "label" | "shape" | "value" | "onChange"> {
  errors: Record<string, string>;
  keyPath?: (string | number)[];
}

function createBlankValue(shape: Shape): unknown {
  if (shape.kind === "record")
    return Object.fromEntries(shape.fields.map(([name, field]) => [name, createBlankValue(field)]));
  return shape.kind === "list" ? [] : "";
}

export function ValueEditor({ keyPath = [], ...props }: ValueEditorProps) {
  const { label, shape, value, onChange, errors } = props;
  if (shape.kind === "list")
    return <ListEditor {...props} keyPath={keyPath} value={Array.isArray(value) ? value : []} />;
  if (shape.kind !== "record") return <ScalarInput {...props} error={errors[keyPath.join("/")]} />;
  return (
    <div class="lf-record">
      {shape.fields.map(([name, field]) => (
        <div key={name} class="lf-cell" data-kind={field.values.length ? "choice" : field.kind}>
          <span class="lf-hint">{formatTitle(name)}</span>
          <ValueEditor
            label={`${label}, ${formatTitle(name)}`}
            shape={field}
            value={value?.[name]}
            onChange={(newValue) => onChange({ ...value, [name]: newValue })}
            errors={errors}
            keyPath={[...keyPath, name]}
          />
        </div>
      ))}
    </div>
  );
}

function ListEditor({ label, shape, value, onChange, errors, keyPath }: Required<ValueEditorProps>) {
  const t = usePhrases();
  const items: unknown[] = value;
  const listRef = useRef<HTMLOListElement>(null);
  // After the next render, focus the row that was added or moved.
  const pendingFocus = useRef<[row: number, selector: string] | null>(null);
  useLayoutEffect(() => {
    const [row, selector] = pendingFocus.current ?? [];
    if (selector) listRef.current!.children[row!]?.querySelector<HTMLElement>(selector)?.focus();
    pendingFocus.current = null;
  });
  function swapRows(from: number, to: number) {
    pendingFocus.current = [to, `:scope > .lf-row-tools > :nth-child(${to < from ? 1 : 2})`];
    onChange(items.with(from, items[to]).with(to, items[from]));
  }
  function addRow() {
    pendingFocus.current = [items.length, "textarea, input, select"];
    onChange([...items, createBlankValue(shape.item!)]);
  }
  return (
    <>
      <ol class="lf-list lf-rows" ref={listRef}>
        {items.map((item, index) => {
          const name = `${label} ${index + 1}`;
          return (
            <li>
              <span class="lf-hint lf-row-number">{index + 1}</span>
              <div class="lf-row-value">
                <ValueEditor
                  label={name}
                  shape={shape.item!}
                  value={item}
                  onChange={(newValue) => onChange(items.with(index, newValue))}
                  errors={errors}
                  keyPath={[...keyPath, index]}
                />
              </div>
              <div class="lf-row-tools">
                <Button
                  iconOnly
                  icon={ArrowUp}
                  label={t("chat.moveUp", { name })}
                  disabled={!index}
                  onClick={() => swapRows(index, index - 1)}
                />
                <Button
                  iconOnly
                  icon={ArrowDown}
                  label={t("chat.moveDown", { name })}
                  disabled={index === items.length - 1}
                  onClick={() => swapRows(index, index + 1)}
                />
                <Button
                  iconOnly
                  icon={X}
                  label={`${t("chat.remove")} ${name}`}
                  onClick={() => onChange(items.toSpliced(index, 1))}
                />
              </div>
            </li>
          );
        })}
      </ol>
      <Button
        variant="quiet"
        icon={Plus}
        text={t("chat.addRow")}
        label={`${t("chat.add")} ${label}`}
        onClick={addRow}
      />
    </>
  );
}
