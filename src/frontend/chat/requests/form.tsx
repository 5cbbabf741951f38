import { Library } from "lucide";
import { useRef } from "preact/hooks";
import { useView } from "../../shared/connection";
import { Button, useId } from "../../shared/controls";
import { usePhrases } from "../../shared/phrases";
import { useActions } from "../actions";
import { useDraft } from "../drafts";
import { RosterField } from "../roster/roster";
import { FileList, isUnfinished, UploadButton, useUploader } from "./uploads";
import { ScalarInput, formatRange } from "./values";
import type { FieldView, RequestView } from "../views.gen";

export function Form({
  request: { question, fields },
  previousMessageId,
}: {
  request: RequestView;
  previousMessageId: string | null;
}) {
  const t = usePhrases();
  const { runAction } = useActions();
  const values = useRef<Record<string, unknown>>({}).current;
  return (
    <form
      class="lf-form"
      onSubmit={(event) => (event.preventDefault(), runAction("_submit_form", { ...values }, previousMessageId))}
    >
      {fields.map((field) => (
        <FieldGroup key={field.name} field={field}>
          {field.shape ? <ValueField field={field} question={question} values={values} /> : <FileField field={field} />}
        </FieldGroup>
      ))}
      <Button
        submit
        variant="primary"
        label={t("chat.submit")}
        disabled={fields.some(({ files }) => files.some(isUnfinished))}
      />
    </form>
  );
}

function FieldGroup({ field, children }: { field: FieldView; children: preact.ComponentChildren }) {
  const t = usePhrases();
  const id = useId();
  const hints = [field.shape && formatRange(field.shape, t), !field.required && t("chat.optional")].filter(Boolean);
  return (
    <div class="lf-question" role="group" aria-labelledby={id}>
      <strong id={id}>
        {field.label} {hints.length > 0 && <span class="lf-hint">({hints.join(", ")})</span>}
      </strong>
      {field.description && <p class="lf-hint">{field.description}</p>}
      {children}
    </div>
  );
}

/** Writes the displayed value to `values`, so that Submit includes an edit that has not been saved yet. */
function ValueField({
  field,
  question,
  values,
}: {
  field: FieldView;
  question: string;
  values: Record<string, unknown>;
}) {
  const { callAction } = useActions();
  const saveValue = (value: unknown) => callAction("_set_field_value", field.name, value, question);
  const [value, setValue] = useDraft(`${question} ${field.name}`, field.value, saveValue);
  values[field.name] = value;
  return (
    <ScalarInput
      label={field.label}
      required={field.required}
      error={field.error}
      shape={field.shape!}
      value={value}
      onChange={setValue}
      rows={2}
    />
  );
}

function FileField({ field }: { field: FieldView }) {
  const t = usePhrases();
  const { openLibrary } = useActions();
  const { library, accept } = useView("_input");
  const [group, multiple] = [field.name, field.inputType !== "file"];
  const uploadFiles = useUploader(group);
  const revision = field.files
    .filter(({ status }) => status === "ready")
    .map(({ key }) => key)
    .join();
  return (
    <>
      <FileList files={field.files} />
      <div class="lf-row">
        <UploadButton
          group={group}
          accept={field.inputType === "submissions" ? [] : accept}
          multiple={multiple}
          label={t("chat.upload")}
        />
        {library && (
          <Button icon={Library} label={t("chat.library")} onClick={() => openLibrary({ group, multiple })} />
        )}
      </div>
      {field.inputType === "submissions" && <RosterField field={group} revision={revision} uploadFiles={uploadFiles} />}
    </>
  );
}
