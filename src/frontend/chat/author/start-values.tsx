// The author's form for starting a chat with other start values.
import { useEffect, useState } from "preact/hooks";
import { Button } from "../../shared/controls";
import { usePhrases } from "../../shared/phrases";
import { useActions } from "../actions";
import { ValueEditor } from "../requests/values";
import type { StartValuesView } from "../views.gen";

export function StartValuesForm({ onStarted }: { onStarted: () => void }) {
  const t = usePhrases();
  const { callAction } = useActions();
  const [form, setForm] = useState<StartValuesView>();
  const [errors, setErrors] = useState<Record<string, string>>({});
  useEffect(() => void callAction("_get_start_values").then(setForm), []);
  if (!form) return null;

  async function startChat(event: Event) {
    event.preventDefault();
    const newErrors = await callAction("_start_with_values", form!.values);
    setErrors(newErrors ?? {});
    if (newErrors && !Object.keys(newErrors).length) onStarted();
  }

  return (
    <form class="lf-start-values" onSubmit={startChat}>
      <p class="lf-hint">{t("chat.startValuesHelp")}</p>
      <ValueEditor
        label={t("chat.startValues")}
        shape={form.shape}
        value={form.values}
        errors={errors}
        onChange={(values) => {
          setForm({ ...form, values: values as StartValuesView["values"] });
          setErrors({});
        }}
      />
      <Button submit variant="primary" label={t("chat.startWithValues")} />
    </form>
  );
}
