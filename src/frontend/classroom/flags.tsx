// The flags that the teacher has not seen: urgent ones first, then the other unread messages as one group.
import { Flag } from "lucide";
import { useState } from "preact/hooks";
import { useActions } from "../chat/actions";
import { getFlagLabel } from "../chat/help";
import { Button, Icon } from "../shared/controls";
import { usePhrases } from "../shared/phrases";
import { getLearnerName, useTimeFormatter } from "./learner-table";
import type { FlagView, LearnerRowView } from "./views.gen";

export const getFlagKey = ({ run, messageId, name }: FlagView): [string, string, string] => [run, messageId, name];

export function FlagText({ flag, learnerName }: { flag: FlagView; learnerName?: string }) {
  const t = usePhrases();
  const formatTime = useTimeFormatter();
  const { callAction } = useActions();
  const [fullText, setFullText] = useState<string>();
  const label = flag.name === "(unread)" && flag.isUrgent ? t("flag.unreadUrgent") : getFlagLabel(flag.name, t);
  return (
    <span>
      {learnerName && <strong>{learnerName} </strong>}
      <span class="lf-hint">{`${label} · ${formatTime(flag.time)}`}</span>
      {flag.message && <span class="lf-flag-text">{fullText ?? flag.message}</span>}
      {flag.isTruncated && fullText === undefined && (
        <Button
          variant="quiet"
          label={t("flag.showAll")}
          onClick={() => callAction("_get_flag_text", getFlagKey(flag)).then(setFullText)}
        />
      )}
    </span>
  );
}

interface Props {
  rows: LearnerRowView[];
  onOpen: (learner: string, run?: string) => void;
  markSeen: (flags: FlagView[]) => void;
}

export function Flags({ rows, onOpen, markSeen }: Props) {
  const t = usePhrases();
  const entries = rows.flatMap((row) => row.flags.map((flag) => ({ flag, learnerName: getLearnerName(row, t) })));
  const otherEntries = entries.filter(({ flag }) => !flag.isUrgent);
  return (
    <>
      {entries
        .filter(({ flag }) => flag.isUrgent)
        .map(({ flag, learnerName }) => (
          <div key={getFlagKey(flag).join()} class="lf-notice lf-notice-error" role="alert">
            <Icon icon={Flag} />
            <FlagText flag={flag} learnerName={learnerName} />
            <Button label={t("class.openChat")} onClick={() => onOpen(flag.learner, flag.run)} />
            <Button label={t("class.seen")} onClick={() => markSeen([flag])} />
          </div>
        ))}
      {otherEntries.length > 0 && (
        <details class="lf-unread" open>
          <summary>{t("class.unreadCount", { count: otherEntries.length })}</summary>
          <ul tabIndex={0}>
            {otherEntries.map(({ flag, learnerName }) => (
              <li key={getFlagKey(flag).join()}>
                <FlagText flag={flag} learnerName={learnerName} />
              </li>
            ))}
          </ul>
          <Button label={t("class.allSeen")} onClick={() => markSeen(otherEntries.map(({ flag }) => flag))} />
        </details>
      )}
    </>
  );
}
