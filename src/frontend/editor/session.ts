import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { useConnection } from "../shared/connection";
import type { Translate } from "../shared/phrases";
import type { ActionArguments, ActionName, ActionResult, CallAction } from "../shared/protocol";
import type { Path, Selection } from "./types";
import type { WorkflowView, FormsView, RejectionView, TraceView } from "./views.gen";

/** A method of the Python workflow, with its arguments. */
export type Call = [method: string, args?: unknown[], keywords?: Record<string, unknown>];

export type ShowToast = (text: string, tone?: "error") => void;

export type Panel =
  | { show: "node"; focus?: Path }
  | { show: "workflow"; focus?: Path }
  | { show: "step"; index: number }
  | { show: "problems" | "memory" }
  | null;

/** What is selected when the canvas has switched to another level of sub-workflows. */
export interface Arrival {
  nodes: string[];
  panel: Panel;
}

export interface Session {
  doc: WorkflowView;
  forms: FormsView;
  trace: TraceView | null;
  t: Translate;
  /** The reason why Python rejected the latest edit. */
  rejection: RejectionView | null;
  selection: Selection;
  panel: Panel;
  setPanel: (panel: Panel) => void;
  /** Selects `nodes`, and scrolls the first into view. */
  selectNodes: (nodes: string[], panel?: Panel) => void;
  /** Selects a renamed node by its new `id`, unless the selection has changed in the meantime. */
  selectRenamedNode: (id: string) => void;
  /** Displays the sub-workflow that the call nodes in `callPath` lead to, or the outer workflow if it is empty. */
  navigate: (callPath: string[], arrival?: Arrival) => void;
  /** Displays the sub-workflow that `node` calls. */
  openPart: (node: string) => void;
  /** Calls a Python action. On an error, displays it and resolves to undefined. */
  callAction: CallAction<undefined>;
  /** Applies `calls` as one undo step. Resolves to undefined if the edit is rejected. */
  edit: <T = null>(...calls: Call[]) => Promise<T | undefined>;
}

/** Returns whether the open panel displays this rejection inline. */
export const isRejectionInPanel = ({ panel, selection }: Session, { node, path }: RejectionView) =>
  node === null ? panel?.show === "workflow" && path.length > 0 : panel?.show === "node" && selection.nodes[0] === node;

export const SessionContext = createContext<Session>(null!);
export const useSession = () => useContext(SessionContext);

/** Returns the result of `action`, which is called again whenever `args` or `dependencies` change. */
export function useActionResult<Name extends ActionName>(
  action: Name,
  args: ActionArguments<Name>,
  dependencies: unknown[],
) {
  const kernel = useConnection();
  const [actionResult, setActionResult] = useState<ActionResult<Name>>();
  useEffect(() => {
    let isCurrent = true;
    kernel.call(action, ...args).then(
      (result) => isCurrent && setActionResult(result),
      () => isCurrent && setActionResult(undefined),
    );
    return () => void (isCurrent = false);
  }, [...args, ...dependencies]);
  return actionResult;
}
