import { Database, Pause, Play, StepForward } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, StatusIcon } from "../shared/controls";
import { useSession } from "./session";
import { STEP_PROGRESS, STEP_STATUS_PHRASES } from "./types";
import type { TraceView } from "./views.gen";

export function Timeline({ trace }: { trace: TraceView }) {
  const { doc, panel, setPanel, selectNodes, navigate, callAction, t } = useSession();
  const listRef = useRef<HTMLDivElement>(null);
  const selectedIndex = panel?.show === "step" ? panel.index : trace.steps.at(-1)?.[0];
  useLayoutEffect(() => void (listRef.current!.scrollLeft = listRef.current!.scrollWidth), [trace.steps.at(-1)?.[0]]);

  function openStep(index: number, qualifiedName: string) {
    const { callPath, node } = trace.locations[qualifiedName];
    const stepPanel = { show: "step", index } as const;
    if (JSON.stringify(callPath) === JSON.stringify(doc.callers.map((caller) => caller.node)))
      selectNodes([node], stepPanel);
    else navigate(callPath, { nodes: [node], panel: stepPanel });
  }

  function onKeyDown({ key, target }: KeyboardEvent) {
    const siblingProperty = ({ ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" } as const)[
      key as string
    ];
    if (siblingProperty) ((target as HTMLElement)[siblingProperty] as HTMLElement | null)?.focus();
  }

  return (
    <div class="lf-bar lf-timeline">
      <div class="lf-steps" ref={listRef} role="toolbar" aria-label={t("editor.timeline")} onKeyDown={onKeyDown}>
        {trace.steps.map(([index, node, status]) => (
          <button
            key={index}
            class="lf-button lf-plain"
            title={t("editor.stepTitle", { number: index, name: t(STEP_STATUS_PHRASES[status]) })}
            tabIndex={index === selectedIndex ? 0 : -1}
            aria-pressed={panel?.show === "step" && index === selectedIndex}
            onClick={() => openStep(index, node)}
          >
            <StatusIcon status={STEP_PROGRESS[status]} />
            {trace.locations[node].label}
          </button>
        ))}
        {!trace.steps.length && <span class="lf-hint">{t("editor.noSteps")}</span>}
      </div>
      <Button
        iconOnly
        icon={Database}
        label={t("editor.memory")}
        pressed={panel?.show === "memory"}
        onClick={() => setPanel(panel?.show === "memory" ? null : { show: "memory" })}
      />
      <Button
        iconOnly
        icon={StepForward}
        label={t("editor.oneStep")}
        disabled={!trace.paused}
        onClick={() => callAction("_continue_run", true)}
      />
      {trace.paused || trace.stepping ? (
        <Button
          variant="primary"
          icon={Play}
          label={t("editor.continue")}
          onClick={() => callAction("_continue_run", false)}
        />
      ) : (
        <Button iconOnly icon={Pause} label={t("editor.pause")} onClick={() => callAction("_pause_run")} />
      )}
    </div>
  );
}
