// One value of an expression, as a menu: a literal, a reference or a random value.
import { useSession } from "../../session";
import type { ReferenceView } from "../../views.gen";
import { useCodeToggle } from "./branches";
import { formatRandom, getReferenceLabel, isOperand, parseLiteral, parseRandom, type RandomValue } from "./comparison";
import { useOptimisticValue, useReferences } from "../control";
import { type Option, Select, TextBox, getBooleanOptions } from "../inputs";
import { parseNumber } from "../numbers";

const [NUMBER_OPTION, TEXT_OPTION, RANDOM_NUMBER_OPTION, RANDOM_ITEMS_OPTION] = ["1", '""', "random_int", "sample"];

interface Props {
  label: string;
  code: string;
  /** The type that the value must have. */
  kind?: ReferenceView["kind"];
  /** The label of the option for no value. Without it, a value is required. */
  unsetLabel?: string;
  /** Omits the literals and the random values. */
  isReferenceOnly?: boolean;
  commit: (code: string) => unknown;
}

export function Operand({ label, code, kind = "any", unsetLabel, isReferenceOnly, commit }: Props) {
  const { t } = useSession();
  const references = useReferences();
  const lists = references.filter((reference) => reference.kind === "list");
  const [literal, random] = [parseLiteral(code), parseRandom(code, references)];
  const literalOption = { number: NUMBER_OPTION, string: TEXT_OPTION }[typeof literal as string];
  const selected = literalOption ?? (random ? ("list" in random ? RANDOM_ITEMS_OPTION : RANDOM_NUMBER_OPTION) : code);
  const builtInOptions: Record<string, Option[]> = {
    number: [
      [NUMBER_OPTION, t("editor.aNumber")],
      [RANDOM_NUMBER_OPTION, t("editor.randomNumber")],
    ],
    string: [[TEXT_OPTION, t("editor.aText")]],
    boolean: getBooleanOptions(t),
    list: [
      ["[]", t("editor.emptyList")],
      ...lists.slice(0, 1).map((): Option => [RANDOM_ITEMS_OPTION, t("editor.randomItems")]),
    ],
  };
  const isAccepted = (otherKind: string) => [kind, otherKind].includes("any") || otherKind === kind;
  const options: Option[] = [
    ...(unsetLabel ? [["", unsetLabel] as Option] : []),
    ...Object.entries(builtInOptions).flatMap(([otherKind, group]) =>
      !isReferenceOnly && isAccepted(otherKind) ? group : [],
    ),
    ...references.filter((other) => isAccepted(other.kind)).map((other): Option => [other.code, other.label]),
  ];
  function selectOption(option: string) {
    if (option === RANDOM_NUMBER_OPTION) return commit(formatRandom({ low: "1", high: "10" }));
    return commit(option === RANDOM_ITEMS_OPTION ? formatRandom({ list: lists[0].code, count: "" }) : option);
  }
  const isNumeric = kind === "number" || (kind !== "string" && literalOption === NUMBER_OPTION);
  return (
    <div class="lf-operand">
      <div class="lf-row">
        <Select
          label={label}
          value={selected}
          placeholder={t("editor.chooseValue")}
          unlistedLabel={
            Object.values(builtInOptions)
              .flat()
              .find(([option]) => option === selected)?.[1] ?? getReferenceLabel(code, references)
          }
          options={options}
          commit={selectOption}
        />
        {literalOption && (
          <TextBox
            commitOnBlur
            label={t("editor.value")}
            value={String(literal)}
            commit={(text) => commit(JSON.stringify(isNumeric ? parseNumber(text) : text))}
          />
        )}
      </div>
      {random && <RandomInputs random={random} lists={lists} commit={(changed) => commit(formatRandom(changed))} />}
    </div>
  );
}

function RandomInputs(props: {
  random: RandomValue;
  lists: ReferenceView[];
  commit: (changed: RandomValue) => unknown;
}) {
  const { t } = useSession();
  const { random, lists, commit } = props;
  const renderInput = (key: string, label: string, value: string, placeholder?: string) => (
    <TextBox
      numeric
      commitOnBlur
      label={label}
      placeholder={placeholder}
      value={value}
      commit={(text) => commit({ ...random, [key]: text.trim() })}
    />
  );
  if ("low" in random)
    return (
      <div class="lf-row">
        {renderInput("low", t("key.minimum"), random.low)}
        <span>{t("editor.rangeTo")}</span>
        {renderInput("high", t("key.maximum"), random.high)}
      </div>
    );
  return (
    <div class="lf-row">
      {renderInput("count", t("editor.itemCount"), random.count, t("editor.allItems"))}
      <span>{t("editor.ofList")}</span>
      <Select
        label={t("editor.chooseList")}
        value={random.list}
        unlistedLabel={getReferenceLabel(random.list, lists)}
        options={lists.map(({ code, label }) => [code, label])}
        commit={(list) => commit({ ...random, list })}
      />
    </div>
  );
}

/** An expression that is one operand, or else is edited as code. */
export function ExpressionInput(props: Props) {
  const references = useReferences();
  const [code, setCode] = useOptimisticValue(props.code.trim(), props.commit);
  const { asCode, button, renderTextInput } = useCodeToggle(!code || isOperand(code, references));
  return (
    <div class="lf-row lf-tight lf-expression">
      {asCode ? (
        renderTextInput(props.label, props.code, props.commit)
      ) : (
        <Operand {...props} code={code} commit={setCode} />
      )}
      {button}
    </div>
  );
}
