// Validation problems, as a list and inline, each with its quick-fix button.
import { CircleAlert, CircleCheck, TriangleAlert } from "lucide";
import { Button, Icon, Notice } from "../../shared/controls";
import { useSession } from "../session";
import type { Path } from "../types";
import type { ProblemView } from "../views.gen";

/** Returns a function that lists the problems, and the latest rejection, whose key path starts with `path`. */
export function useProblems(): (path: Path) => ProblemView[] {
  const { doc, rejection } = useSession();
  const problems =
    rejection && !rejection.choices.length && (rejection.node || rejection.path.length)
      ? [rejection, ...doc.problems]
      : doc.problems;
  return (path) =>
    problems.filter((problem) => {
      const fullPath = problem.node === null ? problem.path : ["nodes", problem.node, ...problem.path];
      return (problem.node === null) === (path[0] !== "nodes") && path.every((part, index) => part === fullPath[index]);
    });
}

function FixButton({ problem: { fix } }: { problem: ProblemView }) {
  const { edit } = useSession();
  return fix && <Button label={fix.label} onClick={() => edit(...fix.calls)} />;
}

export function Notices({ problems }: { problems: ProblemView[] }) {
  return problems.map((problem) => (
    <Notice key={problem.message} tone={problem.severity === "error" ? "error" : "info"} text={problem.message}>
      <FixButton problem={problem} />
    </Notice>
  ));
}

export function ProblemList() {
  const { doc, selectNodes, t } = useSession();
  return (
    <div class="lf-panel-body lf-problems">
      {doc.problems.map((problem) => {
        const { node, message, severity, path } = problem;
        const problemNode = doc.nodes.find(({ id }) => id === node);
        return (
          <div>
            <button
              class="lf-item"
              onClick={() =>
                selectNodes(problemNode ? [problemNode.id] : [], {
                  show: problemNode ? "node" : "workflow",
                  focus: path,
                })
              }
            >
              <Icon icon={severity === "error" ? CircleAlert : TriangleAlert} class={`lf-verdict-${severity}`} />
              <span>
                <strong>{problemNode?.name ?? t("editor.workflow")}</strong>{" "}
                <span class="lf-hint">{t(severity === "error" ? "editor.error" : "editor.warning")}</span>
                <br />
                {message}
              </span>
            </button>
            <FixButton problem={problem} />
          </div>
        );
      })}
      {!doc.problems.length && (
        <p class="lf-row">
          <Icon icon={CircleCheck} class="lf-verdict-none" /> {t("editor.noProblems")}
        </p>
      )}
    </div>
  );
}
