// Generated from lessonflow.serving.views by tests/support/typescript.py. Do not edit.

export interface CriterionResultView {
  criterion: string;
  level: string;
  points: number | null;
  maxPoints: number;
}

export interface QuestionResultView {
  question: string;
  points: number | null;
  maxPoints: number;
  feedback: string;
  criteria: Array<CriterionResultView>;
}

export interface ResultView {
  points: number;
  maxPoints: number;
  grade: string;
  questions: Array<QuestionResultView>;
}

export interface AssignmentLink {
  id: string;
  name: string;
  hasResults: boolean;
}

export interface LearnerView {
  name: string;
  code: string;
  canRename: boolean;
  isExternal: boolean;
  isPreview: boolean;
  blockingError: string;
  allowsDelete: boolean;
  allowsRestore: boolean;
  canStartRun: boolean;
  needsStart: boolean;
  attempt: number;
  maxRuns: number | null;
  results: Array<ResultView>;
  assignments: Array<AssignmentLink>;
}

export interface ShareView {
  assignmentId: string;
  className: string;
  assignmentName: string;
  link: string;
  qr: string;
  otherLinks: Array<string>;
  networkPort: number | null;
  edited: boolean;
  hasAlerts: boolean;
  alertError: string;
}

export interface SharingView {
  shares: Array<ShareView>;
  flags: number;
}

export interface ClassOption {
  name: string;
  maxCost: number | null;
  assignmentName: string;
}

export interface SharingOptions {
  classes: Array<ClassOption>;
  ageRestriction: string;
}
