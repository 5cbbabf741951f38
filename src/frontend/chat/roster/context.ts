import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { RosterView } from "./views.gen";
import type { ActionReturning, CallAction, RunAction } from "../../shared/protocol";

export interface RosterContextValue {
  /** The name of the form field that holds the class's files. */
  field: string;
  roster: RosterView;
  /** Calls a Python action. If it fails, displays the error and resolves to undefined. */
  callAction: CallAction<undefined>;
  /** Calls an action that returns the updated roster, and displays that roster. */
  updateRoster: RunAction<Promise<void>, ActionReturning<RosterView>>;
  /** Sets decisions, by decision type and key. A value of null removes the decision. */
  applyDecisions: (changes: Record<string, Record<string, unknown>>) => Promise<void>;
  uploadFiles: (files: File[]) => Promise<unknown>;
}

export const RosterContext = createContext<RosterContextValue>(null!);
export const useRoster = () => useContext(RosterContext);
