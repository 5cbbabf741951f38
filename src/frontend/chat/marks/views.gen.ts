// Generated from lessonflow.chat.marks by tests/support/typescript.py. Do not edit.

export interface LevelView {
  level: string;
  points: number;
  description: string;
}

export interface CriterionView {
  question: string;
  criterion: string;
  points: number;
  levels: Array<LevelView>;
}

export interface CriterionProgressView {
  checkedCount: number;
  markCount: number;
  isComplete: boolean;
  limitation: "" | "essays" | "key" | "language" | "levels" | "no_embeddings" | "small_class";
}

export interface MarksView {
  revision: number;
  changeCount: number;
  rubric: Array<CriterionView>;
  outOf: number;
  open: boolean;
  watchNotices: Array<string>;
  hasFlags: boolean;
  progress: Array<CriterionProgressView>;
  estimate: string;
  missingFeedbackCount: number;
}

export interface RowView {
  index: number;
  name: string;
  total: number | null;
  grade: string;
  problem: string;
  doubts: Array<number>;
  watch: "" | "concern" | "pending" | "refused" | "unread";
}

export interface MarkView {
  level: string;
  points: number | null;
  evidence: string;
  proposed: string;
  second: string;
  decided: boolean;
  doubt: "" | "changed" | "disagree" | "no_evidence" | "set_aside" | "unmarked" | "unsure";
  basis: "blank" | "equal" | "key" | "learned" | "model" | "teacher";
}

export interface FeedbackView {
  question: string;
  feedback: string;
}

export interface LearnerMarksView {
  row: RowView;
  marks: Array<MarkView>;
  questions: Array<FeedbackView>;
}

export interface AnswerView {
  text: string;
  images: Array<string>;
}

export interface WorkView {
  whole: AnswerView;
  answers: Array<AnswerView | null>;
  originals: Array<[string, string]>;
}

export interface ReviewItemView {
  index: number;
  criterion: number;
  reason: "doubt" | "every" | "level" | "random" | "uncertain";
  equalCount: number;
  similar: Array<number>;
  learners: Array<[LearnerMarksView, WorkView]>;
  changeCount: number;
}

export interface MoveView {
  name: string;
  answer: string;
  before: string;
  after: string;
}

export interface DecisionView {
  learner: LearnerMarksView;
  moves: Array<MoveView>;
  moveCount: number;
}

export interface TotalView {
  points: number;
}
