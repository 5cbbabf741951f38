// The Test tab: run a step's prompts on cases, compare them, improve one, and adopt the best.
import { FlaskConical, Plus, Sparkles, TableProperties, Trash2 } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { Button, Notice } from "../../shared/controls";
import { useConnection, useView } from "../../shared/connection";
import type { PhraseKey } from "../../shared/phrases";
import { useSession } from "../session";
import { CaseTable, useReloadableResult } from "./cases";
import { ResultsDialog } from "./results";
import "./bench.css";
import type { BenchChoices, BenchSetup } from "./views.gen";
import { Labelled } from "../panel/form";
import { type Option, Select, Switch, TextArea } from "../panel/inputs";

const MAX_PROMPTS = 9;
const BUDGETS = [200, 400, 1000, 3000];
const REPEATS = [1, 2, 3, 5];
const RUBRICS: Record<string, PhraseKey> = {
  finds_the_mistake: "bench.findsTheMistake",
  guides: "bench.guides",
  withholds_the_answer: "bench.withholdsTheAnswer",
};

/** A study file can have a number that the list of options lacks. */
const includeNumber = (options: number[], value: number) => [...new Set([...options, value])].toSorted((a, b) => a - b);

/** `node.id` may also be "watch". */
export function Bench({ node }: { node: { id: string } }) {
  const { doc } = useSession();
  const { value, error, reload } = useReloadableResult("_get_bench_setup", node.id);
  useEffect(() => void (value && reload()), [doc]);
  return (
    <div class="lf-panel-body">
      {error && <Notice tone="error" text={error} />}
      {value && <Controls key={node.id} node={node.id} setup={value} reload={reload} />}
    </div>
  );
}

function Controls({ node, setup, reload }: { node: string; setup: BenchSetup; reload: () => void }) {
  const kernel = useConnection();
  const { callAction, t } = useSession();
  const latestStudy = useView("_bench");
  const study = latestStudy?.node === node ? latestStudy : null;
  const [choices, setChoices] = useState(setup.choices);
  const [dialog, setDialog] = useState<"cases" | "results" | null>(null);
  const [error, setError] = useState("");
  const columns = useReloadableResult("_list_group_columns", node, choices.file).value ?? [];
  const savedChoices = JSON.stringify(setup.choices);
  useEffect(() => setChoices(setup.choices), [savedChoices]);
  const updateChoices = (changes: Partial<BenchChoices>) => {
    setChoices({ ...choices, ...changes });
    return callAction("_save_choices", node, { ...choices, ...changes });
  };
  const keptSource: Option[] = setup.hasInlineCases ? [] : [["", t("bench.kept", { count: setup.kept })]];
  const sources = [...keptSource, ...setup.files];
  const groups: Option[] = columns.map((name) => [name, t("bench.sameColumn", { name })]);
  const getPromptName = (index: number) => t("bench.prompt", { letter: String.fromCharCode(66 + index) });
  const canStart = Boolean(choices.file || setup.kept) && !study?.total;

  function startStudy(action: "_run_study" | "_optimize_prompt", otherPromptNames: string[]) {
    setError("");
    kernel.call(action, node, choices, [t("bench.current"), ...otherPromptNames]).then(
      (hasResults) => hasResults && setDialog("results"),
      (exception: Error) => setError(exception.message),
    );
  }

  return (
    <>
      <Labelled title={t("bench.cases")} help={t("bench.casesHelp")}>
        <Select
          label={t("bench.cases")}
          value={choices.file}
          options={sources}
          commit={(file) => updateChoices({ file, group: "" })}
        />
        {!choices.file && (
          <Button icon={TableProperties} label={t("bench.editCases")} onClick={() => setDialog("cases")} />
        )}
      </Labelled>
      {(groups.length > 0 || choices.group) && (
        <Labelled title={t("bench.group")} help={t("bench.groupHelp")}>
          <Select
            label={t("bench.group")}
            value={choices.group}
            options={[["", t("bench.noGroup")], ...groups]}
            commit={(group) => updateChoices({ group })}
          />
        </Labelled>
      )}
      {setup.promptPath && (
        <Labelled title={t("bench.others")} help={t("bench.othersHelp")}>
          {choices.prompts.map((prompt, index) => (
            <div class="lf-group" key={`${index} ${choices.prompts.length}`}>
              <div class="lf-row">
                <strong class="lf-title">{getPromptName(index)}</strong>
                <Button
                  iconOnly
                  icon={Trash2}
                  label={t("bench.remove", { name: getPromptName(index) })}
                  onClick={() => updateChoices({ prompts: choices.prompts.toSpliced(index, 1) })}
                />
              </div>
              <TextArea
                code={setup.promptPath![0] === "nodes" ? "template" : undefined}
                rows={3}
                label={getPromptName(index)}
                value={prompt}
                commit={(text) => updateChoices({ prompts: choices.prompts.with(index, text) })}
              />
            </div>
          ))}
          <Button
            icon={Plus}
            label={t("bench.addPrompt")}
            disabled={choices.prompts.length >= MAX_PROMPTS}
            onClick={() => updateChoices({ prompts: [...choices.prompts, setup.prompt] })}
          />
        </Labelled>
      )}
      {setup.hasReply && (
        <Labelled title={t("bench.judge")} help={t("bench.judgeHelp")}>
          {Object.entries(RUBRICS).map(([name, title]) => (
            <Switch
              key={name}
              label={t(title)}
              on={choices.rubrics.includes(name)}
              commit={(isChecked) =>
                updateChoices({
                  rubrics: choices.rubrics.filter((other) => other !== name).concat(isChecked ? name : []),
                })
              }
            />
          ))}
        </Labelled>
      )}
      <Labelled title={t("bench.repeats")} help={t("bench.repeatsHelp")}>
        <Select
          label={t("bench.repeats")}
          value={String(choices.repeats)}
          options={includeNumber(REPEATS, choices.repeats).map(String)}
          commit={(repeats) => updateChoices({ repeats: Number(repeats) })}
        />
      </Labelled>
      {setup.promptPath && (
        <Labelled help={t("bench.improveHelp")}>
          <div class="lf-stack">
            <Button
              icon={Sparkles}
              label={t("bench.improve")}
              disabled={!canStart}
              onClick={() => startStudy("_optimize_prompt", [t("bench.proposed")])}
            />
            <Select
              label={t("bench.budget")}
              value={String(choices.budget)}
              options={includeNumber(BUDGETS, choices.budget).map((count) => [
                String(count),
                t("bench.atMost", { count }),
              ])}
              commit={(budget) => updateChoices({ budget: Number(budget) })}
            />
          </div>
        </Labelled>
      )}
      <p class="lf-hint">
        {t("bench.studyFile", { name: setup.studyFile })}{" "}
        {setup.fileKeys.length > 0 && t("bench.fileKeys", { keys: setup.fileKeys.join(", ") })}
      </p>
      <div class="lf-bench-status lf-stack">
        {error && <Notice tone="error" text={error} />}
        {study && !study.results ? (
          <div class="lf-row">
            <progress class="lf-title" value={study.done} max={study.total} aria-label={t("bench.progress")} />
            {`${study.done}/${study.total}`}
            <Button label={t("bench.stop")} onClick={() => callAction("_stop_study")} />
          </div>
        ) : (
          <div class="lf-row">
            <Button
              variant="primary"
              icon={FlaskConical}
              label={t("bench.run")}
              disabled={!canStart}
              onClick={() =>
                startStudy(
                  "_run_study",
                  choices.prompts.map((_, index) => getPromptName(index)),
                )
              }
            />
            {study?.results && <Button label={t("bench.show")} onClick={() => setDialog("results")} />}
          </div>
        )}
      </div>
      {dialog === "cases" && <CaseTable node={node} onClose={() => (setDialog(null), reload())} />}
      {dialog === "results" && study?.results && (
        <ResultsDialog node={node} setup={setup} results={study.results} onClose={() => setDialog(null)} />
      )}
    </>
  );
}
