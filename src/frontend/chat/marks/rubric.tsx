// A rubric under review: its total, and a full-width table to edit it.
import { Plus, Table, X } from "lucide";
import { useState } from "preact/hooks";
import { Button, FullWidth } from "../../shared/controls";
import { usePhrases } from "../../shared/phrases";
import type { OpenReview, ValueViewProps } from "../requests/value-views";
import { ScalarInput } from "../requests/values";
import type { Shape } from "../views.gen";
import type { TotalView } from "./views.gen";

type Row = Record<string, any>;

const KEY_COLUMNS = ["answer", "answer_type", "tolerance", "required_form"] as const;

const getColumnShape = (table: Shape | null | undefined, name: string) =>
  table?.item?.fields.find(([field]) => field === name)?.[1];

export function RubricTotal({ view, review }: ValueViewProps<TotalView>) {
  const t = usePhrases();
  const [isOpen, setOpen] = useState(false);
  const total = <strong role="status">{t("marks.outOf", { points: view.points })}</strong>;
  const isTable = ["question", "criterion", "points"].every((name) => getColumnShape(review?.shape, name));
  return (
    <div class="lf-rubric-total lf-row">
      {total}
      {isTable && <Button icon={Table} label={t("rubric.open")} onClick={() => setOpen(true)} />}
      {isOpen && review && isTable && (
        <FullWidth title={t("rubric.title")} onClose={() => setOpen(false)}>
          <RubricTable review={review} />
          <div class="lf-rubric-end lf-row">
            <span class="lf-title lf-hint">{t("rubric.usualLevels")}</span>
            {total}
            <Button variant="primary" label={t("rubric.done")} onClick={() => setOpen(false)} />
          </div>
        </FullWidth>
      )}
    </div>
  );
}

function RubricTable({ review: { value, setValue, shape, errors } }: { review: OpenReview }) {
  const t = usePhrases();
  const rows: Row[] = value;
  const levelsShape = getColumnShape(shape, "levels");
  const hasLevels = ["level", "points", "description"].every((name) => getColumnShape(levelsShape, name));
  const keysShape = getColumnShape(shape, "keys");
  const hasKeys = KEY_COLUMNS.every((name) => getColumnShape(keysShape, name));
  const titles = {
    question: t("rubric.question"),
    criterion: t("marks.criterion"),
    points: t("marks.points"),
    level: t("marks.level"),
    description: t("rubric.description"),
    answer: t("rubric.keyAnswer"),
    answer_type: t("rubric.keyType"),
    tolerance: t("rubric.keyTolerance"),
    required_form: t("rubric.keyForm"),
  };

  /** Create the controls of one row, of the rubric or of a criterion's levels. */
  const createRowControls = (
    table: Shape,
    list: Row[],
    setRows: (list: Row[]) => void,
    rowIndex: number,
    keyPath: string,
    label: string,
  ) => ({
    renderInput: (name: keyof typeof titles) => (
      <ScalarInput
        label={`${label}, ${titles[name]}`}
        shape={getColumnShape(table, name)!}
        value={list[rowIndex][name]}
        onChange={(cellValue) => setRows(list.with(rowIndex, { ...list[rowIndex], [name]: cellValue }))}
        error={errors[`${keyPath}/${name}`]}
      />
    ),
    removeButton: (
      <Button
        iconOnly
        icon={X}
        label={`${t("chat.remove")} ${label}`}
        onClick={() => setRows(list.toSpliced(rowIndex, 1))}
      />
    ),
  });

  function renderLevels(row: Row, index: number, label: string) {
    const levels: Row[] = row.levels ?? [];
    const setRows = (levels: Row[]) => setValue(rows.with(index, { ...row, levels }));
    const addLevel = () =>
      setRows([...levels, { level: "", points: levels.length ? "" : row.points, description: "" }]);
    return (
      <td>
        {levels.map((_, levelIndex) => {
          const name = `${label}, ${titles.level} ${levelIndex + 1}`;
          const { renderInput, removeButton } = createRowControls(
            levelsShape!,
            levels,
            setRows,
            levelIndex,
            `${index}/levels/${levelIndex}`,
            name,
          );
          return (
            <div class="lf-rubric-level">
              <div>{renderInput("level")}</div>
              <div>{renderInput("points")}</div>
              <div>{renderInput("description")}</div>
              {removeButton}
            </div>
          );
        })}
        <Button variant="quiet" icon={Plus} label={t("rubric.addLevel")} onClick={addLevel} />
        {hasKeys && renderKeys(row, index, label)}
      </td>
    );
  }

  function renderKeys(row: Row, index: number, label: string) {
    const keys: Row[] = row.keys ?? [];
    const setRows = (keys: Row[]) => setValue(rows.with(index, { ...row, keys }));
    const addKey = () => setRows([...keys, { answer: "", answer_type: "number", tolerance: "", required_form: "any" }]);
    return (
      <>
        <Button variant="quiet" icon={Plus} label={t("rubric.addKey")} onClick={addKey} />
        {keys.map((_, keyIndex) => {
          const keyPath = `${index}/keys/${keyIndex}`;
          const controls = createRowControls(keysShape!, keys, setRows, keyIndex, keyPath, `${label}.${keyIndex + 1}`);
          return (
            <div class="lf-rubric-key">
              {KEY_COLUMNS.map((name) => (
                <div>
                  <span class="lf-hint">{titles[name]}</span>
                  {controls.renderInput(name)}
                </div>
              ))}
              {controls.removeButton}
            </div>
          );
        })}
      </>
    );
  }

  const emptyRow = {
    question: rows.at(-1)?.question ?? "1",
    criterion: "",
    points: 1,
    ...(levelsShape && { levels: [] }),
  };
  return (
    <div class="lf-rubric lf-form">
      <table>
        <thead>
          <tr>
            <th class="lf-narrow">{titles.question}</th>
            <th>{titles.criterion}</th>
            <th class="lf-narrow">{titles.points}</th>
            {hasLevels && <th>{t("rubric.levelsTitle")}</th>}
            <td />
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => {
            const label = `${titles.criterion} ${index + 1}`;
            const { renderInput, removeButton } = createRowControls(shape!, rows, setValue, index, `${index}`, label);
            return (
              <tr>
                <td>{renderInput("question")}</td>
                <td>{renderInput("criterion")}</td>
                <td>{renderInput("points")}</td>
                {hasLevels && renderLevels(row, index, label)}
                <td>{removeButton}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
      <Button icon={Plus} label={t("rubric.addCriterion")} onClick={() => setValue([...rows, emptyRow])} />
    </div>
  );
}
