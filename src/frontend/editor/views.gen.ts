// Generated from lessonflow.widgets.editor.views by tests/support/typescript.py. Do not edit.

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

export interface GroupView {
  id: string;
  label: string;
  nodes: Array<string>;
}

export interface CallerView {
  workflow: string;
  node: string;
  label: string;
}

export interface FixView {
  label: string;
  calls: Array<[string, Array<any>, Record<string, any>]>;
}

export interface ProblemView {
  node: string | null;
  path: Array<string | number>;
  severity: "error" | "warning";
  message: string;
  span: [number, number] | null;
  fix: FixView | null;
}

export interface RejectionView {
  node: string | null;
  path: Array<string | number>;
  severity: "error" | "warning";
  message: string;
  span: [number, number] | null;
  fix: FixView | null;
  choices: Array<FixView>;
}

export interface EditOutcome {
  result: any;
  rejection: RejectionView | null;
}

export interface SaveOutcome {
  outcome: "changed" | "exists" | "missing" | "saved";
  file: string;
}

export interface WorkflowView {
  identity: string;
  file: string | null;
  preset: string | null;
  presetCopy: string | null;
  callers: Array<CallerView>;
  modified: boolean;
  draft: "offered" | "restored" | null;
  draftTime: number | null;
  canUndo: boolean;
  canRedo: boolean;
  nodes: Array<NodeView>;
  groups: Array<GroupView>;
  settings: Record<string, any>;
  tools: Record<string, string>;
  references: Array<ReferenceView>;
  untrusted: Array<any>;
  problems: Array<ProblemView>;
}

export interface NodeLocationView {
  callPath: Array<string>;
  node: string;
  label: string;
}

export interface TraceView {
  run: string;
  status: string;
  node: string | null;
  model: string | null;
  nodes: Record<string, "active" | "done" | "error" | "pending" | "skipped" | "waiting">;
  loops: Record<string, [number, number]>;
  takenEdges: Array<[string, string]>;
  steps: Array<[number, string, "done" | "failed" | "stopped" | "waiting"]>;
  locations: Record<string, NodeLocationView>;
  latest: Record<string, number>;
  memory: Record<string, any>;
  tooLarge: Array<string>;
  breakpoints: Array<string>;
  paused: boolean;
  stepping: boolean;
}

export interface ExecutionView {
  status: "done" | "failed" | "stopped" | "waiting";
  output: string | null;
  error: string | null;
  seconds: number;
  tokens: number | null;
  cost: number | null;
  model: string | null;
  modelVersion: string | null;
  settings: Array<[string, string]>;
  ignored: Array<string>;
  omittedImageFiles: Array<string>;
  droppedQuotes: Array<string>;
  request: Array<[string, string]> | null;
  calls: Array<string>;
}

export interface ChangeView {
  name: string;
  before: string | null;
  after: string;
}

export interface StepView {
  status: "done" | "failed" | "stopped" | "waiting";
  output: string | null;
  error: string | null;
  seconds: number;
  tokens: number | null;
  cost: number | null;
  model: string | null;
  modelVersion: string | null;
  settings: Array<[string, string]>;
  ignored: Array<string>;
  omittedImageFiles: Array<string>;
  droppedQuotes: Array<string>;
  request: Array<[string, string]> | null;
  calls: Array<string>;
  index: number;
  node: string;
  wastedTokens: number;
  traceback: string | null;
  items: Array<string>;
  changes: Array<ChangeView>;
}

export interface CardView {
  source: string;
  name: string;
  description: string;
  language: string;
  nodeTypes: Array<string>;
}

export interface GalleryView {
  presets: Array<CardView>;
  files: Array<CardView>;
  orphanedDrafts: Array<CardView>;
}

export interface PartsView {
  ready: Array<CardView>;
  files: Array<CardView>;
}

export interface ClipboardView {
  text: string;
  directory: string;
}

export interface ValueChangeView {
  title: string;
  segments: Array<["added" | "equal" | "removed", string]>;
}

export interface DifferenceView {
  node: string;
  changeType: "added" | "changed" | "removed" | null;
  arrows: Record<string, "added" | "changed" | "removed">;
  changes: Array<ValueChangeView>;
}

export interface ComparisonView {
  nodes: Array<NodeView>;
  groups: Array<GroupView>;
  differences: Array<DifferenceView>;
  settings: Array<ValueChangeView>;
}

export interface PlanningView {
  notice: string;
  fraction: number | null;
}
