// Generated from lessonflow.widgets.editor.case_editing by tests/support/typescript.py. Do not edit.

export interface ResultFieldView {
  name: string;
  options: Array<string>;
  isBoolean: boolean;
  exact: boolean;
}

export interface CaseView {
  id: string;
  caption: string;
  values: Record<string, string>;
  isPublic: boolean;
}

export interface CasesView {
  fields: Array<ResultFieldView>;
  cases: Array<CaseView>;
  total: number;
  inputs: Array<string>;
  isMarking: boolean;
}
