// The form in which a teacher corrects the outline of a plan.
import { ArrowDown, ArrowUp, Plus, Trash2 } from "lucide";
import { Button } from "../../shared/controls";
import { type PhraseKey, usePhrases } from "../../shared/phrases";
import { Select } from "../panel/inputs";
import { Cell } from "../panel/rows";
import type { ItemView, OutlineView, StageView } from "./plan.gen";
import "./plan-outline.css";

const STAGE_PHRASES: Record<StageView["kind"], PhraseKey> = {
  explain: "draft.explain",
  practise: "draft.practise",
  discuss: "draft.discuss",
  quiz: "draft.quiz",
  hand_in: "draft.handIn",
  report: "draft.report",
};

const renderInput = (label: string, value: string, commit: (text: string) => void) => (
  <input aria-label={label} placeholder={label} value={value} onInput={(event) => commit(event.currentTarget.value)} />
);

const renderTextArea = (label: string, value: string, commit: (text: string) => void, minRows = 1) => (
  <textarea
    aria-label={label}
    placeholder={label}
    rows={Math.min(6, Math.max(minRows, value.split("\n").length, Math.ceil(value.length / 60)))}
    value={value}
    onInput={(event) => commit(event.currentTarget.value)}
  />
);

export function Outline({
  outline,
  onChange,
}: {
  outline: OutlineView;
  onChange: (changes: Partial<OutlineView>) => void;
}) {
  const t = usePhrases();
  const { stages } = outline;
  return (
    <>
      <div class="lf-sides">
        <Cell title={t("editor.workflowName")}>
          {renderInput(t("editor.workflowName"), outline.name, (name) => onChange({ name }))}
        </Cell>
        <Cell title={t("plan.audience")}>
          {renderInput(t("plan.audience"), outline.audience, (audience) => onChange({ audience }))}
        </Cell>
      </div>
      {stages.map((stage, index) => {
        const name = t("place.numbered", { title: t("plan.part"), number: index + 1 });
        const updateStage = (changes: Partial<StageView>) =>
          onChange({ stages: stages.with(index, { ...stage, ...changes }) });
        const otherStages = stages.toSpliced(index, 1);
        const moveStage = (offset: number) => onChange({ stages: otherStages.toSpliced(index + offset, 0, stage) });
        return (
          <div class="lf-group" role="group" aria-label={name}>
            <div class="lf-stage-header">
              <div class="lf-cell">
                {renderInput(t("editor.title"), stage.title, (title) => updateStage({ title }))}
                <Select
                  label={t("editor.type")}
                  value={stage.kind}
                  options={Object.entries(STAGE_PHRASES).map(([kind, phraseKey]) => [kind, t(phraseKey)])}
                  commit={(kind) => updateStage({ kind: kind as StageView["kind"] })}
                />
              </div>
              {renderTextArea(t("plan.about"), stage.about, (about) => updateStage({ about }), 2)}
              <div class="lf-row lf-tight">
                <Button
                  iconOnly
                  icon={ArrowUp}
                  label={t("editor.moveUp")}
                  disabled={!index}
                  onClick={() => moveStage(-1)}
                />
                <Button
                  iconOnly
                  icon={ArrowDown}
                  label={t("editor.moveDown")}
                  disabled={index === otherStages.length}
                  onClick={() => moveStage(1)}
                />
                <Button
                  iconOnly
                  icon={Trash2}
                  label={t("editor.remove", { name })}
                  onClick={() => onChange({ stages: otherStages })}
                />
              </div>
            </div>
            <Items stage={stage} onChange={(items) => updateStage({ items })} />
          </div>
        );
      })}
      <div>
        <Button
          icon={Plus}
          label={t("plan.addPart")}
          onClick={() => onChange({ stages: [...stages, { kind: "explain", title: "", about: "", items: [] }] })}
        />
      </div>
    </>
  );
}

function Items({ stage: { kind, items }, onChange }: { stage: StageView; onChange: (items: ItemView[]) => void }) {
  const t = usePhrases();
  const hasAnswers = kind === "quiz" || kind === "practise" || items.some((item) => item.answer || item.options.length);
  return (
    <>
      {items.length > 0 && (
        <div class="lf-stage-item lf-hint" aria-hidden="true">
          <span>{t("plan.itemList")}</span>
          <span>{hasAnswers && t("plan.itemOptions")}</span>
          <span>{hasAnswers && t("plan.itemAnswer")}</span>
        </div>
      )}
      {items.map((item, index) => {
        const name = t("place.numbered", { title: t("plan.item"), number: index + 1 });
        const updateItem = (changes: Partial<ItemView>) => onChange(items.with(index, { ...item, ...changes }));
        return (
          <div class="lf-stage-item" role="group" aria-label={name}>
            <div class="lf-cell" style={hasAnswers ? undefined : "grid-column: span 3"}>
              {renderTextArea(t("plan.itemText"), item.text, (text) => updateItem({ text }))}
            </div>
            {hasAnswers &&
              renderTextArea(t("plan.itemOptions"), item.options.join("\n"), (text) =>
                updateItem({ options: text.split("\n") }),
              )}
            {hasAnswers && renderTextArea(t("plan.itemAnswer"), item.answer, (answer) => updateItem({ answer }))}
            <Button
              iconOnly
              icon={Trash2}
              label={t("editor.remove", { name })}
              onClick={() => onChange(items.toSpliced(index, 1))}
            />
          </div>
        );
      })}
      <div>
        <Button
          variant="quiet"
          icon={Plus}
          label={t("plan.addItem")}
          onClick={() => onChange([...items, { text: "", options: [], answer: "" }])}
        />
      </div>
    </>
  );
}
