// Editors for the role of each column in a class's tables.
import { useMemo } from "preact/hooks";
import { usePhrases } from "../../shared/phrases";
import { useRoster } from "./context";
import type { RosterTableView } from "./views.gen";

const ROLES = [
  ["name", "roster.name"],
  ["id", "roster.id"],
  ["answer", "roster.answer"],
  ["unused", "roster.unused"],
] as const;

export function TableList() {
  const { tables } = useRoster().roster;
  return (
    <>
      {tables.map((table) => (
        <TableEditor key={table.key} table={table} />
      ))}
    </>
  );
}

function TableEditor({ table }: { table: RosterTableView }) {
  const t = usePhrases();
  const { applyDecisions } = useRoster();
  const { key, questions, headerRow, columns, isOwnFile } = table;
  const setTableDecisions = (decisions: object) => applyDecisions({ tables: { [key]: decisions } });
  return (
    <details>
      <summary>
        {t("roster.columns", { table: key })}{" "}
        {!isOwnFile && (
          <span class="lf-hint">{t("roster.used", { count: questions.length, all: columns.length })}</span>
        )}
      </summary>
      <div class="lf-row lf-roster-options">
        <label class="lf-row">
          <input
            type="checkbox"
            checked={isOwnFile}
            onChange={(event) => setTableDecisions({ use: event.currentTarget.checked ? "file" : "rows" })}
          />
          {t("work.ownFile")}
        </label>
        {!isOwnFile && (
          <label class="lf-row">
            {t("roster.headerRow")}
            <input
              type="number"
              min={0}
              value={headerRow}
              onKeyDown={blurOnEnter}
              onChange={({ currentTarget }) =>
                setTableDecisions(currentTarget.value ? { header_row: +currentTarget.value } : {})
              }
            />
          </label>
        )}
      </div>
      {!isOwnFile && <ColumnList table={table} />}
    </details>
  );
}

/** With `isDraft`, a change leaves the columns unconfirmed. */
export function ColumnList({ table, isDraft = false }: { table: RosterTableView; isDraft?: boolean }) {
  const t = usePhrases();
  const { applyDecisions } = useRoster();
  const { key, name, id, headerRow, columns } = table;
  const questions = new Map(table.questions);
  // Updated at once, so that a change before the next view arrives does not undo a typed number.
  const typedQuestions = useMemo(() => new Map(table.typedQuestions), [table]);
  const getRole = (column: string) =>
    name.includes(column) ? "name" : column === id ? "id" : questions.has(column) ? "answer" : "unused";
  const saveChanges = (changes: object) =>
    applyDecisions({
      tables: {
        [key]: {
          ...(table.isHeaderExplicit && { header_row: headerRow }),
          name,
          id,
          answers: [...questions.keys()],
          questions: Object.fromEntries(typedQuestions),
          is_draft: isDraft,
          ...changes,
        },
      },
    });
  function assignRole(column: string, role: string) {
    const updateColumns = (currentColumns: string[], listRole: string) => [
      ...currentColumns.filter((other) => other !== column),
      ...(role === listRole ? [column] : []),
    ];
    typedQuestions.delete(column);
    saveChanges({
      name: updateColumns(name, "name"),
      id: role === "id" ? column : id === column ? "" : id,
      answers: updateColumns([...questions.keys()], "answer"),
    });
  }
  function assignQuestion(column: string, question: string) {
    typedQuestions.set(column, question);
    saveChanges({});
  }
  return (
    <div>
      {columns.map(([column, example]) => (
        <div key={column} class="lf-roster-line lf-roster-column">
          <span>
            {column}
            <span class="lf-hint">{example}</span>
          </span>
          <div class="lf-row">
            <select
              aria-label={column}
              value={getRole(column)}
              onChange={(event) => assignRole(column, event.currentTarget.value)}
            >
              {ROLES.map(([role, label]) => (
                <option value={role}>{t(label)}</option>
              ))}
            </select>
            {questions.has(column) && (
              <>
                <span class="lf-hint">{t("roster.toQuestion")}</span>
                <input
                  key={questions.get(column)}
                  aria-label={t("roster.questionNumber", { column })}
                  placeholder={t("roster.allQuestions")}
                  defaultValue={questions.get(column)}
                  maxLength={20}
                  onKeyDown={blurOnEnter}
                  onChange={(event) => assignQuestion(column, event.currentTarget.value)}
                />
              </>
            )}
          </div>
        </div>
      ))}
    </div>
  );
}

/** Prevents Enter from submitting the form that contains the roster. */
export function blurOnEnter(event: KeyboardEvent) {
  if (event.key !== "Enter") return;
  event.preventDefault();
  const input = event.currentTarget as HTMLElement;
  input.blur();
  input.closest("dialog")?.focus();
}
