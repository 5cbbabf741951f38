// The results of a study or of a prompt optimization.
import { Download } from "lucide";
import { Button, Dialog, Notice } from "../../shared/controls";
import { downloadEncoded } from "../../shared/download";
import { useSession } from "../session";
import type { BenchSetup, ResultsView } from "./views.gen";
import { useSetValue } from "../panel/control";

const GAIN_PHRASES = {
  real: "bench.realGain",
  worse: "bench.worse",
  chance: "bench.noGain",
  none: "bench.noneFound",
} as const;

/** The lowest and highest level of a rubric's scale, or null for a share. */
type Bounds = [number, number] | null;

const formatPosition = (value: number, bounds: Bounds) =>
  `${Math.round(100 * (bounds ? (value - bounds[0]) / (bounds[1] - bounds[0]) : value))}%`;
const formatScore = (value: number | null, bounds: Bounds) =>
  value === null ? "–" : bounds ? value.toFixed(1) : formatPosition(value, null);
const formatDifference = (value: number | null, bounds: Bounds) =>
  value === null ? "?" : bounds ? value.toFixed(1) : Math.round(100 * value);

function Table({ title, rows }: { title: string; rows: Record<string, unknown>[] }) {
  if (!rows.length) return null;
  const columns = [...new Set(rows.flatMap(Object.keys))];
  return (
    <div class="lf-control">
      <strong>{title}</strong>
      <table class="lf-table" aria-label={title}>
        <thead>
          <tr>
            {columns.map((name) => (
              <th>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {columns.map((name) => (
                <td>{String(row[name] ?? "").slice(0, 300)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function ResultsDialog(props: { node: string; setup: BenchSetup; results: ResultsView; onClose: () => void }) {
  const { node, setup, results, onClose } = props;
  const { callAction, t } = useSession();
  const setValue = useSetValue();
  const exportStudy = async (suffix: string) =>
    downloadEncoded(`${node}${suffix}`, await callAction("_export_study", suffix));
  const renderAdoptButton = (name: string) =>
    results.prompts[name] === setup.prompt ? (
      <span class="lf-hint">{t("bench.inUse")}</span>
    ) : (
      <Button label={t("bench.adopt", { name })} onClick={() => setValue(setup.promptPath!, results.prompts[name])} />
    );
  return (
    <Dialog wide title={t("bench.results")} onClose={onClose}>
      <div class="lf-row">
        <Button label={t("bench.close")} onClick={onClose} />
        <span class="lf-title" />
        <Button icon={Download} label="Excel" onClick={() => exportStudy(".xlsx")} />
        <Button icon={Download} label="CSV" onClick={() => exportStudy(".csv")} />
      </div>
      {results.gain && (
        <Notice text={`${t(GAIN_PHRASES[results.gain])} ${t("bench.unseen", { count: results.cases })}`} />
      )}
      {results.warning && <Notice text={results.warning} />}
      {results.gain && results.gain !== "none" && (
        <div class="lf-sides">
          {Object.entries(results.prompts).map(([name, text]) => (
            <div class="lf-control">
              <strong>{name}</strong>
              <p class="lf-bench-text">{text}</p>
            </div>
          ))}
        </div>
      )}
      <table class="lf-table lf-scores" aria-label={t("bench.scores")}>
        <tbody>
          {results.summary.map((row) => (
            <tr>
              <th>
                {row.model ? `${row.prompt}, ${row.model}` : row.prompt}
                <br />
                <span class="lf-hint">
                  {row.scored_by === "model-judged" ? t("bench.judged", { name: row.field }) : row.field}
                  {row.errors > 0 && `, ${t("bench.failed", { count: row.errors })}`}
                </span>
              </th>
              <td>
                {row.low !== null && (
                  <div
                    class="lf-interval"
                    style={{
                      "--low": formatPosition(row.low, row.bounds),
                      "--high": formatPosition(row.high, row.bounds),
                      "--at": formatPosition(row.value, row.bounds),
                    }}
                  />
                )}
              </td>
              <td>
                <strong>{formatScore(row.value, row.bounds)}</strong>{" "}
                <span class="lf-hint">
                  {t("bench.interval", {
                    low: formatScore(row.low, row.bounds),
                    high: formatScore(row.high, row.bounds),
                  })}
                </span>
                {row.missed_threshold !== null && (
                  <div>{t("bench.belowThreshold", { threshold: formatScore(row.missed_threshold, row.bounds) })}</div>
                )}
              </td>
              <td>{setup.promptPath && renderAdoptButton(row.prompt)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {results.comparisons
        .filter((row) => row.p !== null && results.gain !== "none")
        .map(({ field, model, prompt, a, b, a_better, b_better, difference, low, high, p, is_significant }) => {
          const bounds = (!results.gain && results.summary.find((row) => row.field === field)?.bounds) || null;
          const scope = results.summary[0]?.model ? ` (${model ?? prompt})` : "";
          return (
            <p class="lf-hint">
              {t("bench.compared", {
                ...{ a, b, better: b_better, worse: a_better, points: formatDifference(difference, bounds) },
                field: results.gain ? t("bench.meanScore") : field + scope,
                interval: t("bench.interval", {
                  low: formatDifference(low, bounds),
                  high: formatDifference(high, bounds),
                }),
              })}{" "}
              {t(is_significant ? "bench.notChance" : "bench.maybeChance", { p: p.toPrecision(2) })}
            </p>
          );
        })}
      <Table title={t("bench.grid")} rows={results.grid} />
      <Table title={t("bench.confusion")} rows={results.confusion} />
    </Dialog>
  );
}
