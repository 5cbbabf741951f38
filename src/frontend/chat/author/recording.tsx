import { Play } from "lucide";
import { Button, Notice } from "../../shared/controls";
import { useActions } from "../actions";
import { usePhrases } from "../../shared/phrases";
import type { RecordingView } from "../views.gen";

/** Replaces the composer, so that a recording is not mistaken for a live model. */
export function RecordingBar({ label, more }: RecordingView) {
  const t = usePhrases();
  const { runAction } = useActions();
  return (
    <Notice text={label}>
      <div class="lf-row">
        {more && (
          <Button
            variant="primary"
            icon={Play}
            label={t("chat.next")}
            onClick={() => runAction("_advance_recording")}
          />
        )}
        <Button label={t("chat.endRecording")} onClick={() => runAction("_start_new_run")} />
      </div>
    </Notice>
  );
}
