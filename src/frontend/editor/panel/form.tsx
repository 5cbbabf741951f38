// A form for a node or for the workflow, with one control for each key of its schema.
import type { ComponentChildren, ComponentType } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSession } from "../session";
import type { Node, Path } from "../types";
import type { ControlView } from "../views.gen";
import { Branches, Condition, Options, Target } from "./expressions/branches";
import { Computed, Score } from "./expressions/compute";
import { type ControlProps, LocalReferencesContext, useSetValue } from "./control";
import { Fields } from "./fields";
import { NumberBox, Select, Switch, TextArea, TextBox } from "./inputs";
import { ListChooser, Suggestions } from "./lists";
import { ModelPicker } from "./settings/model";
import {
  AnswerOptions,
  Answers,
  AnswerTrial,
  Hints,
  isQuestionKeySecondary,
  isQuestionKeyUsed,
  QuestionSource,
} from "./nodes/question";
import { Exits, Inputs, Outputs, WorkflowChooser } from "./nodes/subworkflow";
import { Notices, useProblems } from "./problems";
import {
  Files,
  LookUps,
  PersistedVariables,
  Records,
  Servers,
  Tools,
  Watches,
  ResourceSwitches,
} from "./settings/resources";
import { Cell } from "./rows";
import { Variables } from "./settings/variables";

function ScalarControl({ control, value, path }: ControlProps) {
  const setValue = useSetValue();
  const { edit, doc, t } = useSession();
  const label = control.title;
  // A value that equals the default is left out of the file.
  const commit = (newValue: unknown) =>
    setValue(path, newValue === "" || newValue === control.default ? null : newValue);
  switch (control.control) {
    case "switch":
      return <Switch label={label} on={value} commit={commit} />;
    case "menu": {
      const unsetOptions: [string, string][] = control.default === null ? [["", t("editor.notSet")]] : [];
      return (
        <Select label={label} value={value ?? ""} options={[...unsetOptions, ...control.options]} commit={commit} />
      );
    }
    case "number":
      return <NumberBox label={label} value={value} commit={commit} />;
    case "template":
      return <TextArea code="template" rows={3} label={label} value={value} commit={commit} />;
    case "chat_template":
      return <TextArea code="template" allowsImages rows={3} label={label} value={value} commit={commit} />;
    case "text":
      return <TextArea rows={2} label={label} value={value} commit={commit} />;
    case "memory_field": {
      const names = doc.references.flatMap(({ field }) => field ?? []);
      return (
        <Select label={label} value={value} placeholder={t("editor.chooseValue")} options={names} commit={commit} />
      );
    }
    case "new_field": {
      const renameField = (name: string) => (value && name ? edit(["rename_field_at", [path, name]]) : commit(name));
      return <TextBox commitOnBlur label={label} value={value ?? ""} commit={(text) => renameField(text.trim())} />;
    }
    default:
      return <TextBox label={label} value={String(value ?? "")} commit={commit} />;
  }
}

/** The controls for a nested mapping, such as the model's settings. */
function NestedControls({ control, value, path, node }: ControlProps) {
  return (
    <div class="lf-group lf-pairs">
      {control.parts.map((part) => (
        <div key={part.key} data-key={part.key} title={part.help}>
          <Cell title={part.title}>
            <ScalarControl control={part} value={value[part.key]} path={[...path, part.key]} node={node} />
          </Cell>
        </div>
      ))}
    </div>
  );
}

/** Controls that display each problem in the row to which it applies. */
const TABLE_CONTROLS: Record<string, ComponentType<ControlProps>> = {
  branches: Branches,
  options: Options,
  fields: Fields,
  compute: Computed,
  record: Records,
  variables: Variables,
  watch: Watches,
  servers: Servers,
  inputs: Inputs,
  outputs: Outputs,
  exits: Exits,
};

const CONTROLS: Record<string, ComponentType<ControlProps>> = {
  ...TABLE_CONTROLS,
  target: Target,
  step: Target,
  list: ListChooser,
  condition: Condition,
  suggestions: Suggestions,
  without: ResourceSwitches,
  model: ModelPicker,
  model_settings: NestedControls,
  tools: Tools,
  look_up: LookUps,
  files: Files,
  persist: PersistedVariables,
  score: Score,
  answers: Answers,
  answer_options: AnswerOptions,
  hints: Hints,
  source: QuestionSource,
  workflow: WorkflowChooser,
};

export function Labelled(props: { title?: string; help: string; name?: string; children: ComponentChildren }) {
  return (
    <div class="lf-control" data-key={props.name}>
      {props.title && <strong>{props.title}</strong>}
      {props.help && props.title && <p class="lf-hint">{props.help}</p>}
      {props.children}
      {props.help && !props.title && <p class="lf-hint">{props.help}</p>}
    </div>
  );
}

const isSet = (value: unknown, defaultValue: unknown): boolean =>
  typeof value === "object" && value !== null
    ? Object.values(value).some((part) => part !== null)
    : (value ?? "") !== (defaultValue ?? "");

export function Form(props: {
  controls: ControlView[];
  node: Node | null;
  intro?: string;
  children?: ComponentChildren;
}) {
  const { node } = props;
  const { doc, panel, t } = useSession();
  const body = useRef<HTMLDivElement>(null);
  const getProblems = useProblems();
  const [data, basePath] = node ? [node.data, ["nodes", node.id]] : [doc.settings, []];
  const isQuestion = node?.data.type === "question";
  const isApplicable = ({ control, key }: ControlView) =>
    (!isQuestion || isQuestionKeyUsed(key, data)) &&
    (isSet(data[key], null) ||
      !((control === "without" && !node!.resources.length) || (control === "suggestions" && !data.wait)));
  const controls = props.controls.filter(isApplicable);
  // A key that has a value is not collapsed. Computed once, so that no control moves during editing.
  const [unsetControls] = useState(() =>
    props.controls.filter((control) => !isSet(data[control.key], control.default)),
  );
  const collapsedKeys = unsetControls
    .filter(({ key, isAdvanced }) => isAdvanced || (isQuestion && isQuestionKeySecondary(key, data)))
    .map(({ key }) => key);
  const expandedControls = controls.filter(({ key }) => !collapsedKeys.includes(key));
  const focus = panel && "focus" in panel ? panel.focus : undefined;
  const hasCollapsedProblem = collapsedKeys.some((key) => getProblems([...basePath, key]).length);

  useLayoutEffect(
    () => void (hasCollapsedProblem && (body.current!.querySelector("details")!.open = true)),
    [hasCollapsedProblem],
  );
  useLayoutEffect(() => {
    // Find the element for the longest prefix of the `focus` path.
    let element: Element | null = null;
    for (const part of focus ?? [])
      element = (element ?? body.current!).querySelector(`[data-key="${CSS.escape(String(part))}"]`) ?? element;
    element?.closest("details")?.setAttribute("open", "");
    element?.querySelector<HTMLElement>("textarea, input, select, button")?.focus();
  }, [focus]);

  const hasControl = (key: unknown) => controls.some((control) => control.key === key);
  // The options of a choice stand in for its answer.
  const getControlKey = ([key]: Path) => (isQuestion && key === "answer" && !hasControl(key) ? "options" : key);
  const listControlProblems = (key: string) => getProblems(basePath).filter(({ path }) => getControlKey(path) === key);

  function renderControl(control: ControlView) {
    const { key } = control;
    const Input = CONTROLS[control.control] ?? ScalarControl;
    const isRowProblem = (path: unknown[]) =>
      control.control in TABLE_CONTROLS && Object.hasOwn(data[key] ?? {}, String(path[1]));
    // The item is out of scope in the list expression, and in keys that are evaluated after the last item.
    const isPerItem = node && control.control !== "list" && key !== "compute" && key !== "record";
    return (
      <Labelled
        key={key}
        name={key}
        title={control.control === "switch" ? undefined : control.title}
        help={control.help}
      >
        <LocalReferencesContext.Provider value={isPerItem ? node.references : []}>
          <Input control={control} value={data[key]} path={[...basePath, key]} node={node} />
        </LocalReferencesContext.Provider>
        <Notices problems={listControlProblems(key).filter(({ path }) => !isRowProblem(path))} />
      </Labelled>
    );
  }

  return (
    <div class="lf-panel-body" ref={body}>
      {props.intro && <p class="lf-hint">{props.intro}</p>}
      <Notices problems={getProblems(basePath).filter(({ path }) => !hasControl(getControlKey(path)))} />
      {expandedControls.filter(({ control }) => !isQuestion || control !== "target").map(renderControl)}
      {isQuestion && <AnswerTrial node={node} />}
      {isQuestion && expandedControls.filter(({ control }) => control === "target").map(renderControl)}
      <details class="lf-more">
        <summary>{t("editor.more")}</summary>
        <div>
          {controls.filter(({ key }) => collapsedKeys.includes(key)).map(renderControl)}
          {props.children}
        </div>
      </details>
    </div>
  );
}
