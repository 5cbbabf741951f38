// The connection to Python, over a notebook's kernel or a served page's WebSocket: views come in, and calls go out.
import { createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import type { CallAction, View, ViewName } from "./protocol";

export interface Connection {
  call: CallAction;
  /** The same object for as long as it does not change. Null if Python has no such view. */
  getView<Name extends ViewName>(name: Name): View<Name> | null;
  /** Returns the function that removes `listener`. */
  watchView(name: ViewName, listener: () => void): () => void;
  /** Called when a call times out, and again when Python responds. */
  onTimeoutChange: (hasTimedOut: boolean) => void;
}

/** The response to the call whose id is `call`. */
export interface CallResponse {
  call: string;
  result?: unknown;
  error?: string;
}

/** A call failed because of the connection, not because Python raised an exception. */
export class ConnectionError extends Error {}

export const RESPONSE_TIMEOUT_MS = 4000;
export const ConnectionContext = createContext<Connection>(null!);
export const useConnection = () => useContext(ConnectionContext);

/** Returns null where Python has no such view, as for the author's views on a learner's page. */
export function useOptionalView<Name extends ViewName>(name: Name): View<Name> | null {
  const connection = useConnection();
  const [view, setView] = useState(() => connection.getView(name));
  useLayoutEffect(() => {
    const updateView = () => setView(connection.getView(name));
    updateView();
    return connection.watchView(name, updateView);
  }, [connection, name]);
  return view;
}

export const useView = <Name extends ViewName>(name: Name) => useOptionalView(name) as View<Name>;

export function useHasTimedOut(): boolean {
  const [hasTimedOut, setHasTimedOut] = useState(false);
  useConnection().onTimeoutChange = setHasTimedOut;
  return hasTimedOut;
}
