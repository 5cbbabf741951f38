import { useSession } from "../session";
import { getOwn } from "../types";
import type { ReferenceView, TraceView } from "../views.gen";
import { Lines, NumberBox, Select, TextArea, getBooleanOptions } from "./inputs";
import { isLines } from "./settings/variables";

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text; // Python validates it and reports the error.
  }
}

function MemoryValue({ field: { label, kind, values }, value }: { field: ReferenceView; value: any }) {
  const { callAction, t } = useSession();
  const setValue = (newValue: unknown) => callAction("_set_memory", label, newValue);
  const inputProps = { label, commitOnBlur: true, placeholder: value === undefined ? t("editor.noValue") : "" };
  if (kind === "boolean" || values.length) {
    const commit = (text: string) => setValue(kind === "boolean" ? text === "true" : text);
    return (
      <Select
        {...inputProps}
        value={String(value ?? "")}
        options={values.length ? values : getBooleanOptions(t)}
        commit={commit}
      />
    );
  }
  if (kind === "number") return <NumberBox {...inputProps} value={value} commit={setValue} />;
  if (kind === "string") return <TextArea {...inputProps} value={value ?? ""} commit={setValue} />;
  if (isLines(value)) return <Lines {...inputProps} value={value} commit={setValue} />;
  return (
    <TextArea
      {...inputProps}
      value={JSON.stringify(value, null, 1) ?? ""}
      commit={(text) => setValue(parseJson(text))}
    />
  );
}

export function Memory({ trace }: { trace: TraceView }) {
  const { doc, t } = useSession();
  const fields = doc.references.filter(({ field }) => field !== null);
  return (
    <div class="lf-panel-body">
      <p class="lf-hint">{t(fields.length ? "editor.memoryHelp" : "editor.noMemory")}</p>
      {fields.map((field) => (
        <div key={field.label} class="lf-control">
          <strong>{field.label}</strong>
          {trace.tooLarge.includes(field.label) ? (
            <p class="lf-hint">{t("editor.tooLarge")}</p>
          ) : (
            <MemoryValue field={field} value={getOwn(trace.memory, field.label)} />
          )}
        </div>
      ))}
    </div>
  );
}
