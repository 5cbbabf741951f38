// Generated from lessonflow.widgets.editor.planning by tests/support/typescript.py. Do not edit.

export interface ItemView {
  text: string;
  options: Array<string>;
  answer: string;
}

export interface StageView {
  kind: "discuss" | "explain" | "hand_in" | "practise" | "quiz" | "report";
  title: string;
  about: string;
  items: Array<ItemView>;
}

export interface OutlineView {
  name: string;
  audience: string;
  language: string;
  stages: Array<StageView>;
  plan: string;
}

export interface PlanDraftView {
  text: string;
  outline: OutlineView | null;
  isCorrected: boolean;
}
