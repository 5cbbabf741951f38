import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { PhraseKey } from "../shared/phrases";
import type { CallAction, RunAction } from "../shared/protocol";

export interface Confirmation {
  title: PhraseKey;
  warning: PhraseKey;
  buttonLabel: PhraseKey;
  onConfirm: () => void;
}

export interface Actions {
  /** Calls an action. If it fails, displays the error and resolves to false. */
  runAction: RunAction<Promise<boolean>>;
  /** Calls an action for its result. If it fails, displays the error and resolves to undefined. */
  callAction: CallAction<undefined>;
  /** Opens the library picker, which adds files to the upload group of `field`. */
  openLibrary: (field: { group: string; multiple: boolean }) => void;
  requestConfirmation: (confirmation: Confirmation) => void;
}

export const ActionsContext = createContext<Actions>(null!);
export const useActions = () => useContext(ActionsContext);
