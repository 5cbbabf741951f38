import type { ReferenceView } from "../editor/views.gen";

const createReference = (field: string, kind: ReferenceView["kind"], values: string[] = []): ReferenceView => ({
  code: `state.${field}`,
  label: field,
  kind,
  values,
  field,
});

export const REFERENCES = [
  createReference("score", "number"),
  createReference("score_total", "number"),
  createReference("svar", "string"),
  createReference("verdict", "string", ["right", "wrong"]),
  createReference("done", "boolean"),
  createReference("notes", "list"),
];
