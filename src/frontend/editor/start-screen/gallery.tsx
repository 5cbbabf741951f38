// The start screen.
import { FilePlus, type IconNode, Languages, Upload, WandSparkles } from "lucide";
import { useState } from "preact/hooks";
import { Button, Icon } from "../../shared/controls";
import { useConnection } from "../../shared/connection";
import { type PhraseKey, usePhrases } from "../../shared/phrases";
import { FileButton, sendInChunks } from "../../shared/upload";
import { LanguageMenu } from "../language";
import { Plan } from "./plan";
import type { Session, ShowToast } from "../session";
import type { CardView, FormsView, GalleryView } from "../views.gen";
import { WorkflowCards } from "../workflow-card";

interface Props {
  gallery: GalleryView;
  forms: FormsView;
  callAction: Session["callAction"];
  showToast: ShowToast;
  canReturn: boolean;
}

export function Gallery({ gallery, forms, callAction, showToast, canReturn }: Props) {
  const kernel = useConnection();
  const t = usePhrases();
  const [isUploading, setIsUploading] = useState(false);
  const [overlay, setOverlay] = useState<"language" | "plan" | null>(null);

  async function uploadWorkflow([file]: File[]) {
    setIsUploading(true);
    try {
      const path = await sendInChunks(file, (chunk, offset) =>
        kernel.call("_upload_workflow", file.name, file.size, offset, chunk),
      );
      if (path) showToast(t("editor.openAgain", { file: path }));
      else showToast(t("editor.emptyFile", { name: file.name }), "error");
    } catch (error) {
      showToast((error as Error).message, "error");
    }
    setIsUploading(false);
  }

  const renderStartOption = (icon: IconNode, title: PhraseKey, help: PhraseKey, onClick: () => void) => (
    <button class="lf-card lf-way" onClick={onClick}>
      <Icon icon={icon} />
      <strong>{t(title)}</strong>
      <span>{t(help)}</span>
    </button>
  );
  const renderSection = (
    title: PhraseKey,
    cards: CardView[],
    action: "load" | "_recover_draft",
    withSource = false,
  ) => <WorkflowCards {...{ title, cards, forms, withSource }} onChoose={(card) => callAction(action, card.source)} />;
  const startScreen = (
    <div class="lf-gallery">
      <div class="lf-row">
        <h3 class="lf-title">{t("editor.whatToBuild")}</h3>
        <FileButton
          icon={Upload}
          label={t(isUploading ? "editor.opening" : "editor.uploadWorkflow")}
          accept={[".zip", ".yaml", ".yml", ".json"]}
          onFiles={uploadWorkflow}
        />
        {canReturn && (
          <Button label={t("editor.backToCanvas")} onClick={() => callAction("_set_gallery_open", false)} />
        )}
        <Button iconOnly icon={Languages} label={t("editor.language")} onClick={() => setOverlay("language")} />
      </div>
      <div class="lf-cards lf-ways">
        {renderStartOption(WandSparkles, "plan.title", "plan.card", () => setOverlay("plan"))}
        {renderStartOption(FilePlus, "editor.blank", "editor.blankHelp", () => callAction("load", "blank"))}
      </div>
      {renderSection("editor.strays", gallery.orphanedDrafts, "_recover_draft")}
      {renderSection("editor.inDirectory", gallery.files, "load", true)}
      {renderSection("editor.presets", gallery.presets, "load")}
      {overlay === "language" && <LanguageMenu at={[Infinity, 50]} onClose={() => setOverlay(null)} />}
    </div>
  );
  return (
    <>
      {overlay !== "plan" && startScreen}
      <Plan hidden={overlay !== "plan"} showToast={showToast} onClose={() => setOverlay(null)} />
    </>
  );
}
