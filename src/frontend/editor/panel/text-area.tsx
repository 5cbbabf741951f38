import { Eye, ImagePlus, Plus } from "lucide";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, useId } from "../../shared/controls";
import { useActionResult, useSession } from "../session";
import type { ReferenceView } from "../views.gen";
import { findChipRanges, splitAtChips, encodeChips, decodeChips } from "./chips";
import { useReferences } from "./control";
import { type TextProps, useDraft } from "./draft";
import { ImageChooser } from "./uploads";

export const VALUE_TYPE_PHRASES = {
  string: "option.string",
  number: "option.number",
  boolean: "option.boolean",
  list: "option.list",
  record: "editor.record",
  any: "editor.anyValue",
} as const;

interface Props extends TextProps {
  code?: "template" | "expression";
  rows?: number;
  /** Puts the insert button in a corner, and omits the preview. */
  compact?: boolean;
  /** Adds a button that inserts an image, for a text that the chat displays. */
  allowsImages?: boolean;
}

/** Unlike assigning `value`, this preserves the textarea's undo history. */
const insertText = (text: string) => document.execCommand(text ? "insertText" : "delete", false, text);

/** An auto-sizing textarea. With `code`, it has a menu of references, which typing "{{" or "state." also opens. */
export function TextArea(props: Props) {
  const { t } = useSession();
  const references = useReferences();
  const { text, setText, handlers } = useDraft(props);
  const textAreaRef = useRef<HTMLTextAreaElement>(null);
  const listId = useId();
  const isTemplate = props.code === "template";
  const decodeText = (displayedText: string) => (isTemplate ? decodeChips(displayedText, references) : displayedText);
  // An expression that is being typed becomes a chip only afterwards, so that the caret stays where it is.
  const [typedText, setTypedText] = useState<string | null>(null);
  const displayedText =
    typedText !== null && decodeText(typedText) === text
      ? typedText
      : isTemplate
        ? encodeChips(text, references)
        : text;
  const [menu, setMenu] = useState<{ from: number; to: number; prefix: string } | null>(null);
  const [activeIndex, setActiveIndex] = useState(0);
  const [isPreviewOpen, setIsPreviewOpen] = useState(false);
  const [isImageChooserOpen, setIsImageChooserOpen] = useState(false);
  const suggestions = menu ? references.filter(({ label }) => label.toLowerCase().startsWith(menu.prefix)) : [];
  const compact = props.compact ?? (props.rows ?? 1) < 2;

  useLayoutEffect(() => {
    const textArea = textAreaRef.current!;
    const body = textArea.closest(".lf-panel-body");
    const fitHeight = () => {
      const scrollTop = body?.scrollTop;
      textArea.style.height = "";
      if (textArea.scrollHeight) textArea.style.height = `${textArea.scrollHeight + 2}px`;
      if (body) body.scrollTop = scrollTop!;
    };
    const details = textArea.closest("details");
    details?.addEventListener("toggle", fitHeight);
    fitHeight();
    return () => details?.removeEventListener("toggle", fitHeight);
  }, [displayedText]);

  function onInput({ currentTarget: textArea }: { currentTarget: HTMLTextAreaElement }) {
    setTypedText(textArea.value);
    setText(decodeText(textArea.value));
    const before = textArea.value.slice(0, textArea.selectionStart);
    const triggerMatch = props.code && /(?:\{\{ *(?:state\.)?|\bstate\.)([\p{L}\p{N}_]*)$/u.exec(before);
    const prefix =
      triggerMatch && (triggerMatch[0].includes(".") || !"state".startsWith(triggerMatch[1]))
        ? triggerMatch[1].toLowerCase()
        : "";
    setMenu(triggerMatch ? { from: triggerMatch.index, to: before.length, prefix } : null);
    setActiveIndex(0);
  }

  function focusTextArea() {
    const textArea = textAreaRef.current!;
    if (document.activeElement !== textArea) {
      textArea.focus();
      textArea.setSelectionRange(textArea.value.length, textArea.value.length);
    }
    return textArea;
  }

  /** Inserts the image in a paragraph of its own, and selects its description so that typing replaces it. */
  function insertImage(name: string) {
    const textArea = textAreaRef.current;
    if (!textArea) return; // The panel was closed during the upload.
    textArea.focus();
    const offset = textArea.selectionEnd;
    const [before, after] = [textArea.value.slice(0, offset), textArea.value.slice(offset)];
    const opening = `${/(^|\n)$/.test(before) ? "" : "\n\n"}![`;
    const description = name.replace(/\.\w+$/, "").replace(/[^\p{L}\p{M}\p{N}]+/gu, " ");
    const target = /[\s()]/.test(name) ? `<${name}>` : name;
    textArea.setSelectionRange(offset, offset);
    insertText(`${opening}${description}](${target})${/^($|\n)/.test(after) ? "" : "\n\n"}`);
    textArea.setSelectionRange(offset + opening.length, offset + opening.length + description.length);
    setIsImageChooserOpen(false);
  }

  function openMenu() {
    const textArea = focusTextArea();
    setMenu(menu ? null : { from: textArea.selectionStart, to: textArea.selectionEnd, prefix: "" });
    setActiveIndex(0);
  }

  function insertReference({ code }: ReferenceView) {
    const [before, after] = [displayedText.slice(0, menu!.from), displayedText.slice(menu!.to)];
    const isInExpression = !isTemplate || before.lastIndexOf("{{") > before.lastIndexOf("}}");
    const closingLength = displayedText.startsWith("{{", menu!.from) ? (/^ *\}\}/.exec(after)?.[0].length ?? 0) : 0;
    textAreaRef.current!.setSelectionRange(menu!.from, menu!.to + closingLength);
    insertText(isInExpression ? code : encodeChips(`{{ ${code} }}`, references));
    setMenu(null);
  }

  /** Treats a chip as atomic: the caret skips it, and it is selected or deleted as a whole. */
  function extendSelectionToChips(backwardOffset = 0, forwardOffset = 0): boolean {
    const textArea = textAreaRef.current!;
    const [from, to] = [textArea.selectionStart, textArea.selectionEnd];
    const findChipAt = (offset: number) =>
      findChipRanges(displayedText).find(([start, end]) => start < offset && offset < end);
    const [first, last] =
      from === to ? [findChipAt(from - backwardOffset + forwardOffset), undefined] : [findChipAt(from), findChipAt(to)];
    if (from !== to)
      (first || last) && textArea.setSelectionRange(first?.[0] ?? from, last?.[1] ?? to, textArea.selectionDirection);
    else if (first) textArea.setSelectionRange(backwardOffset || forwardOffset ? first[0] : first[1], first[1]);
    return from === to && first !== undefined;
  }

  function onKeyDown(event: KeyboardEvent) {
    if (!menu || (!suggestions.length && event.key !== "Escape")) {
      if (menu) setMenu(null);
      // An arrow key's default action then collapses the selection to the far end of the chip.
      if (["Backspace", "ArrowLeft"].includes(event.key)) extendSelectionToChips(1, 0);
      else if (["Delete", "ArrowRight"].includes(event.key)) extendSelectionToChips(0, 1);
      else if (event.key.length === 1) extendSelectionToChips();
      return;
    }
    const indexOffset = { ArrowDown: 1, ArrowUp: suggestions.length - 1 }[event.key];
    if (indexOffset !== undefined) setActiveIndex((activeIndex + indexOffset) % suggestions.length);
    else if (event.key === "Enter" || event.key === "Tab") insertReference(suggestions[activeIndex]);
    else if (event.key === "Escape") setMenu(null);
    else return void (event.key.startsWith("Arrow") && setMenu(null));
    event.preventDefault();
    event.stopPropagation();
  }

  /** Copies chips as expressions, so that they can be pasted into any other text. */
  function onClipboard(event: ClipboardEvent) {
    extendSelectionToChips();
    const selected = displayedText.slice(textAreaRef.current!.selectionStart, textAreaRef.current!.selectionEnd);
    const pasted = event.type === "paste" && event.clipboardData!.getData("text/plain");
    if (!isTemplate || (pasted === false ? !findChipRanges(selected).length : !pasted.includes("{{"))) return;
    event.preventDefault();
    if (!pasted) event.clipboardData!.setData("text/plain", decodeText(selected));
    if (event.type !== "copy") insertText(pasted ? encodeChips(pasted, references) : "");
  }

  const keepFocus = (event: Event) => event.preventDefault();
  return (
    <div class={`lf-text ${props.code && compact ? "lf-compact" : ""} ${props.allowsImages ? "lf-with-images" : ""}`}>
      <div class="lf-layers">
        {isTemplate && (
          <div class="lf-backdrop" aria-hidden="true">
            {splitAtChips(displayedText).map((segment, index) => (index % 2 ? <mark>{segment}</mark> : segment))}
          </div>
        )}
        <textarea
          ref={textAreaRef}
          class={props.code === "expression" ? "lf-code" : ""}
          rows={props.rows ?? 1}
          spellcheck={props.code !== "expression"}
          aria-label={props.label}
          aria-autocomplete={props.code && "list"}
          aria-controls={suggestions.length ? listId : undefined}
          aria-activedescendant={suggestions.length ? `${listId}-${activeIndex}` : undefined}
          placeholder={props.placeholder}
          value={displayedText}
          onInput={onInput}
          onKeyDown={onKeyDown}
          onClick={() => (setMenu(null), extendSelectionToChips())}
          onCopy={onClipboard}
          onCut={onClipboard}
          onPaste={onClipboard}
          {...handlers}
          onBlur={() => (setMenu(null), setTypedText(null), handlers.onBlur())}
        />
        {suggestions.length > 0 && (
          <div
            class="lf-offers"
            id={listId}
            role="listbox"
            tabIndex={0}
            aria-label={t("editor.memory")}
            onMouseDown={keepFocus}
            ref={(list) => list?.children[activeIndex]?.scrollIntoView({ block: "nearest" })}
          >
            {suggestions.map((suggestion, index) => (
              <div
                class="lf-item"
                id={`${listId}-${index}`}
                role="option"
                aria-label={suggestion.label}
                aria-selected={index === activeIndex}
                onClick={() => insertReference(suggestion)}
              >
                <span class="lf-title">{suggestion.label}</span>
                <span class="lf-hint">{t(VALUE_TYPE_PHRASES[suggestion.kind])}</span>
              </div>
            ))}
          </div>
        )}
      </div>
      {props.code && (
        <div class="lf-row lf-text-tools" onMouseDown={keepFocus}>
          <Button iconOnly={compact} variant="quiet" icon={Plus} label={t("editor.insertValue")} onClick={openMenu} />
          {props.allowsImages && (
            <Button
              iconOnly
              variant="quiet"
              icon={ImagePlus}
              label={t("editor.insertImage")}
              pressed={isImageChooserOpen}
              onClick={() => (focusTextArea(), setIsImageChooserOpen(!isImageChooserOpen))}
            />
          )}
          {isTemplate && !compact && text.includes("{{") && (
            <Button
              variant="quiet"
              icon={Eye}
              label={t("editor.preview")}
              pressed={isPreviewOpen}
              onClick={() => setIsPreviewOpen(!isPreviewOpen)}
            />
          )}
        </div>
      )}
      {isImageChooserOpen && <ImageChooser onChoose={insertImage} />}
      {isPreviewOpen && text.includes("{{") && <Preview text={text} />}
    </div>
  );
}

function Preview({ text }: { text: string }) {
  const { doc, trace, t } = useSession();
  const references = useReferences();
  const parts = useActionResult("_preview_template", [text], [doc, String(trace?.steps.at(-1))]) ?? [[text, false]];
  return (
    <div class="lf-control" role="group" aria-label={t("editor.preview")}>
      <p class="lf-verbatim">
        {parts.map(([part, isEvaluated]) =>
          isEvaluated ? (
            <ins>{part}</ins>
          ) : (
            splitAtChips(encodeChips(part, references)).map((segment, index) =>
              index % 2 ? <mark>{segment}</mark> : segment,
            )
          ),
        )}
      </p>
      {parts.some(([part, isEvaluated]) => !isEvaluated && part.includes("{{")) && (
        <p class="lf-hint">{t("editor.previewLater")}</p>
      )}
    </div>
  );
}
