// The components of a panel's tables.
import { ArrowDown, ArrowUp, Plus, Trash2 } from "lucide";
import type { ComponentChildren } from "preact";
import { Button } from "../../shared/controls";
import { type Call, useSession } from "../session";
import type { Path } from "../types";
import { TextBox } from "./inputs";
import { Notices, useProblems } from "./problems";

/** One entry of a table or a list, with its problems. With `quiet`, the parent entry displays them. */
export function Row(props: { label: string; path: Path; quiet?: boolean; children: ComponentChildren }) {
  const getProblems = useProblems();
  return (
    <div class="lf-group" role="group" aria-label={props.label} data-key={props.path.at(-1)}>
      {props.children}
      {!props.quiet && <Notices problems={getProblems(props.path)} />}
    </div>
  );
}

/** Removes the value at `path`, with `call` if that takes more than deleting it. */
export function RemoveButton({ name, path, call = ["set", [path, null]] }: { name: string; path: Path; call?: Call }) {
  const { edit, t } = useSession();
  return <Button iconOnly icon={Trash2} label={t("editor.remove", { name })} onClick={() => edit(call)} />;
}

/** The name of the entry at `path`, and its remove button. Renaming also updates every reference to it. */
export function NameRow(props: {
  label: string;
  path: Path;
  rename?: (name: string) => Call;
  children?: ComponentChildren;
}) {
  const { edit } = useSession();
  const { path, rename = (text): Call => ["rename_key", [path, text]] } = props;
  const name = String(path.at(-1));
  return (
    <div class="lf-row">
      <TextBox commitOnBlur label={props.label} value={name} commit={(text) => edit(rename(text))} />
      {props.children}
      <RemoveButton name={name} path={path} />
    </div>
  );
}

/** For a branch or an option, at `path` in a list of `count`. */
export function OrderButtons({ name, path, count }: { name: string; path: Path; count: number }) {
  const { edit, t } = useSession();
  const index = path.at(-1) as number;
  const moveEntry = (offset: number) => edit(["move_branch", [path[1], index, index + offset]]);
  return (
    <>
      <Button iconOnly icon={ArrowUp} label={t("editor.moveUp")} disabled={!index} onClick={() => moveEntry(-1)} />
      <Button
        iconOnly
        icon={ArrowDown}
        label={t("editor.moveDown")}
        disabled={index === count - 1}
        onClick={() => moveEntry(1)}
      />
      <RemoveButton name={name} path={path} />
    </>
  );
}

/** Adds a row, and focuses its first input. */
export function AddButton({ label, call }: { label: string; call: Call }) {
  const { edit } = useSession();
  async function addRow({ currentTarget }: MouseEvent) {
    const button = currentTarget as HTMLElement;
    if ((await edit(call)) === undefined || document.activeElement !== button) return;
    const input = (
      button.previousElementSibling?.querySelector("tbody > :last-child") ?? button.previousElementSibling
    )?.querySelector<HTMLInputElement>("input, textarea");
    input?.focus();
    input?.select();
  }
  return <Button icon={Plus} label={label} onClick={addRow} />;
}

/** An input with a caption above it. */
export const Cell = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <div class="lf-cell">
    <span class="lf-hint">{title}</span>
    {children}
  </div>
);
