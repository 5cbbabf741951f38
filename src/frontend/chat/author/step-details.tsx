// A step's tool calls, and a subagent's item progress and results.
import { Download } from "lucide";
import { Button, StatusIcon } from "../../shared/controls";
import { downloadEncoded } from "../../shared/download";
import { useActions } from "../actions";
import { usePhrases } from "../../shared/phrases";
import { PROGRESS_PHRASE_KEYS } from "../panels";
import type { ItemsView, TableView, ToolCallView } from "../views.gen";

export function ToolCalls({ calls }: { calls: ToolCallView[] }) {
  return calls.map((call) => (
    <details class="lf-call lf-hint">
      <summary class="lf-row">
        <StatusIcon status={call.status} />
        <span class="lf-title">
          <strong>{call.name}</strong> {call.about}
        </span>
      </summary>
      <p>{`${call.arguments}\n\n${call.result}`}</p>
    </details>
  ));
}

export function ItemProgress({ items }: { items: ItemsView }) {
  const t = usePhrases();
  return (
    <>
      <div class="lf-row">
        <progress value={items.finished} max={items.count} aria-label={t("chat.results")} />
        <span>{`${items.finished}/${items.count}`}</span>
      </div>
      <ul class="lf-list lf-items">
        {items.shown.map(([label, status]) => (
          <li class="lf-row" title={t(PROGRESS_PHRASE_KEYS[status])} data-status={status}>
            <StatusIcon status={status} />
            <span class="lf-title">{label}</span>
          </li>
        ))}
      </ul>
    </>
  );
}

export function ResultsTable({ table }: { table: TableView }) {
  const t = usePhrases();
  const { callAction } = useActions();
  const exportResults = async (suffix: string) =>
    downloadEncoded(`${t("chat.results")}${suffix}`, await callAction("_export_table", table.step, suffix));
  return (
    <>
      <div class="lf-results" tabIndex={0} role="group" aria-label={t("chat.results")}>
        <table>
          <thead>
            <tr>
              {table.columns.map((name) => (
                <th>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {table.rows.map((row) => (
              <tr>
                {row.map((cell) => (
                  <td title={cell.length > 40 ? cell : undefined}>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div class="lf-row">
        <Button icon={Download} label="Excel" onClick={() => exportResults(".xlsx")} />
        <Button icon={Download} label="CSV" onClick={() => exportResults(".csv")} />
        {table.count > table.rows.length && <span class="lf-hint">{`${table.rows.length}/${table.count}`}</span>}
      </div>
    </>
  );
}
