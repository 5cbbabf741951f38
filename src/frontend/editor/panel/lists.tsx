// The controls for a list that a step iterates over or suggests.
import { Plus } from "lucide";
import { Button } from "../../shared/controls";
import { useSession } from "../session";
import { getOwn } from "../types";
import { useCodeToggle } from "./expressions/branches";
import { getReferenceLabel } from "./expressions/comparison";
import { type ControlProps, useReferences, useSetValue } from "./control";
import { Lines, Select } from "./inputs";
import { InitialValue } from "./settings/variables";

/** A list that is defined in the workflow's `variables` is edited inline. */
export function ListChooser({ control, value, path }: ControlProps) {
  const { doc, edit, t } = useSession();
  const setValue = useSetValue();
  const references = useReferences();
  const label = getReferenceLabel(value.trim(), references);
  const lists = references.filter(({ kind }) => kind === "list" || kind === "any");
  const selectedList = lists.find(({ code }) => code === value.trim());
  const { asCode, button, renderTextInput } = useCodeToggle(label !== undefined || !value.trim());
  const commit = (code: string) => setValue(path, code || null);
  const initialValue = getOwn(doc.settings.variables, selectedList?.field ?? "");
  return (
    <>
      <div class="lf-row lf-tight">
        {asCode ? (
          renderTextInput(control.title, value, commit)
        ) : (
          <Select
            label={control.title}
            value={value.trim()}
            placeholder={t("editor.chooseList")}
            unlistedLabel={label}
            options={lists.map(({ code, label }) => [code, label])}
            commit={commit}
          />
        )}
        {button}
      </div>
      {initialValue !== undefined && (
        <div class="lf-group">
          <InitialValue
            label={t("editor.listItems")}
            value={initialValue}
            path={["variables", selectedList!.field!]}
            name={selectedList!.field!}
          />
        </div>
      )}
      {!value.trim() && (
        <Button
          icon={Plus}
          label={t("editor.newList")}
          onClick={() => edit(["add_list", [path, t("editor.listName")]])}
        />
      )}
    </>
  );
}

export function Suggestions(props: ControlProps) {
  const { t } = useSession();
  const setValue = useSetValue();
  if (typeof props.value === "string" && props.value) return <ListChooser {...props} />;
  return (
    <Lines
      code="template"
      commitOnBlur
      label={props.control.title}
      placeholder={t("editor.oneALine")}
      value={props.value || []}
      commit={(lines) => setValue(props.path, lines.length ? lines : null)}
    />
  );
}
