// Test cases and their expected values: saving a step as a case, and the table of saved cases.
import { BookmarkPlus, Check, Plus, Trash2 } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button, Dialog, Notice } from "../../shared/controls";
import { useConnection } from "../../shared/connection";
import type { ActionArguments, ActionName, ActionResult, CallAction } from "../../shared/protocol";
import { useSession } from "../session";
import type { CasesView, ResultFieldView } from "./cases.gen";
import { Labelled } from "../panel/form";
import { type Option, Select, TextBox } from "../panel/inputs";

type Texts = Record<string, string>;

/** Returns the result or error of `action`. The previous result is retained during a reload. */
export function useReloadableResult<Name extends ActionName>(action: Name, ...args: ActionArguments<Name>) {
  const kernel = useConnection();
  const [reloadCount, setReloadCount] = useState(0);
  const [loaded, setLoaded] = useState<{ argumentsKey?: string; value?: ActionResult<Name>; error?: string }>({});
  const argumentsKey = JSON.stringify(args);
  useEffect(() => {
    let isCurrent = true;
    kernel.call(action, ...args).then(
      (value) => isCurrent && setLoaded({ argumentsKey, value }),
      (exception: Error) => isCurrent && setLoaded({ argumentsKey, error: exception.message }),
    );
    return () => void (isCurrent = false);
  }, [argumentsKey, reloadCount]);
  return {
    ...(loaded.argumentsKey === argumentsKey ? loaded : {}),
    reload: () => setReloadCount((count) => count + 1),
  };
}

/** Calls an action from a dialog, which displays the error itself. The result is then undefined. */
function useDialogCall() {
  const kernel = useConnection();
  const [callError, setCallError] = useState("");
  const callAction: CallAction<undefined> = (action, ...args) =>
    kernel.call(action, ...args).then(
      (result) => (setCallError(""), result),
      (exception: Error) => void setCallError(exception.message),
    );
  return { callError, callAction };
}

function useValueFormatter() {
  const { t } = useSession();
  return (field: ResultFieldView, value: string) =>
    field.isBoolean ? t(value === "true" ? "chat.yes" : "chat.no") : value;
}

interface AnswerProps {
  field: ResultFieldView;
  label: string;
  value: string;
  commit: (value: string) => unknown;
}

function ExpectedValue({ field, label, value, commit, saved }: AnswerProps & { saved?: boolean }) {
  const { t } = useSession();
  const formatValue = useValueFormatter();
  const placeholder = t("bench.notScored");
  if (field.options.length) {
    const options = field.options.map((option): Option => [option, formatValue(field, option)]);
    return <Select label={label} value={value} options={[["", placeholder], ...options]} commit={commit} />;
  }
  if (saved) return <TextBox commitOnBlur label={label} value={value} placeholder={placeholder} commit={commit} />;
  return (
    <input
      aria-label={label}
      value={value}
      placeholder={placeholder}
      onInput={(event) => commit(event.currentTarget.value)}
    />
  );
}

function ExpectedValues(props: {
  fields: ResultFieldView[];
  actualValues?: Texts;
  answers: Texts;
  setAnswers: (answers: Texts) => void;
}) {
  const { t } = useSession();
  const formatValue = useValueFormatter();
  return props.fields.map((field) => {
    const label = t("bench.rightAnswer", { name: field.name });
    const actualValue = props.actualValues?.[field.name];
    return (
      <Labelled
        title={label}
        help={actualValue ? t("bench.gave", { value: formatValue(field, actualValue).slice(0, 200) }) : ""}
      >
        <ExpectedValue
          field={field}
          label={label}
          value={props.answers[field.name] ?? ""}
          commit={async (value) => (props.setAnswers({ ...props.answers, [field.name]: value }), null)}
        />
      </Labelled>
    );
  });
}

export function SaveCaseButton({ index }: { index: number }) {
  const { t } = useSession();
  const [isOpen, setIsOpen] = useState(false);
  const [file, setFile] = useState<string>();
  return (
    <>
      <Button icon={BookmarkPlus} label={t("bench.keep")} onClick={() => setIsOpen(true)} />
      {file && <Notice text={t("bench.keptIn", { name: file })} />}
      {isOpen && <SaveCaseDialog index={index} onClose={(name) => (setIsOpen(false), setFile(name))} />}
    </>
  );
}

function SaveCaseDialog({ index, onClose }: { index: number; onClose: (file?: string) => void }) {
  const { t } = useSession();
  const { value: step, error } = useReloadableResult("_get_step_cases", index);
  const { callError, callAction } = useDialogCall();
  const [selectedId, setSelectedId] = useState<string>();
  const [answers, setAnswers] = useState<Texts>({});
  const selectedCase = step?.cases.find(({ id }) => id === selectedId) ?? step?.cases[0];
  const exactFields = step?.fields.filter((field) => field.exact && selectedCase?.values[field.name]) ?? [];
  async function saveCase() {
    const file = await (selectedCase
      ? callAction("_save_case", index, selectedCase.id, answers)
      : callAction("_save_corrected_cases"));
    if (file) onClose(file);
  }
  return (
    <Dialog title={t("bench.keep")} onClose={() => onClose()}>
      {step?.isMarking && <p>{t("bench.keepMarks", { count: step.total })}</p>}
      {step && selectedCase && (
        <>
          {selectedCase.id ? (
            <Select
              label={t("bench.case")}
              value={selectedCase.id}
              options={step.cases.map(({ id, caption }) => [id, caption])}
              commit={async (id) => (setSelectedId(id), setAnswers({}), null)}
            />
          ) : (
            selectedCase.caption && <p class="lf-bench-text">{selectedCase.caption}</p>
          )}
          {step.fields.length > 0 && <p class="lf-hint">{t("bench.keepHelp")}</p>}
          <ExpectedValues
            fields={step.fields}
            actualValues={selectedCase.values}
            answers={answers}
            setAnswers={setAnswers}
          />
          {exactFields.length > 0 && (
            <Button
              icon={Check}
              label={t("bench.wasRight")}
              onClick={() =>
                setAnswers(Object.fromEntries(exactFields.map(({ name }) => [name, selectedCase.values[name]])))
              }
            />
          )}
        </>
      )}
      {(error || callError) && <Notice tone="error" text={error || callError} />}
      <div class="lf-row lf-end">
        <Button label={t("bench.close")} onClick={() => onClose()} />
        <Button
          variant="primary"
          label={t("bench.keepIt")}
          disabled={!step?.total || (exactFields.length > 0 && !Object.values(answers).some((text) => text.trim()))}
          onClick={saveCase}
        />
      </div>
    </Dialog>
  );
}

export function CaseTable({ node, onClose }: { node: string; onClose: () => void }) {
  const { t } = useSession();
  const { value: table, error, reload } = useReloadableResult("_list_saved_cases", node);
  const { callError, callAction } = useDialogCall();
  const [canUndoRemoval, setCanUndoRemoval] = useState(false);
  async function editCases<Name extends ActionName>(action: Name, ...args: ActionArguments<Name>) {
    const result = await callAction(action, ...args);
    setCanUndoRemoval(action === "_remove_case" && result !== undefined);
    reload();
    return result;
  }
  // A shareable case moves to another file. Its row keeps its position while the dialog is open.
  const positions = useRef(new Map<string, number>()).current;
  for (const { id } of table?.cases ?? []) if (!positions.has(id)) positions.set(id, positions.size);
  const cases = table?.cases.toSorted((a, b) => positions.get(a.id)! - positions.get(b.id)!) ?? [];
  const firstRowNumber = table ? table.total - table.cases.length + 1 : 1;
  return (
    <Dialog wide title={t("bench.kept", { count: table?.total ?? 0 })} onClose={onClose}>
      {table && !table.total && <p class="lf-hint">{t("bench.noCases")}</p>}
      {firstRowNumber > 1 && (
        <p class="lf-hint">{t("bench.latestOnly", { shown: table!.cases.length, count: table!.total })}</p>
      )}
      {table && table.total > 0 && (
        <div class="lf-bench-cases">
          <table class="lf-table" aria-label={t("bench.cases")}>
            <thead>
              <tr>
                <th colSpan={2}>{t("bench.case")}</th>
                {table.fields.map(({ name }) => (
                  <th>{t("bench.rightAnswer", { name })}</th>
                ))}
                <th>{t("bench.public")}</th>
                <td />
              </tr>
            </thead>
            <tbody>
              {cases.map(({ id, caption, values, isPublic }, index) => (
                <tr key={id}>
                  <td class="lf-hint">{firstRowNumber + index}</td>
                  <td>{caption}</td>
                  {table.fields.map((field) => (
                    <td>
                      <ExpectedValue
                        saved
                        field={field}
                        label={t("bench.rightAnswerOf", { number: firstRowNumber + index, name: field.name })}
                        value={values[field.name] ?? ""}
                        commit={(text) => editCases("_correct_case", node, id, field.name, text)}
                      />
                    </td>
                  ))}
                  <td>
                    <input
                      type="checkbox"
                      aria-label={t("bench.publicOf", { number: firstRowNumber + index })}
                      checked={isPublic}
                      onChange={(event) => editCases("_set_case_public", id, event.currentTarget.checked)}
                    />
                  </td>
                  <td>
                    <Button
                      iconOnly
                      icon={Trash2}
                      label={t("bench.removeCase", { number: firstRowNumber + index })}
                      onClick={() => editCases("_remove_case", id)}
                    />
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {table && table.total > 0 && <p class="lf-hint">{t("bench.publicHelp")}</p>}
      {canUndoRemoval && (
        <Notice text={t("bench.removed")}>
          <Button label={t("bench.putBack")} onClick={() => editCases("_restore_case")} />
        </Notice>
      )}
      {(error || callError) && <Notice tone="error" text={error || callError} />}
      {table && <NewCase table={table} add={(inputs, answers) => editCases("_add_case", node, inputs, answers)} />}
      <div class="lf-row lf-end">
        <Button label={t("bench.close")} onClick={onClose} />
      </div>
    </Dialog>
  );
}

function NewCase({ table, add }: { table: CasesView; add: (inputs: Texts, answers: Texts) => Promise<unknown> }) {
  const { t } = useSession();
  const [inputs, setInputs] = useState<Texts>({});
  const [answers, setAnswers] = useState<Texts>({});
  const columns = table.inputs.filter(
    (name) => name !== "item" || !table.inputs.some((otherName) => otherName.startsWith("item.")),
  );
  async function submitCase() {
    if ((await add(inputs, answers)) === undefined) return;
    // The next case is likely to be another answer to the same question.
    const reusedInputs = Object.entries(inputs).filter(([name]) => /^(state|documents)\./.test(name));
    setInputs(Object.fromEntries(reusedInputs));
    setAnswers({});
  }
  return (
    <div class="lf-group" role="group" aria-label={t("bench.newCase")}>
      <div class="lf-bench-new">
        {columns.map((name) => {
          const label = name === "message" ? t("bench.message") : name.replace(/^\w+\./, "");
          return (
            <Labelled title={label} help="">
              <textarea
                rows={2}
                aria-label={label}
                value={inputs[name] ?? ""}
                onInput={(event) => setInputs({ ...inputs, [name]: event.currentTarget.value })}
              />
            </Labelled>
          );
        })}
        <ExpectedValues fields={table.fields} answers={answers} setAnswers={setAnswers} />
      </div>
      <div class="lf-row">
        <Button icon={Plus} label={t("bench.addCase")} onClick={submitCase} />
      </div>
    </div>
  );
}
