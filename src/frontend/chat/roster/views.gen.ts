// Generated from lessonflow.chat.roster by tests/support/typescript.py. Do not edit.

export interface RosterLearnerView {
  name: string;
  id: string;
  problem: string;
  submissions: Array<string>;
}

export interface RosterQuestionView {
  key: string;
  kind: string;
  text: string;
  options: Array<[string, string]>;
  answer: string | null;
}

export interface RosterTableView {
  key: string;
  headerRow: number;
  isHeaderExplicit: boolean;
  columns: Array<[string, string]>;
  name: Array<string>;
  id: string;
  questions: Array<[string, string]>;
  typedQuestions: Array<[string, string]>;
  isOwnFile: boolean;
}

export interface ExclusionView {
  key: string;
  text: string;
  reason: string;
}

export interface RosterView {
  fileCount: number;
  learners: Array<RosterLearnerView>;
  questions: Array<RosterQuestionView>;
  tables: Array<RosterTableView>;
  leftOut: Array<ExclusionView>;
}
