import { ChevronsDownUp, ChevronsUpDown, Maximize, Minus, Plus } from "lucide";
import type { ComponentChildren } from "preact";
import { Button } from "../../shared/controls";
import { usePhrases } from "../../shared/phrases";
import type { Canvas } from "./canvas";
import type { GroupState } from "./groups";
import type { GroupView } from "../views.gen";

interface Props extends GroupState {
  canvas: Canvas | null;
  groups: GroupView[];
  children?: ComponentChildren;
}

/** The buttons in the canvas's corner. */
export function ViewControls({ canvas, groups, collapsedGroups, setGroupsOpen, children }: Props) {
  const t = usePhrases();
  const areAllCollapsed = collapsedGroups.size === groups.length;
  const groupIds = groups.map((group) => group.id);
  return (
    <div class="lf-float lf-view" role="group" aria-label={t("editor.view")}>
      {groups.length > 0 && (
        <Button
          iconOnly
          icon={areAllCollapsed ? ChevronsUpDown : ChevronsDownUp}
          label={t(areAllCollapsed ? "editor.openGroups" : "editor.collapseGroups")}
          onClick={() => (canvas!.enableAutoFit(), setGroupsOpen(groupIds, areAllCollapsed))}
        />
      )}
      <Button iconOnly icon={Plus} label={t("editor.zoomIn")} onClick={() => canvas!.zoom(1.25)} />
      <Button iconOnly icon={Minus} label={t("editor.zoomOut")} onClick={() => canvas!.zoom(0.8)} />
      <Button iconOnly icon={Maximize} label={t("editor.fit")} onClick={() => canvas!.fit()} />
      {children}
    </div>
  );
}
