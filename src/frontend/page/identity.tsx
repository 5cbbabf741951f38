// Who is at this computer: the requests that change it, and the question after a break.
import { useState } from "preact/hooks";
import { clearSessionValues } from "../lti/session";
import { Button, Notice, useFocusWithin } from "../shared/controls";
import { type PhraseKey, usePhrases } from "../shared/phrases";
import type { BreakQuestion } from "./socket";

/** Uses HTTP, because a WebSocket cannot set the cookie. Returns the error's phrase key if the request fails. */
export async function postIdentity(path: "leave" | "code" | "confirm", body = ""): Promise<PhraseKey | undefined> {
  const response = await fetch(path, { method: "POST", body }).catch(() => null);
  if (!response) return "chat.offline";
  if (response.status === 429) return "learner.tooManyCodes";
  if (!response.ok) return path === "confirm" ? "learner.wrongName" : "learner.wrongCode";
  if (path !== "confirm") clearSessionValues();
  location.reload();
}

export function SingleFieldForm(props: {
  label: string;
  buttonLabel: string;
  value?: string;
  submit: (text: string) => void;
}) {
  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    props.submit(new FormData(event.currentTarget as HTMLFormElement).get("text") as string);
  }
  return (
    <form class="lf-row" onSubmit={onSubmit}>
      <input
        name="text"
        required
        maxLength={80}
        autocomplete="off"
        aria-label={props.label}
        placeholder={props.label}
        defaultValue={props.value}
      />
      <Button submit label={props.buttonLabel} />
    </form>
  );
}

/** Displays nothing of the previous learner, not even their name. */
export function IdentityCheck({ question }: { question: BreakQuestion }) {
  const t = usePhrases();
  const ref = useFocusWithin<HTMLElement>("input, button");
  const [errorKey, setErrorKey] = useState<PhraseKey>();
  const post = (...request: Parameters<typeof postIdentity>) => postIdentity(...request).then(setErrorKey);
  const helpKeys = { name: "learner.confirmName", "yes-no": "learner.confirmYesNo", code: "learner.haveCode" } as const;
  return (
    <section class="lf-identity" ref={ref}>
      <h1>{t("learner.stillYou")}</h1>
      <p>{t(helpKeys[question])}</p>
      {question === "yes-no" ? (
        <Button label={t("learner.itIsMe")} onClick={() => post("confirm")} />
      ) : (
        <SingleFieldForm
          label={t(question === "name" ? "learner.nameOrCode" : "learner.code")}
          buttonLabel={t("chat.goOn")}
          submit={(text) => post(question === "name" ? "confirm" : "code", text)}
        />
      )}
      {errorKey && <Notice tone="error" text={t(errorKey)} />}
      {question !== "code" && <Button label={t("learner.someoneElse")} onClick={() => post("leave")} />}
    </section>
  );
}
