// The values that a model or a user fills in.
import { type Call, useSession } from "../session";
import type { Data } from "../types";
import { useCodeToggle } from "./expressions/branches";
import { type ControlProps, useSetValue } from "./control";
import { Lines, NumberBox, Select, Switch, TextArea } from "./inputs";
import { AddButton, Cell, NameRow, Row } from "./rows";

const TYPE_SPECIFIC_KEYS = ["values", "fields", "length", "minimum", "maximum", "adds"];

export function Fields(props: ControlProps) {
  const { control, value, path } = props;
  const { edit, t } = useSession();
  const setValue = useSetValue();
  const isNested = path.length > 3;
  return (
    <div class="lf-stack">
      {Object.entries<Data>(value).map(([name, field], index) => {
        const getKeyPath = (key: string) => [...path, index, key];
        const changeType = (type: string) =>
          edit(
            ["set", [getKeyPath("type"), type]],
            ...TYPE_SPECIFIC_KEYS.map((key): Call => ["set", [getKeyPath(key), null]]),
          );
        const renderLimit = (key: "minimum" | "maximum", title: string) => (
          <Cell title={title}>
            <NumberBox label={title} value={field[key]} commit={(number) => setValue(getKeyPath(key), number)} />
          </Cell>
        );
        return (
          <Row key={index} label={t("editor.fieldNamed", { name })} path={[...path, name]} quiet={isNested}>
            <NameRow label={t("editor.fieldName")} path={[...path, name]}>
              <Select label={t("editor.type")} value={field.type} options={control.options} commit={changeType} />
            </NameRow>
            {"label" in field && (
              <TextArea
                code="template"
                label={t("key.question")}
                placeholder={t("editor.questionAsSeen")}
                value={field.label}
                commit={(text) => setValue(getKeyPath("label"), text || null)}
              />
            )}
            <TextArea
              code="template"
              label={t("key.description")}
              placeholder={t("editor.whatBelongs")}
              value={field.description}
              commit={(text) => setValue(getKeyPath("description"), text || null)}
            />
            {(field.type === "enum" || field.values.length > 0) && (
              <Lines
                code="template"
                // Conditions follow a value when it is renamed, so they must not see it half typed.
                commitOnBlur
                label={t("key.values")}
                placeholder={t("editor.valuesByLine")}
                value={field.values}
                commit={(values) => setValue(getKeyPath("values"), values.length ? values : null)}
              />
            )}
            {field.type === "number" && (
              <div class="lf-pairs">
                {renderLimit("minimum", t("key.minimum"))}
                {renderLimit("maximum", t("key.maximum"))}
              </div>
            )}
            {field.type === "quote" && <p class="lf-hint">{t("editor.quoteHelp")}</p>}
            {field.type === "submissions" && <p class="lf-hint">{t("editor.submissionsHelp")}</p>}
            {"required" in field && (
              <Switch
                label={t("editor.required")}
                on={field.required}
                commit={(isChecked) => setValue(getKeyPath("required"), isChecked ? null : false)}
              />
            )}
            {(field.adds || field.type === "submissions") && (
              <Switch
                label={t("editor.adds")}
                on={field.adds}
                commit={(isChecked) => setValue(getKeyPath("adds"), isChecked || null)}
              />
            )}
            {field.type === "list" && (
              <>
                <LengthInput value={field.length} commit={(length) => setValue(getKeyPath("length"), length || null)} />
                <Fields {...props} value={field.fields} path={[...path, name, "fields"]} />
              </>
            )}
          </Row>
        );
      })}
      <AddButton
        label={t(isNested ? "editor.addInnerField" : "editor.addField")}
        call={["add_entry", [path, t("editor.newField"), { type: "string" }]]}
      />
    </div>
  );
}

function LengthInput({ value, commit }: { value: string; commit: (length: string | number | null) => unknown }) {
  const { t } = useSession();
  const { asCode, button, renderTextInput } = useCodeToggle(/^\d*$/.test(value));
  const label = t("key.length");
  return (
    <div class="lf-row lf-tight" data-key="length">
      {asCode ? (
        renderTextInput(label, value, commit)
      ) : (
        <NumberBox label={label} placeholder={t("editor.anyLength")} value={value} commit={commit} />
      )}
      {button}
    </div>
  );
}
