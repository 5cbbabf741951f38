// The controls of a question node.
import { Dices, Upload } from "lucide";
import { useMemo, useState } from "preact/hooks";
import { Button, Notice, StatusIcon } from "../../../shared/controls";
import { useConnection } from "../../../shared/connection";
import { Markdown } from "../../../shared/markdown";
import type { ActionResult } from "../../../shared/protocol";
import { FileButton } from "../../../shared/upload";
import { useActionResult, useSession } from "../../session";
import type { Data, Node } from "../../types";
import { type ControlProps, useOptimisticValue, useSetValue } from "../control";
import { TextArea, TextBox } from "../inputs";
import { ExpressionInput } from "../expressions/operand";
import { AddButton, RemoveButton } from "../rows";
import { useUpload } from "../uploads";

const ANSWER_TYPES_BY_KEY: Record<string, string[]> = {
  options: ["choice"],
  shuffle_options: ["choice"],
  tolerance: ["number"],
  required_form: ["number", "expression"],
  case_sensitive: ["text"],
  model_settings: ["open"],
};
/** The keys that the record in `source` can supply. */
const CONTENT_KEYS = new Set(
  "text answer_type options answer tolerance required_form case_sensitive hints explanation points".split(" "),
);
const ANSWER_EXAMPLES = {
  text: "editor.exampleText",
  number: "editor.exampleNumber",
  expression: "editor.exampleExpression",
  open: "editor.exampleOpen",
} as const;
const VERDICTS = {
  correct: ["done", "editor.trialCorrect"],
  incorrect: ["error", "editor.trialIncorrect"],
  unclear: ["waiting", "editor.trialUnclear"],
  other: ["skipped", "editor.trialOther"],
  judged: ["pending", "editor.trialJudged"],
} as const;

/** The file may have a single template in place of a list. */
const toList = (value: string | string[]) => (typeof value === "string" ? [value] : value);

/** Returns null if the type comes from the record in `source`. */
const getAnswerType = (data: Data): string | null =>
  data.answer_type ?? (data.source ? null : data.options.length ? "choice" : "text");

/** Returns whether `key` has any effect on the question with these keys. */
export function isQuestionKeyUsed(key: string, data: Data): boolean {
  const answerType = getAnswerType(data);
  if (key === "hints" || key === "explanation" || key === "max_attempts") return data.feedback;
  // The checkboxes of the options stand in for the answers, unless an answer is not among them.
  if (key === "answer" && answerType === "choice")
    return toList(data.answer).some((answer) => answer && !toList(data.options).includes(answer));
  return answerType === null || (ANSWER_TYPES_BY_KEY[key]?.includes(answerType) ?? true);
}

/** A question is either written in the node or read from `source`. The keys for the other way are collapsed. */
export const isQuestionKeySecondary = (key: string, data: Data): boolean =>
  data.source ? CONTENT_KEYS.has(key) : key === "source" && data.text !== "";

export function Answers({ control, value, path, node }: ControlProps) {
  const { t } = useSession();
  const setValue = useSetValue();
  const answers = value.length ? toList(value) : [""];
  const example = ANSWER_EXAMPLES[getAnswerType(node!.data) as "text"];
  return (
    <div class="lf-stack lf-list">
      {answers.map((answer, index) => {
        const name = index ? t("place.numbered", { title: control.title, number: index + 1 }) : control.title;
        return (
          <div key={index} class="lf-row lf-tight" data-key={index}>
            <TextArea
              code="template"
              label={name}
              placeholder={example && t(example)}
              value={answer}
              commit={(text) => setValue([...path, index], text)}
            />
            {answers.length > 1 && <RemoveButton name={name} path={[...path, index]} />}
          </div>
        );
      })}
      {answers.at(-1) && <AddButton label={t("editor.addAnswer")} call={["append", [path, ""]]} />}
    </div>
  );
}

export function Hints({ value, path }: ControlProps) {
  const { t } = useSession();
  const setValue = useSetValue();
  return (
    <div class="lf-stack lf-list">
      {toList(value).map((hint, index) => {
        const name = t("place.hint", { number: index + 1 });
        return (
          <div key={index} class="lf-row lf-tight" data-key={index}>
            <TextArea
              code="template"
              allowsImages
              label={name}
              placeholder={name}
              value={hint}
              commit={(text) => setValue([...path, index], text)}
            />
            <RemoveButton name={name} path={[...path, index]} />
          </div>
        );
      })}
      <AddButton label={t("editor.addHint")} call={["append", [path, ""]]} />
    </div>
  );
}

export function AnswerOptions({ value, path, node }: ControlProps) {
  const { edit, t } = useSession();
  const answers = toList(node!.data.answer);
  return (
    <div class="lf-stack lf-list">
      {toList(value).map((option, index) => {
        const name = t("place.option", { number: index + 1 });
        return (
          <div key={index} class="lf-row lf-tight" data-key={index}>
            <TextArea
              code="template"
              commitOnBlur
              label={name}
              placeholder={name}
              value={option}
              commit={(text) => edit(["set_option", [node!.id, index, text]])}
            />
            <CorrectCheckbox
              label={t("editor.isCorrect", { name })}
              isChecked={option !== "" && answers.includes(option)}
              commit={(isChecked) => edit(["set_option_correct", [node!.id, index, isChecked]])}
            />
            <RemoveButton name={name} path={[...path, index]} call={["set_option", [node!.id, index, null]]} />
          </div>
        );
      })}
      <AddButton label={t("editor.addOption")} call={["append", [path, ""]]} />
    </div>
  );
}

function CorrectCheckbox(props: { label: string; isChecked: boolean; commit: (isChecked: boolean) => unknown }) {
  const [isChecked, setIsChecked] = useOptimisticValue(props.isChecked, props.commit);
  return (
    <input
      type="checkbox"
      aria-label={props.label}
      title={props.label}
      checked={isChecked}
      onChange={(event) => setIsChecked(event.currentTarget.checked)}
    />
  );
}

export function QuestionSource({ control, value, path, node }: ControlProps) {
  const { doc, t } = useSession();
  const kernel = useConnection();
  const setValue = useSetValue();
  const [report, setReport] = useState<ActionResult<"_upload_questions">>();
  const { uploadFiles, progressNotice, errorNotices } = useUpload((file, offset, chunk) =>
    kernel.call("_upload_questions", node!.id, file.name, file.size, offset, chunk),
  );
  const hasRecords = doc.references.some(({ kind }) => kind === "record");
  return (
    <>
      {(value || hasRecords) && (
        <ExpressionInput
          isReferenceOnly
          kind="record"
          label={control.title}
          unsetLabel={t("editor.ownQuestion")}
          code={value}
          commit={(code) => setValue(path, code || null)}
        />
      )}
      {progressNotice ||
        // An upload replaces the node's own question, so it is not offered once there is one.
        ((value || !node!.data.text) && (
          <FileButton
            icon={Upload}
            label={t(value ? "editor.replaceBank" : "editor.uploadBank")}
            accept={[]}
            onFiles={async (files) => (setReport(undefined), setReport((await uploadFiles(files))[0]))}
          />
        ))}
      {errorNotices}
      {report && <Notice text={t("editor.imported", { count: report.questionCount })} />}
      {report && report.skipped.length > 0 && (
        <Notice tone="error" text={[t("editor.skippedQuestions"), ...report.skipped].join("\n")} />
      )}
      {report && report.changed.length > 0 && (
        <Notice text={[t("editor.changedQuestions"), ...report.changed].join("\n")} />
      )}
    </>
  );
}

/** The question as a learner gets it, and a box that shows how a reply is read and judged. */
export function AnswerTrial({ node }: { node: Node }) {
  const { doc, t } = useSession();
  const [reply, setReply] = useState("");
  const [seed, setSeed] = useState(0);
  const trial = useActionResult("_try_answer", [node.id, reply, seed], [doc]);
  const dataUrls = useActionResult("_load_images", [trial?.question ?? ""], [String(doc.settings.images)]);
  const images = useMemo(() => new Map(dataUrls), [dataUrls]);
  const verdict = trial?.verdict && VERDICTS[trial.verdict as "correct"];
  return (
    <div class="lf-group lf-trial" role="group" aria-label={t("editor.tryAnswer")}>
      <div class="lf-row lf-tight">
        <strong class="lf-title">{t("editor.tryAnswer")}</strong>
        {(node.data.source || JSON.stringify(node.data).includes("{{")) && (
          <Button iconOnly icon={Dices} label={t("editor.anotherExample")} onClick={() => setSeed(seed + 1)} />
        )}
      </div>
      {trial?.error && <Notice tone="error" text={trial.error} />}
      {trial && !trial.error && !trial.question && <p class="lf-hint">{t("editor.trialIncomplete")}</p>}
      {trial?.question && (
        <>
          <Markdown text={trial.question} images={images} />
          <div class="lf-hint">
            <Markdown text={`${t("key.answer")}: ${trial.expected}`} />
          </div>
        </>
      )}
      <TextBox
        label={t("editor.trialReply")}
        placeholder={t("editor.trialReply")}
        value={reply}
        commit={(text) => (setReply(text), null)}
      />
      <div role="status">
        {verdict && (
          <p class="lf-row">
            <StatusIcon status={verdict[0]} />
            <strong>{t(verdict[1])}</strong>
          </p>
        )}
        {verdict && <Markdown text={trial.feedback} />}
      </div>
    </div>
  );
}
