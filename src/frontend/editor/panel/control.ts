import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import { useSession } from "../session";
import type { Node, Path } from "../types";
import type { ControlView, ReferenceView } from "../views.gen";

export interface ControlProps {
  control: ControlView;
  value: any;
  /** The value's key path in the workflow file. */
  path: Path;
  /** Null for a control in the workflow's settings. */
  node: Node | null;
}

/** Returns a function that sets one value of the workflow. A null `value` removes the key. */
export function useSetValue() {
  const { edit } = useSession();
  return (path: Path, value: unknown) => edit(["set", [path, value]]);
}

/** Returns a value and its setter. The value updates at once, and reverts to `confirmed` when `send` settles. */
export function useOptimisticValue<T>(confirmed: T, send: (value: T) => unknown): [T, (value: T) => Promise<unknown>] {
  const [unconfirmed, setUnconfirmed] = useState<{ value: T } | null>(null);
  async function setValue(value: T) {
    const pending = { value };
    setUnconfirmed(pending);
    const result = await send(value);
    setUnconfirmed((latest) => (latest === pending ? null : latest));
    return result;
  }
  return [unconfirmed ? unconfirmed.value : confirmed, setValue];
}

/** References that are in scope in addition to the workflow's, such as a subagent's item. */
export const LocalReferencesContext = createContext<ReferenceView[]>([]);
export const useReferences = () => [...useContext(LocalReferencesContext), ...useSession().doc.references];
