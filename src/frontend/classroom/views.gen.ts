// Generated from lessonflow.widgets.classroom.views by tests/support/typescript.py. Do not edit.

export interface FlagView {
  learner: string;
  run: string;
  messageId: string;
  name: string;
  message: string;
  isTruncated: boolean;
  isUrgent: boolean;
  time: string;
}

export interface GradeView {
  points: number;
  maxPoints: number;
  isFinished: boolean;
  attemptCount: number;
}

export interface LearnerRowView {
  learner: string;
  name: string;
  variant: string;
  node: string;
  step: string;
  loop: string;
  status: "failed" | "finished" | "new" | "stuck" | "waiting" | "working";
  grade: GradeView | null;
  lastActive: string | null;
  cost: number | null;
  flags: Array<FlagView>;
}

export interface ClassChoice {
  id: string;
  name: string;
  flagCount: number;
}

export interface HandInView {
  field: string;
  label: string;
  count: number;
  ungradedCount: number;
}

export interface ClassView {
  id: string;
  name: string;
  paused: boolean;
  spent: number;
  maxCost: number | null;
  isOverBudget: boolean;
  classes: Array<ClassChoice>;
  assignments: Array<[string, string]>;
  assignmentId: string;
  isClosed: boolean;
  handIns: Array<HandInView>;
  rows: Array<LearnerRowView>;
}

export interface GradebookRowView {
  learner: string;
  name: string;
  cells: Array<["failed" | "finished" | "new" | "stuck" | "waiting" | "working", GradeView | null]>;
}

export interface QuestionView {
  variant: string;
  node: string;
  question: string;
  responseCount: number;
  correctCount: number;
  firstTryCount: number | null;
  meanPoints: number;
  maxPoints: number;
  wrongAnswers: Array<[string, number]>;
}

export interface MapView {
  variant: string;
  nodes: Array<NodeView>;
}

export interface ChatChoice {
  id: string;
  started: string;
  hidden: boolean;
  assignment: string;
  attempt: number | null;
  points: [number, number] | null;
}

export interface LearnerDetailView {
  learner: string;
  code: string;
  consent: boolean | null;
  chats: Array<ChatChoice>;
  run: string;
  error: string;
  transcript: TranscriptView | null;
  documents: Array<DocumentView>;
  files: Array<string>;
  detachedFlags: Array<FlagView>;
}

export interface ClassroomView {
  class: ClassView | null;
  maps?: Array<MapView>;
  forms?: FormsView;
  learner?: LearnerDetailView | null;
  gradebook?: Array<GradebookRowView>;
  questions?: Array<QuestionView>;
  canReturnMarks: boolean;
  cacheKeys?: Array<string>;
}

export interface FileView {
  name: string;
  text: string;
  images: Array<string>;
  hasOriginal: boolean;
}

export interface NodeView {
  id: string;
  name: string;
  data: Record<string, any>;
  at: [number, number];
  outputs: Array<OutputView>;
  hasOutputRows: boolean;
  calledFile: string;
  comment: string | null;
  acceptsEdges: boolean;
  promptKey: string | null;
  testable: boolean;
  resources: Array<string>;
  references: Array<ReferenceView>;
}

export interface TranscriptView {
  hidden: number;
  messages: Array<MessageView>;
}

export interface DocumentView {
  title: string;
  text: string;
  editable: boolean;
}

export interface FormsView {
  workflow: Array<ControlView>;
  nodeTypes: Record<string, NodeTypeView>;
}

export interface OutputView {
  name: string;
  label: string;
  target: string | null;
  required: boolean;
}

export interface ReferenceView {
  code: string;
  label: string;
  kind: "any" | "boolean" | "list" | "number" | "record" | "string";
  values: Array<string>;
  field: string | null;
}

export interface MessageView {
  id: string;
  role: "assistant" | "user";
  text: string;
  collapsedTitle: string;
  files: Array<string>;
  flags: Array<string>;
  images: Array<string>;
  notes: Array<string>;
  calls: Array<ToolCallView>;
  table: TableView | null;
  value: any;
}

export interface ControlView {
  key: string;
  title: string;
  help: string;
  control: string;
  options: Array<[string, string]>;
  default: any;
  isAdvanced: boolean;
  parts: Array<ControlView>;
}

export interface NodeTypeView {
  title: string;
  colour: string;
  help: string;
  runs: boolean;
  begins: boolean;
  ends: boolean;
  controls: Array<ControlView>;
  icon: string;
}

export interface ToolCallView {
  name: string;
  about: string;
  arguments: string;
  result: string;
  status: "active" | "done" | "error" | "pending" | "skipped" | "waiting";
}

export interface TableView {
  step: number;
  columns: Array<string>;
  rows: Array<Array<string>>;
  count: number;
}
