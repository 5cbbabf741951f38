// Generated from lessonflow.chat.views by tests/support/typescript.py. Do not edit.

export interface StatusView {
  run: string;
  name: string;
  description: string;
  language: string;
  activity: "failed" | "finished" | "paused" | "rehearsal" | "running" | "stopped" | "waiting";
  step: string;
  error: string;
  partialReply: string;
  canSkip: boolean;
  hasDocuments: boolean;
  progress: Array<[string, "active" | "done" | "error" | "pending" | "skipped" | "waiting"]>;
  loops: Array<string>;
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

export interface TranscriptView {
  hidden: number;
  messages: Array<MessageView>;
}

export interface ItemsView {
  shown: Array<[string, "active" | "done" | "error" | "pending" | "skipped" | "waiting"]>;
  finished: number;
  count: number;
}

export interface LiveView {
  text: string;
  notice: string;
  fraction: number | null;
  calls: Array<ToolCallView>;
  items: ItemsView | null;
}

export interface UploadView {
  key: string;
  name: string;
  status: "failed" | "processing" | "ready" | "sending";
  detail: string;
}

export interface Shape {
  kind: "any" | "boolean" | "list" | "number" | "record" | "string";
  values: Array<string>;
  minimum: number | null;
  maximum: number | null;
  item: Shape | null;
  fields: Array<[string, Shape]>;
}

export interface FieldView {
  name: string;
  label: string;
  description: string;
  required: boolean;
  inputType: "file" | "files" | "submissions" | "value";
  shape: Shape | null;
  value: any;
  error: string;
  files: Array<UploadView>;
}

export interface ReviewView {
  name: string;
  role: string;
  shape: Shape | null;
  value: any;
  errors: Record<string, string>;
}

export interface ButtonView {
  label: string;
  isAffirmative: boolean | null;
}

export interface RequestView {
  question: string;
  takesText: boolean;
  buttons: Array<ButtonView>;
  allowsMultiple: boolean;
  suggestions: Array<string>;
  fields: Array<FieldView>;
  review: ReviewView | null;
}

export interface InputView {
  request: RequestView | null;
  attached: Array<UploadView>;
  attachable: Array<string>;
  accept: Array<string>;
  library: boolean;
}

export interface EarlierChat {
  id: string;
  text: string;
  activity: "failed" | "finished" | "paused" | "rehearsal" | "running" | "stopped" | "waiting";
  time: string;
}

export interface DocumentView {
  title: string;
  text: string;
  editable: boolean;
}

export interface LibraryFileView {
  id: string;
  name: string;
  size: number;
}

export interface ToolView {
  name: string;
  parameters: any;
}

export interface CueView {
  id: string;
  title: string;
  request: Array<[string, string]>;
  prompt: string;
  input: string;
  schema: any;
  defaultReply: any;
  tools: Array<ToolView>;
}

export interface RecordingView {
  label: string;
  more: boolean;
}

export interface AuthorView {
  model: string;
  small: boolean;
  blockingError: string | null;
  recording: RecordingView | null;
  untrusted: Array<any>;
  problems: Array<string>;
  ignoredSettings: Array<string>;
  needsModel: boolean;
  hasVariables: boolean;
}

export interface StartValuesView {
  shape: Shape;
  values: Record<string, any>;
}
