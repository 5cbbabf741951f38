// Generated from lessonflow.widgets.labeller by tests/support/typescript.py. Do not edit.

export interface QuestionView {
  name: string;
  description: string;
  options: Array<string>;
  chosen: number | null;
}

export interface LabellerView {
  rater: string;
  position: number;
  total: number;
  done: number;
  context: Array<[string, string]>;
  images: Array<string>;
  turns: Array<[string, string]>;
  reply: string | null;
  questions: Array<QuestionView>;
  question: number;
}
