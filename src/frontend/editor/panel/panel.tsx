import { X } from "lucide";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../../shared/controls";
import { NodeTypeChip, getNodeType } from "../node-types";
import { useSession } from "../session";
import { type Node, getOwn } from "../types";
import { Bench } from "../bench/bench";
import { Form, Labelled } from "./form";
import { Switch, TextBox } from "./inputs";
import { Memory } from "./memory";
import "./panel.css";
import { ProblemList } from "./problems";
import { StepDetails } from "./step";

export const PANEL_WIDTH = 320;

export function SidePanel({ onClose }: { onClose: () => void }) {
  const { doc, forms, panel, selection, trace, t } = useSession();
  const node = doc.nodes.find(({ id }) => id === selection.nodes[0]);
  const renderFrame = (title: string, body: ComponentChildren, headerNode?: Node) => {
    const loop = headerNode && panel?.show === "node" && getOwn(trace?.loops, headerNode.id);
    return (
      <section
        class="lf-panel"
        style={{ width: PANEL_WIDTH + "px" }}
        aria-label={title}
        onKeyDown={(event) => event.key === "Escape" && !(event.target as Element).closest("dialog") && onClose()}
      >
        <div class="lf-row lf-panel-head">
          {headerNode && <NodeTypeChip kind={headerNode.data.type} forms={forms} />}
          <h4 class="lf-title">{title}</h4>
          {loop && <span class="lf-hint">{t("editor.count", { number: loop[0], total: loop[1] })}</span>}
          <Button iconOnly icon={X} label={t("editor.closePanel")} onClick={onClose} />
        </div>
        {body}
      </section>
    );
  };
  if (!panel) return null;
  switch (panel.show) {
    case "node":
      return renderFrame(node!.name, <NodeTabs key={node!.id} node={node!} />, node);
    case "step":
      return renderFrame(
        t("editor.stepTitle", { number: panel.index, name: node?.name ?? "" }),
        <StepDetails index={panel.index} />,
        node,
      );
    case "workflow":
      return renderFrame(t("editor.workflow"), <WorkflowTabs />);
    case "memory":
      return renderFrame(t("editor.memory"), trace && <Memory trace={trace} />);
    case "problems":
      return renderFrame(t("editor.problems"), <ProblemList />);
  }
}

type Tab = "editor.settings" | "editor.lastRun" | "editor.test";

function Tabs({ tabs, children }: { tabs: Tab[]; children: (tab: Tab) => ComponentChildren }) {
  const { t } = useSession();
  const [requestedTab, setTab] = useState(tabs[0]);
  const tab = tabs.includes(requestedTab) ? requestedTab : tabs[0];
  return (
    <>
      {tabs.length > 1 && (
        <div class="lf-row lf-tabs">
          {tabs.map((name) => (
            <Button variant="quiet" label={t(name)} pressed={tab === name} onClick={() => setTab(name)} />
          ))}
        </div>
      )}
      {children(tab)}
    </>
  );
}

function WorkflowTabs() {
  const { doc, forms } = useSession();
  const hasWatches = Object.keys(doc.settings.watch ?? {}).length > 0;
  return (
    <Tabs tabs={hasWatches ? ["editor.settings", "editor.test"] : ["editor.settings"]}>
      {(tab) =>
        tab === "editor.test" ? <Bench node={{ id: "watch" }} /> : <Form controls={forms.workflow} node={null} />
      }
    </Tabs>
  );
}

function NodeTabs({ node }: { node: Node }) {
  const { forms, trace, edit, callAction, selectRenamedNode, t } = useSession();
  const latestStepIndex = getOwn(trace?.latest, node.id);
  const nodeType = getNodeType(forms, node.data.type);
  const tabs: Tab[] = ["editor.settings"];
  if (latestStepIndex !== undefined) tabs.push("editor.lastRun");
  if (node.testable) tabs.push("editor.test");
  async function renameNode(id: string) {
    const result = await edit(["rename_node", [node.id, id]]);
    if (result !== undefined) selectRenamedNode(id.trim().normalize());
    return result;
  }
  const settings = (
    <Form controls={nodeType.controls} node={node} intro={nodeType.help}>
      <Labelled title={t("editor.id")} help={t("editor.idHelp")}>
        <TextBox label={t("editor.id")} value={node.id} commitOnBlur commit={renameNode} />
      </Labelled>
      {trace && nodeType.runs && (
        <Switch
          label={t("editor.breakpoint")}
          on={trace.breakpoints.includes(node.id)}
          commit={() => callAction("_toggle_breakpoint", node.id)}
        />
      )}
    </Form>
  );
  return (
    <Tabs tabs={tabs}>
      {(tab) =>
        tab === "editor.test" ? (
          <Bench node={node} />
        ) : tab === "editor.lastRun" ? (
          <StepDetails index={latestStepIndex!} />
        ) : (
          settings
        )
      }
    </Tabs>
  );
}
