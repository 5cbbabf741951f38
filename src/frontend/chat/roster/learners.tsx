// The list of learners. Each row expands to an editor for corrections.
import { ChevronDown, ChevronRight, CircleAlert, Download, Upload, X } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { Button, Icon } from "../../shared/controls";
import { downloadEncoded } from "../../shared/download";
import { usePhrases } from "../../shared/phrases";
import { FileButton } from "../../shared/upload";
import { useRoster } from "./context";
import { blurOnEnter } from "./tables";
import type { RosterLearnerView } from "./views.gen";

const PAGE_SIZE = 100;
const getFileName = (key: string) => key.split("/").findLast(Boolean);

export function LearnerList() {
  const t = usePhrases();
  const { learners } = useRoster().roster;
  const [query, setQuery] = useState("");
  const [visibleCount, setVisibleCount] = useState(PAGE_SIZE);
  const [expandedName, setExpandedName] = useState<string | null>(null);
  const matches = learners
    .filter(({ name, id, submissions }) =>
      [name, id, ...submissions].join("\n").toLowerCase().includes(query.toLowerCase()),
    )
    .toSorted((a, b) => Number(!a.problem) - Number(!b.problem));
  return (
    <>
      <input
        type="search"
        aria-label={t("roster.search")}
        placeholder={t("roster.search")}
        onKeyDown={blurOnEnter}
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      <ul class="lf-list lf-roster-learners">
        {matches.slice(0, visibleCount).map((learner) => (
          <li key={learner.name}>
            <button
              type="button"
              class="lf-item"
              aria-expanded={expandedName === learner.name}
              onClick={() => setExpandedName(expandedName === learner.name ? null : learner.name)}
            >
              <Icon icon={expandedName === learner.name ? ChevronDown : ChevronRight} />
              <strong>{learner.name}</strong>
              <span class="lf-hint">{learner.id}</span>
              <span class="lf-hint">{learner.submissions.map(getFileName).join("; ")}</span>
            </button>
            {learner.problem && (
              <p class="lf-row lf-roster-problem">
                <Icon icon={CircleAlert} />
                {learner.problem}
              </p>
            )}
            {expandedName === learner.name && <LearnerEditor learner={learner} onRename={setExpandedName} />}
          </li>
        ))}
      </ul>
      {matches.length > visibleCount && (
        <Button label={t("roster.more")} onClick={() => setVisibleCount(visibleCount + PAGE_SIZE)} />
      )}
    </>
  );
}

function LearnerEditor({ learner, onRename }: { learner: RosterLearnerView; onRename: (name: string) => void }) {
  const t = usePhrases();
  const { field, roster, callAction, updateRoster, applyDecisions, uploadFiles } = useRoster();
  const { name } = learner;
  let suffix = 2;
  while (roster.learners.some((other) => other.name === `${name} (${suffix})`)) suffix++;
  const unusedName = `${name} (${suffix})`;
  const [text, setText] = useState<string>();
  useEffect(() => void callAction("_get_submission_text", field, name).then(setText), [roster]);
  const downloadOriginal = (key: string) =>
    callAction("_get_submission_original", field, name, key).then((file) => file && downloadEncoded(...file));
  return (
    <div class="lf-stack lf-roster-correction">
      <div class="lf-roster-fields">
        <TextBox
          label={t("roster.name")}
          value={name}
          required
          onChange={(newName) =>
            updateRoster("_rename_roster_learner", field, name, newName).then(() => onRename(newName))
          }
        />
        <TextBox label={t("roster.id")} value={learner.id} onChange={(id) => applyDecisions({ ids: { [name]: id } })} />
      </div>
      {learner.submissions.map((key) => (
        <div key={key} class="lf-roster-line">
          <span>{key}</span>
          <label>
            <span class="lf-hint">{t("roster.owner")}</span>
            <select value={name} onChange={(event) => applyDecisions({ owners: { [key]: event.currentTarget.value } })}>
              {roster.learners.map((other) => (
                <option value={other.name}>{other.name}</option>
              ))}
              {learner.submissions.length > 1 && <option value={unusedName}>{t("work.ownLearner")}</option>}
            </select>
          </label>
          <Button
            iconOnly
            icon={Download}
            label={t("roster.download", { name: key })}
            onClick={() => downloadOriginal(key)}
          />
          <Button icon={X} label={t("work.leaveOut")} onClick={() => applyDecisions({ leave_out: { [key]: true } })} />
        </div>
      ))}
      <div class="lf-row">
        <FileButton
          icon={Upload}
          accept={[]}
          multiple
          label={t("roster.replace")}
          onFiles={(files) =>
            uploadFiles(files).then(() => updateRoster("_replace_submissions", field, name, roster.fileCount))
          }
        />
      </div>
      {text && (
        <>
          <h4>{t("roster.modelGets")}</h4>
          <pre tabIndex={0}>{text}</pre>
        </>
      )}
    </div>
  );
}

interface TextBoxProps {
  label: string;
  value: string;
  required?: boolean;
  onChange: (value: string) => void;
}

function TextBox({ label, value, required, onChange }: TextBoxProps) {
  function commitValue({ currentTarget }: { currentTarget: HTMLInputElement }) {
    const inputValue = currentTarget.value.trim();
    if (required && !inputValue) currentTarget.value = value;
    else if (inputValue !== value) onChange(inputValue);
  }
  return (
    <label>
      <span class="lf-hint">{label}</span>
      <input key={value} defaultValue={value} maxLength={200} onKeyDown={blurOnEnter} onChange={commitValue} />
    </label>
  );
}
