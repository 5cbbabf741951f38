// Custom views for some values. `lessonflow.chat.value_views` determines when each applies.
import type { ComponentType } from "preact";
import { Marks } from "../marks";
import { RubricTotal } from "../marks/rubric";
import type { ReviewView } from "../views.gen";

export interface OpenReview extends ReviewView {
  setValue: (value: unknown) => void;
  /** Submits the decision with the current edits. If that fails, displays the error and resolves to false. */
  answerReview: (isApproved: boolean) => Promise<boolean>;
}

export interface ValueViewProps<View = any> {
  view: View;
  review: OpenReview | null;
}

export const VALUE_VIEWS: Record<string, ComponentType<ValueViewProps>> = { rubric: RubricTotal, marks: Marks };
