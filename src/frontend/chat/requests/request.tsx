// The part of a request for input that is displayed in the transcript: a form, or a value to edit.
import type { RefObject } from "preact";
import { useOptionalView, useView } from "../../shared/connection";
import { useActions } from "../actions";
import { useDraft } from "../drafts";
import { Form } from "./form";
import { type OpenReview, VALUE_VIEWS } from "./value-views";
import { ValueEditor } from "./values";

interface Props {
  /** The id of the last message. */
  previousMessageId: string | null;
  sendMessage: (text: string) => Promise<boolean>;
  /** Set to the edit that Python has not received yet, which the next message then includes. */
  unsavedEdit: RefObject<unknown>;
}

export function InputRequest({ previousMessageId, sendMessage, unsavedEdit }: Props) {
  const { callAction } = useActions();
  const { request } = useView("_input");
  const { question = "", review = null, buttons = [] } = request ?? {};
  const savedValue = review?.value ?? null;
  const [value, setDraft] = useDraft(question, savedValue, (value) => callAction("_edit_review", value, question));
  unsavedEdit.current = value === savedValue ? null : value;
  const setValue = (value: unknown) => setDraft((unsavedEdit.current = value));
  const answerReview = (isApproved: boolean) =>
    sendMessage(buttons.find(({ isAffirmative }) => isAffirmative === isApproved)!.label);
  return (
    <>
      <ValueViews review={review && { ...review, value, setValue, answerReview }} />
      {!!request?.fields.length && <Form key={question} request={request} previousMessageId={previousMessageId} />}
    </>
  );
}

function ValueViews({ review }: { review: OpenReview | null }) {
  const extras = Object.entries(useOptionalView("_extras") ?? {});
  return (
    <>
      {review?.shape && (
        <div class="lf-form lf-review">
          <ValueEditor
            {...review}
            shape={review.shape}
            errors={review.errors}
            label={review.name.replaceAll("_", " ")}
            onChange={review.setValue}
          />
        </div>
      )}
      {extras.map(([name, view]) => {
        const Component = VALUE_VIEWS[name];
        return <Component key={name} view={view} review={review} />;
      })}
    </>
  );
}
