// Generated from lessonflow.widgets.editor.bench by tests/support/typescript.py. Do not edit.

export interface BenchChoices {
  file: string;
  group: string;
  prompts: Array<string>;
  rubrics: Array<string>;
  repeats: number;
  budget: number;
}

export interface BenchSetup {
  prompt: string;
  promptPath: Array<string> | null;
  hasReply: boolean;
  kept: number;
  files: Array<string>;
  choices: BenchChoices;
  studyFile: string;
  hasInlineCases: boolean;
  fileKeys: Array<string>;
}

export interface ResultsView {
  warning: string;
  prompts: Record<string, string>;
  summary: Array<Record<string, any>>;
  comparisons: Array<Record<string, any>>;
  confusion: Array<Record<string, any>>;
  grid: Array<Record<string, any>>;
  gain: "chance" | "none" | "real" | "worse" | null;
  cases: number;
}

export interface BenchView {
  node: string;
  done: number;
  total: number;
  results: ResultsView | null;
}
