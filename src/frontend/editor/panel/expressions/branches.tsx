// The controls for a step's transitions.
import { Code, Plus, X } from "lucide";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Button, StatusIcon } from "../../../shared/controls";
import { useActionResult, useSession } from "../../session";
import type { Path } from "../../types";
import {
  type Clauses,
  type Comparison,
  createDefaultComparison,
  parseClauses,
  isComparable,
  listOperators,
  formatClauses,
  OPERATOR_PHRASES,
} from "./comparison";
import { type ControlProps, useOptimisticValue, useReferences, useSetValue } from "../control";
import { type Option, Select, TextArea, TextBox, getBooleanOptions } from "../inputs";
import { AddButton, OrderButtons, Row } from "../rows";

export function Target(props: { control: { title: string; control?: string }; value: string | null; path: Path }) {
  const { doc, edit, t } = useSession();
  const isEdge = props.control.control !== "step";
  const stepOptions = doc.nodes.filter((node) => node.acceptsEdges).map((node): Option => [node.id, node.name]);
  return (
    <Select
      label={props.control.title}
      value={props.value ?? ""}
      options={[["", t(isEdge ? "editor.notConnected" : "editor.notSet")], ...stepOptions]}
      commit={(id) => edit(["move", [{}]], ["set", [props.path, id || null]])}
    />
  );
}

function NextStep({ value, path }: { value: string | null; path: Path }) {
  const title = useSession().t("editor.then");
  return (
    <div class="lf-row" data-key="next">
      <span>{title}</span>
      <Target control={{ title }} value={value} path={[...path, "next"]} />
    </div>
  );
}

export function Options({ value, path, node }: ControlProps) {
  const { t } = useSession();
  const setValue = useSetValue();
  const options: { label: string; next: string | null }[] = value;
  return (
    <div class="lf-stack">
      {options.map((option, index) => {
        const [name, entryPath] = [t("place.option", { number: index + 1 }), [...path, index]];
        return (
          <Row key={index} label={name} path={entryPath}>
            <div class="lf-row lf-tight">
              <TextArea
                code="template"
                // Conditions follow a saved label when it is renamed, so they must not see it half typed.
                commitOnBlur={Boolean(node!.data.save_as)}
                label={t("editor.buttonWords")}
                placeholder={t("editor.buttonWords")}
                value={option.label}
                commit={(text) => setValue([...entryPath, "label"], text)}
              />
              <OrderButtons name={name} path={entryPath} count={options.length} />
            </div>
            <NextStep value={option.next} path={entryPath} />
          </Row>
        );
      })}
      <AddButton label={t("editor.addOption")} call={["append", [path, { label: "" }]]} />
    </div>
  );
}

export function Branches({ value, path, node }: ControlProps) {
  const { doc, trace, t } = useSession();
  const setValue = useSetValue();
  const branches: { if: string; label: string; next: string | null }[] = value;
  const results = useActionResult("_evaluate_branches", [path[1] as string], [doc, JSON.stringify(trace?.memory)]);
  return (
    <div class="lf-stack">
      {branches.map((branch, index) => {
        const [name, entryPath] = [t("place.branch", { number: index + 1 }), [...path, index]];
        const result = results?.[index];
        return (
          <Row key={index} label={name} path={entryPath}>
            <ConditionEditor
              code={branch.if}
              path={[...entryPath, "if"]}
              title={t(index ? "editor.elseIf" : "editor.if")}
            >
              <OrderButtons name={name} path={entryPath} count={branches.length} />
            </ConditionEditor>
            <NextStep value={branch.next} path={entryPath} />
            <div class="lf-row" data-key="label">
              <span>{t("editor.arrow")}</span>
              <TextBox
                label={t("editor.arrowText")}
                placeholder={branch.label ? undefined : node!.outputs[index]?.label}
                value={branch.label}
                commit={(text) => setValue([...entryPath, "label"], text || null)}
              />
            </div>
            {typeof result === "boolean" && (
              <p class="lf-row lf-hint lf-result">
                <StatusIcon status={result ? "done" : "skipped"} />
                {t(result ? "editor.trueNow" : "editor.falseNow")}
              </p>
            )}
          </Row>
        );
      })}
      <AddButton label={t("editor.addBranch")} call={["append", [path, { if: "" }]]} />
    </div>
  );
}

/** Toggles between editing an expression as code and building it from menus. */
export function useCodeToggle(isEditableByMenus: boolean) {
  const { t } = useSession();
  const [isCodeRequested, setIsCodeRequested] = useState(false);
  const asCode = isCodeRequested || !isEditableByMenus;
  const button = (
    <Button
      iconOnly
      icon={Code}
      label={t("editor.asExpression")}
      pressed={asCode}
      disabled={!isEditableByMenus}
      onClick={() => setIsCodeRequested(!isCodeRequested)}
    />
  );
  const renderTextInput = (label: string, value: string, commit: (text: string) => unknown) => (
    <TextArea
      code="expression"
      label={label}
      value={value}
      commit={(text) => (setIsCodeRequested(true), commit(text))}
    />
  );
  return { asCode, button, renderTextInput };
}

export const Condition = ({ value, path }: ControlProps) => (
  <div class="lf-group">
    <ConditionEditor code={value} path={path} title={useSession().t("editor.if")} />
  </div>
);

function ConditionEditor(props: { code: string; path: Path; title: string; children?: ComponentChildren }) {
  const { t } = useSession();
  const setValue = useSetValue();
  const allReferences = useReferences();
  const references = allReferences.filter(isComparable);
  const [code, setCode] = useOptimisticValue(props.code, (text) => setValue(props.path, text));
  const clauses = parseClauses(code, allReferences);
  const { asCode, button, renderTextInput } = useCodeToggle(clauses !== null);
  const { join, parts } = clauses ?? { join: "&&", parts: [] };
  const commit = (changes: Partial<Clauses>) => setCode(formatClauses({ join, parts, ...changes }));
  const joinOptions: Option[] = [
    ["&&", t("editor.and")],
    ["||", t("editor.or")],
  ];
  const menus = (parts.length ? parts : [null]).map((part, index) => (
    <div key={index} class="lf-comparison">
      <div class="lf-row">
        {index > 0 && (
          <Select
            label={t("editor.join")}
            value={join}
            options={joinOptions}
            commit={(operator) => commit({ join: operator as "&&" })}
          />
        )}
        <Select
          label={t("editor.field")}
          value={part?.left.code ?? ""}
          placeholder={t("editor.chooseValue")}
          unlistedLabel={part?.left.label}
          options={references.map(({ code, label }) => [code, label])}
          commit={(selectedCode) =>
            commit({
              parts: parts.toSpliced(
                index,
                1,
                createDefaultComparison(references.find(({ code }) => code === selectedCode)!),
              ),
            })
          }
        />
        {parts.length > 1 && (
          <Button
            iconOnly
            icon={X}
            label={t("editor.removeComparison")}
            onClick={() => commit({ parts: parts.toSpliced(index, 1) })}
          />
        )}
      </div>
      {part && (
        <ComparisonInputs comparison={part} commit={(changed) => commit({ parts: parts.with(index, changed) })} />
      )}
    </div>
  ));
  return (
    <>
      <div class="lf-row lf-tight">
        <strong class="lf-title">{props.title}</strong>
        {!asCode && parts.length > 0 && (
          <Button
            iconOnly
            icon={Plus}
            label={t("editor.addComparison")}
            onClick={() => commit({ parts: [...parts, parts.at(-1)!] })}
          />
        )}
        {button}
        {props.children}
      </div>
      <div class="lf-control" data-key="if">
        {asCode ? renderTextInput(t("editor.expression"), props.code, (text) => setValue(props.path, text)) : menus}
      </div>
    </>
  );
}

function ComparisonInputs({
  comparison,
  commit,
}: {
  comparison: Comparison;
  commit: (changed: Comparison) => unknown;
}) {
  const { t } = useSession();
  const { left, operator, value } = comparison;
  const choices = left.kind === "boolean" ? getBooleanOptions(t) : left.values;
  const isBooleanLiteral = ["true", "false"].includes(comparison.mismatchedLiteral ?? "");
  const inputProps = {
    label: t("editor.value"),
    value: isBooleanLiteral ? t(value === "true" ? "arrow.yes" : "arrow.no") : value,
    commit: (value: string) => commit({ left, operator, value }),
  };
  return (
    <>
      <Select
        label={t("editor.comparison")}
        value={operator}
        unlistedLabel={t(OPERATOR_PHRASES[operator])}
        options={listOperators(left).map(([operator, phraseKey]) => [operator, t(phraseKey)])}
        commit={(operator) => commit({ ...comparison, operator })}
      />
      {choices.length ? (
        // A mismatched literal is none of the options, even if it is spelled like one.
        <Select
          {...inputProps}
          value={comparison.mismatchedLiteral ?? value}
          unlistedLabel={inputProps.value}
          options={choices}
        />
      ) : (
        <TextBox {...inputProps} commitOnBlur placeholder={t("editor.empty")} />
      )}
    </>
  );
}
