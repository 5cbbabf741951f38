import type { PhraseKey } from "../shared/phrases";
import type { NodeView, StepView } from "./views.gen";

export type Node = NodeView;
export type Path = (string | number)[];
export type Point = [x: number, y: number];
export type Data = Record<string, any>;

/** One output of one node. */
export interface Port {
  source: string;
  output: string;
}

export interface Selection {
  nodes: string[];
  edges: Port[];
}

export const STEP_PROGRESS = { done: "done", waiting: "waiting", failed: "error", stopped: "waiting" } as const;
export const STEP_STATUS_PHRASES: Record<StepView["status"], PhraseKey> = {
  done: "editor.stepDone",
  waiting: "editor.stepWaiting",
  failed: "editor.stepFailed",
  stopped: "editor.stepStopped",
};

export const CHANGE_PHRASES = {
  added: "compare.added",
  removed: "compare.removed",
  changed: "compare.changed",
} as const;
export type ChangeType = keyof typeof CHANGE_PHRASES;

/** Returns an own property only, so that a `key` such as "constructor" does not match the prototype's. */
export const getOwn = <T>(record: Record<string, T> | undefined, key: string): T | undefined =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;
