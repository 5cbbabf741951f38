// One learner's chat, with its documents and uploaded files.
import { Download, Flag, Paperclip, Trash2, X } from "lucide";
import { useState } from "preact/hooks";
import { useActions } from "../chat/actions";
import { MessageBubble } from "../chat/messages";
import { Button, Dialog, Icon, Notice } from "../shared/controls";
import { downloadEncoded } from "../shared/download";
import { Markdown } from "../shared/markdown";
import { usePhrases } from "../shared/phrases";
import { FlagText, getFlagKey } from "./flags";
import { getLearnerName, useTimeFormatter } from "./learner-table";
import type { ChatChoice, FileView, LearnerDetailView, LearnerRowView } from "./views.gen";

interface Props {
  row: LearnerRowView;
  learnerDetail: LearnerDetailView;
  onOpen: (learner: string, run?: string) => void;
  onDelete: () => void;
}

export function LearnerPanel({ row, learnerDetail, onOpen, onDelete }: Props) {
  const t = usePhrases();
  const formatTime = useTimeFormatter();
  const { callAction, runAction, requestConfirmation } = useActions();
  const [file, setFile] = useState<FileView & { index: number }>();
  const name = getLearnerName(row, t);
  const describeChat = ({ assignment, attempt, points, started, hidden }: ChatChoice) =>
    [
      assignment,
      attempt && t("class.attempt", { number: attempt }),
      points && t("class.pointsOf", { points: points[0], most: points[1] }),
      hidden ? t("class.hiddenChat", { time: formatTime(started) }) : formatTime(started),
    ]
      .filter(Boolean)
      .join(" · ");
  return (
    <section class="lf-class-side" aria-label={name}>
      <div class="lf-bar">
        <h4 class="lf-title">{name}</h4>
        <Button
          iconOnly
          icon={Trash2}
          label={t("class.delete")}
          onClick={() =>
            requestConfirmation({
              title: "class.delete",
              warning: "class.deleteWarning",
              buttonLabel: "chat.delete",
              onConfirm: onDelete,
            })
          }
        />
        <Button iconOnly icon={X} label={t("chat.close")} onClick={() => onOpen("")} />
      </div>
      <div class="lf-messages" role="log" aria-label={t("chat.conversation")} tabIndex={0}>
        <div>
          {learnerDetail.code && (
            // Collapsed, because this screen may be projected.
            <details key={learnerDetail.learner} class="lf-hint">
              <summary>{t("class.code")}</summary>
              {learnerDetail.code}
            </details>
          )}
          <details key={`consent ${learnerDetail.learner}`} class="lf-hint">
            <summary>{t("class.consent")}</summary>
            <select
              aria-label={t("class.consent")}
              value={JSON.stringify(learnerDetail.consent)}
              onChange={(event) => runAction("set_consent", row.learner, JSON.parse(event.currentTarget.value))}
            >
              <option value="null">{t("class.consentUnset")}</option>
              <option value="true">{t("class.consentYes")}</option>
              <option value="false">{t("class.consentNo")}</option>
            </select>
          </details>
          {learnerDetail.chats.some((chat, index) => index || chat.assignment) && (
            <select
              aria-label={t("chat.earlier")}
              value={learnerDetail.run}
              onChange={(event) => onOpen(row.learner, event.currentTarget.value)}
            >
              {learnerDetail.chats.map((chat) => (
                <option value={chat.id}>{describeChat(chat)}</option>
              ))}
            </select>
          )}
          {learnerDetail.documents.map(({ title, text }) => (
            <details key={title} class="lf-fold">
              <summary>{title}</summary>
              <Markdown text={text} />
            </details>
          ))}
          {learnerDetail.files.map((name, index) => (
            <Button
              icon={Paperclip}
              label={name}
              onClick={() =>
                callAction("_get_file", learnerDetail.run, index).then((view) => setFile(view && { ...view, index }))
              }
            />
          ))}
          {!!learnerDetail.transcript?.hidden && (
            <p class="lf-hint">{t("class.moreInExport", { count: learnerDetail.transcript.hidden })}</p>
          )}
          {learnerDetail.transcript?.messages.map((message) => (
            <MessageBubble key={message.id} message={message} />
          ))}
          {learnerDetail.detachedFlags.map((flag) => (
            <div key={getFlagKey(flag).join()} class="lf-notice lf-notice-info">
              <Icon icon={Flag} />
              <FlagText flag={flag} />
            </div>
          ))}
          {learnerDetail.error && <Notice tone="error" text={learnerDetail.error} />}
        </div>
      </div>
      {file && (
        <Dialog wide title={file.name} onClose={() => setFile(undefined)}>
          <div class="lf-handed-in" tabIndex={0} role="document" aria-label={file.name}>
            {file.text}
            {file.images.map((image) => (
              <img src={image} alt={file.name} />
            ))}
          </div>
          <div class="lf-row lf-end">
            {file.hasOriginal && (
              <Button
                icon={Download}
                label={t("class.downloadFile")}
                onClick={async () =>
                  downloadEncoded(file.name, await callAction("_download_file", learnerDetail.run, file.index))
                }
              />
            )}
            <Button label={t("chat.close")} onClick={() => setFile(undefined)} />
          </div>
        </Dialog>
      )}
    </section>
  );
}
