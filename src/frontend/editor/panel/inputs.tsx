import { useLayoutEffect, useRef } from "preact/hooks";
import type { Translate } from "../../shared/phrases";
import { useOptimisticValue } from "./control";
import { parseNumber } from "./numbers";
import { type TextProps, useDraft } from "./draft";
import { TextArea } from "./text-area";

export { TextArea };

export function TextBox(props: TextProps & { list?: string; numeric?: boolean; selected?: boolean }) {
  const { text, setText, handlers } = useDraft(props);
  const inputRef = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => void (props.selected && (inputRef.current!.focus(), inputRef.current!.select())), []);
  return (
    <input
      ref={inputRef}
      type="text"
      aria-label={props.label}
      placeholder={props.placeholder}
      list={props.list}
      inputMode={props.numeric ? "decimal" : undefined}
      value={text}
      onInput={(event) => setText(event.currentTarget.value)}
      {...handlers}
    />
  );
}

type ValueProps<T> = Omit<TextProps, "value" | "commit"> & { value: T; commit: (value: T) => unknown };

/** Commits null for an empty input. */
export function NumberBox({ value, commit, ...rest }: ValueProps<number | string | null>) {
  const commitText = (text: string) => commit(text.trim() ? parseNumber(text) : null);
  return <TextBox {...rest} numeric commitOnBlur value={String(value ?? "")} commit={commitText} />;
}

/** A list, with an item on each line. */
export function Lines({ value, commit, ...rest }: ValueProps<string[]> & { code?: "template" }) {
  const splitLines = (text: string) => text.split("\n").flatMap((line) => line.trim() || []);
  return <TextArea {...rest} rows={2} compact value={value.join("\n")} commit={(text) => commit(splitLines(text))} />;
}

export type Option = string | [value: string, label: string];

export const getBooleanOptions = (t: Translate): Option[] => [
  ["true", t("arrow.yes")],
  ["false", t("arrow.no")],
];

export function Select(props: {
  label: string;
  value: string;
  options: Option[];
  /** Displayed while the value is empty. */
  placeholder?: string;
  /** Displayed for a value that is not among the options. By default the value itself. */
  unlistedLabel?: string;
  commit: (value: string) => unknown;
}) {
  const [value, setValue] = useOptimisticValue(props.value, props.commit);
  const options = props.options.map((option) => (typeof option === "string" ? [option, option] : option));
  return (
    <select aria-label={props.label} value={value} onChange={(event) => setValue(event.currentTarget.value)}>
      {!options.some(([optionValue]) => optionValue === value) && (
        <option value={value} disabled>
          {value ? (props.unlistedLabel ?? value) : props.placeholder}
        </option>
      )}
      {options.map(([optionValue, label]) => (
        <option key={optionValue} value={optionValue}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Switch(props: { label: string; on: boolean; commit: (on: boolean) => unknown }) {
  const [on, setOn] = useOptimisticValue(props.on, props.commit);
  return (
    <label class="lf-row">
      <input type="checkbox" role="switch" checked={on} onChange={(event) => setOn(event.currentTarget.checked)} />
      {props.label}
    </label>
  );
}
