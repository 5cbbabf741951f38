// A model call in a rehearsal: its request, and a form for its reply.
import { Plus, X } from "lucide";
import { useRef, useState } from "preact/hooks";
import { Button, useFocusWithin } from "../../shared/controls";
import { useView } from "../../shared/connection";
import { useActions } from "../actions";
import { usePhrases } from "../../shared/phrases";
import type { CueView, ToolView } from "../views.gen";

interface Schema {
  type?: string;
  description?: string;
  enum?: string[];
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  minItems?: number;
  minimum?: number;
  maximum?: number;
}

export function Rehearsal() {
  const cue = useView("_cue");
  return cue && <CueForm key={cue.id} cue={cue} />;
}

function CueForm({ cue }: { cue: CueView }) {
  const t = usePhrases();
  const { runAction } = useActions();
  const form = useFocusWithin<HTMLFormElement>(".lf-question :is(textarea, input, select)");
  const [tool, setTool] = useState<ToolView>();
  const [value, setValue] = useState<any>(cue.defaultReply ?? (cue.schema && createBlankValue(cue.schema)));
  const schema = tool?.parameters ?? cue.schema;

  function submitReply(event: SubmitEvent) {
    event.preventDefault();
    runAction("_answer_cue", cue.id, tool ? { tool_calls: [{ name: tool.name, arguments: value }] } : value);
  }
  function selectTool(name: string) {
    const selectedTool = cue.tools.find((other) => other.name === name);
    setTool(selectedTool);
    setValue((selectedTool ?? cue.schema) && createBlankValue(selectedTool?.parameters ?? cue.schema));
  }

  return (
    <form class="lf-form lf-cue" aria-label={t("chat.rehearsal")} onSubmit={submitReply} ref={form}>
      <h4>
        {cue.title} <span class="lf-hint">{t("chat.asked")}</span>
      </h4>
      <p class="lf-asked" tabIndex={0}>
        {`${cue.prompt}\n\n${cue.input}`.trim()}
      </p>
      <details class="lf-hint">
        <summary>{t("chat.request")}</summary>
        <p class="lf-asked" tabIndex={0}>
          {cue.request.map(([role, text]) => `[${role}]\n${text}`).join("\n\n")}
        </p>
      </details>
      {cue.tools.length > 0 && (
        <select aria-label={t("chat.callTool")} onChange={(event) => selectTool(event.currentTarget.value)}>
          <option value="">{t("chat.reply")}</option>
          {cue.tools.map(({ name }) => (
            <option value={name}>{`${t("chat.callTool")} ${name}`}</option>
          ))}
        </select>
      )}
      {schema ? (
        <SchemaInput key={tool?.name} name="" schema={schema} value={value} onChange={setValue} required />
      ) : (
        <div class="lf-question">
          <textarea
            rows={3}
            required
            aria-label={t("chat.reply")}
            placeholder={t("chat.reply")}
            onInput={(event) => setValue(event.currentTarget.value)}
          />
        </div>
      )}
      <Button submit variant="primary" label={t("chat.play")} />
    </form>
  );
}

/** A string starts as "". Other scalars start undefined, so that the author must enter them. */
function createBlankValue(schema: Schema): unknown {
  if (schema.properties)
    return Object.fromEntries((schema.required ?? []).map((key) => [key, createBlankValue(schema.properties![key])]));
  if (schema.type === "array")
    return Array.from({ length: schema.minItems ?? 0 }, () => createBlankValue(schema.items ?? {}));
  return schema.type === "string" && !schema.enum ? "" : undefined;
}

interface SchemaInputProps {
  name: string;
  schema: Schema;
  value: any;
  onChange: (value: unknown) => void;
  required: boolean;
}

function SchemaInput({ name, schema, value, onChange, required }: SchemaInputProps) {
  const t = usePhrases();
  if (schema.properties) {
    return Object.entries(schema.properties).map(([key, part]) => (
      <div key={key} class="lf-question">
        <span>
          <strong>{key}</strong> <span class="lf-hint">{part.description}</span>
        </span>
        <SchemaInput
          name={key}
          schema={part}
          value={value?.[key]}
          onChange={(newValue) => onChange({ ...value, [key]: newValue })}
          required={!!schema.required?.includes(key)}
        />
      </div>
    ));
  }
  if (schema.type === "array") return <ArrayInput {...{ name, schema, onChange, required }} value={value ?? []} />;
  const commonProps = { "aria-label": name, required };
  if (schema.enum || schema.type === "boolean") {
    const choices = schema.enum ?? [true, false];
    return (
      <select {...commonProps} onChange={({ currentTarget }) => onChange(choices[currentTarget.selectedIndex - 1])}>
        <option value="" />
        {choices.map((choice) => (
          <option selected={choice === value}>
            {typeof choice === "boolean" ? t(choice ? "chat.yes" : "chat.no") : choice}
          </option>
        ))}
      </select>
    );
  }
  if (schema.type === "number" || schema.type === "integer") {
    return (
      <input
        {...commonProps}
        type="number"
        step="any"
        min={schema.minimum}
        max={schema.maximum}
        onInput={(event) => onChange(event.currentTarget.valueAsNumber)}
      />
    );
  }
  return <textarea rows={1} aria-label={name} onInput={(event) => onChange(event.currentTarget.value)} />;
}

function ArrayInput({ name, schema, value, onChange }: SchemaInputProps & { value: unknown[] }) {
  const t = usePhrases();
  const itemSchema = schema.items ?? {};
  // The inputs are uncontrolled, so a row needs a key that is stable when an earlier row is removed.
  const keys = useRef<number[]>(value.map(Math.random)).current;
  return (
    <>
      {value.map((part: unknown, index: number) => (
        <div key={keys[index]} class="lf-row lf-listed">
          <div class="lf-stack lf-title">
            <SchemaInput
              name={`${name} ${index + 1}`}
              schema={itemSchema}
              value={part}
              onChange={(newValue) => onChange(value.with(index, newValue))}
              required
            />
          </div>
          <Button
            iconOnly
            icon={X}
            label={`${t("chat.remove")} ${name} ${index + 1}`}
            onClick={() => (keys.splice(index, 1), onChange(value.toSpliced(index, 1)))}
          />
        </div>
      ))}
      <Button
        icon={Plus}
        label={`${t("chat.add")} ${name}`}
        onClick={() => (keys.push(Math.random()), onChange([...value, createBlankValue(itemSchema)]))}
      />
    </>
  );
}
