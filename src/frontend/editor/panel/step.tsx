// One executed step: its output, its change to memory and its request.
import { FlaskConical } from "lucide";
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { Button, Dialog, Notice } from "../../shared/controls";
import type { Translate } from "../../shared/phrases";
import { useActionResult, useSession } from "../session";
import { type Node, STEP_STATUS_PHRASES } from "../types";
import type { StepView, ExecutionView } from "../views.gen";
import { SaveCaseButton } from "../bench/cases";
import { LocalReferencesContext, useSetValue } from "./control";
import { Select, TextArea } from "./inputs";

function formatUsage(work: ExecutionView & { wastedTokens?: number }, t: Translate): string {
  const { status, seconds, tokens, wastedTokens, cost, model } = work;
  const price = cost === null ? t("editor.costUnknown") : `$${Number(cost.toPrecision(2))}`;
  const usage = model
    ? [tokens === null ? t("editor.tokensUnknown") : t("editor.tokens", { count: tokens }), price]
    : [];
  if (wastedTokens) usage.push(t("editor.wasted", { count: wastedTokens }));
  return [t(STEP_STATUS_PHRASES[status]), t("editor.seconds", { count: Number(seconds.toFixed(2)) }), ...usage].join(
    " · ",
  );
}

const Section = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <div class="lf-control" role="group" aria-label={title}>
    <strong>{title}</strong>
    {children}
  </div>
);

function Output({ title, work }: { title: string; work: ExecutionView }) {
  const { t } = useSession();
  return (
    <Section title={title}>
      {work.error && <Notice tone={work.status === "stopped" ? "info" : "error"} text={work.error} />}
      {work.output !== null && <p class="lf-verbatim">{work.output}</p>}
      {work.droppedQuotes.length > 0 && (
        <Notice text={t("editor.droppedQuotes", { names: work.droppedQuotes.join(", ") })} />
      )}
      <p class="lf-hint">{formatUsage(work, t)}</p>
    </Section>
  );
}

function RequestDetails({ work }: { work: ExecutionView }) {
  const { t } = useSession();
  const version = work.modelVersion ? [[t("editor.modelVersion"), work.modelVersion]] : [];
  return (
    <>
      {work.model && (
        <Section title={t("key.model")}>
          <dl class="lf-facts">
            {[[t("key.name"), work.model], ...version, ...work.settings].map(([title, value]) => (
              <>
                <dt>{title}</dt>
                <dd>{value}</dd>
              </>
            ))}
          </dl>
          {work.ignored.length > 0 && <Notice text={t("editor.ignored", { names: work.ignored.join(", ") })} />}
          {work.omittedImageFiles.length > 0 && (
            <Notice text={t("editor.unseen", { names: work.omittedImageFiles.join(", ") })} />
          )}
        </Section>
      )}
      {work.calls.length > 0 && (
        <Section title={t("editor.toolCalls")}>
          {work.calls.map((call) => (
            <p class="lf-verbatim">{call}</p>
          ))}
        </Section>
      )}
      <Section title={t("editor.request")}>
        {work.request?.map(([role, text]) => (
          <p class="lf-verbatim">
            <span class="lf-hint">{role}</span>
            <br />
            {text}
          </p>
        )) ?? <p class="lf-hint">{t("editor.noRequest")}</p>}
      </Section>
    </>
  );
}

function Items({ step }: { step: StepView }) {
  const { t } = useSession();
  const [itemIndex, setItemIndex] = useState(0);
  const item = useActionResult("_inspect_item", [step.index, itemIndex], []);
  return (
    <>
      <Select
        label={t("editor.item")}
        value={String(itemIndex)}
        options={step.items.map((label, index) => [String(index), label])}
        commit={(selectedIndex) => setItemIndex(Number(selectedIndex))}
      />
      {item && <Output title={t("editor.itemOutput")} work={item} />}
      {item && <RequestDetails work={item} />}
    </>
  );
}

export function StepDetails({ index }: { index: number }) {
  const { doc, trace, t } = useSession();
  const [isTrialOpen, setIsTrialOpen] = useState(false);
  const step = useActionResult("_inspect_step", [index], [trace?.run, String(trace?.steps.at(-1)), t("language.name")]);
  if (!step) return <p class="lf-panel-body lf-hint">{step === null && t("editor.stepGone")}</p>;
  const node = doc.nodes.find(({ id }) => id === step.node);
  const isPerItem = step.items.length > 0;
  return (
    <div class="lf-panel-body" tabIndex={0} role="group" aria-label={t("editor.stepDetails")}>
      <Output title={t("editor.output")} work={isPerItem ? { ...step, output: null } : step} />
      {step.traceback && (
        <details class="lf-more">
          <summary>{t("editor.traceback")}</summary>
          <p class="lf-verbatim">{step.traceback}</p>
        </details>
      )}
      {(step.request || isPerItem) && node?.promptKey && (
        <Button icon={FlaskConical} label={t("editor.tryPrompt")} onClick={() => setIsTrialOpen(true)} />
      )}
      {node?.testable && <SaveCaseButton key={index} index={index} />}
      <Section title={t("editor.memoryChange")}>
        {step.changes.map(({ name, before, after }) => (
          <p class="lf-verbatim">
            <strong>{name}: </strong>
            {before !== null && !isPerItem && (
              <>
                <del>{before}</del> →{" "}
              </>
            )}
            {isPerItem ? t("editor.resultsBelow") : after || t("editor.empty")}
          </p>
        ))}
        {!step.changes.length && <p class="lf-hint">{t("editor.noChange")}</p>}
      </Section>
      {isPerItem ? <Items key={index} step={step} /> : <RequestDetails work={step} />}
      {isTrialOpen && node?.promptKey && <TryPrompt step={step} node={node} onClose={() => setIsTrialOpen(false)} />}
    </div>
  );
}

function TryPrompt({ step, node, onClose }: { step: StepView; node: Node; onClose: () => void }) {
  const { callAction, t } = useSession();
  const setValue = useSetValue();
  const [displayedPrompt, setDisplayedPrompt] = useState<string>(node.data[node.promptKey!]);
  // A ref, because the click handler runs after the input's commit but before the next render.
  const prompt = useRef(displayedPrompt);
  const [trial, setTrial] = useState<StepView | "running">();
  async function runTrial() {
    setTrial("running");
    setTrial(await callAction("_try_prompt", step.index, prompt.current));
  }
  return (
    <Dialog wide title={t("editor.tryPrompt")} onClose={onClose}>
      <p class="lf-hint">{t("editor.tryHelp")}</p>
      <LocalReferencesContext.Provider value={node.references}>
        <TextArea
          code="template"
          rows={3}
          label={t("editor.promptToTry")}
          value={displayedPrompt}
          commit={(text) => (setDisplayedPrompt(text), (prompt.current = text))}
        />
      </LocalReferencesContext.Provider>
      <div class="lf-row">
        <Button variant="primary" label={t("editor.run")} disabled={trial === "running"} onClick={runTrial} />
        <span class="lf-title" />
        <Button
          label={t("editor.usePrompt")}
          onClick={() => (setValue(["nodes", node.id, node.promptKey!], prompt.current), onClose())}
        />
        <Button label={t("editor.close")} onClick={onClose} />
      </div>
      <div class="lf-sides">
        <Output title={t("editor.inTheRun")} work={step} />
        {typeof trial === "object" ? (
          <Output title={t("editor.withPrompt")} work={trial} />
        ) : (
          <p class="lf-hint" role="status">
            {t(trial ? "editor.asking" : "editor.pressRun")}
          </p>
        )}
      </div>
    </Dialog>
  );
}
