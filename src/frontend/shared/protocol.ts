// The types of calls and views, derived from the map that is generated from Python.
import type { Connections, ProbeResult, ModelOptions } from "./connect";
import type { ActionMap, ViewMap } from "./protocol.gen";

export type ActionName = keyof ActionMap;
export type ViewName = keyof ViewMap;
export type View<Name extends ViewName> = ViewMap[Name];

/** Python returns these results as plain dicts, so their keys cannot be generated. */
interface DictResults {
  _list_connections: Connections;
  _connect_model: ProbeResult;
  _test_model: ProbeResult;
  _get_model_options: ModelOptions;
}

type ActionResults = {
  [Name in ActionName]: Name extends keyof DictResults ? DictResults[Name] : ActionMap[Name]["result"];
};

export type ActionArguments<Name extends ActionName> = ActionMap[Name]["args"];
export type ActionResult<Name extends ActionName> = ActionResults[Name];

/** A function that calls an action and resolves to its result, or to `Fallback` if the call fails. */
export type CallAction<Fallback = never> = <Name extends ActionName>(
  action: Name,
  ...args: ActionArguments<Name>
) => Promise<ActionResult<Name> | Fallback>;

/** A function that calls one of the actions `Names`, and returns `Result` instead of the action's own result. */
export type RunAction<Result, Names extends ActionName = ActionName> = <Name extends Names>(
  action: Name,
  ...args: ActionArguments<Name>
) => Result;

/** The names of the actions whose result has the type `Result`. */
export type ActionReturning<Result> = {
  [Name in ActionName]: ActionResult<Name> extends Result ? Name : never;
}[ActionName];

/** Separates a trailing `ArrayBuffer` from `args`, because it is sent as binary data instead of JSON. */
export function splitBuffers(args: unknown[]): [jsonArguments: unknown[], buffers: ArrayBuffer[]] {
  const lastArgument = args.at(-1);
  return lastArgument instanceof ArrayBuffer ? [args.slice(0, -1), [lastArgument]] : [args, []];
}
