import { Check, Circle, CircleAlert, type IconNode, LoaderCircle, Pause, SkipForward, X } from "lucide";
import { type ComponentChildren, h } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { usePhrases } from "./phrases";

export type Progress = "pending" | "active" | "done" | "waiting" | "skipped" | "error";

export const STATUS_ICONS: Record<Progress, IconNode> = {
  pending: Circle,
  active: LoaderCircle,
  done: Check,
  waiting: Pause,
  skipped: SkipForward,
  error: X,
};

/** Unique on the page. Preact's own ids are the same in every widget. */
export const useId = () => useRef(`lf-${Math.random().toString(36).slice(2)}`).current;

export function Icon({ icon, class: className = "" }: { icon: IconNode; class?: string }) {
  return (
    <svg class={`lf-icon ${className}`} viewBox="0 0 24 24" aria-hidden="true">
      {icon.map(([tag, attributes]) => h(tag, attributes as object))}
    </svg>
  );
}

export const StatusIcon = ({ status }: { status: Progress }) => (
  <Icon icon={STATUS_ICONS[status]} class={`lf-status-${status}`} />
);

interface ButtonProps {
  label: string;
  onClick?: (event: MouseEvent) => void;
  icon?: IconNode;
  /** The visible text, if `label` is a longer one for screen readers. */
  text?: string;
  /** Show the icon alone, with the label as its tooltip. */
  iconOnly?: boolean;
  variant?: "primary" | "danger" | "quiet";
  pressed?: boolean;
  disabled?: boolean;
  submit?: boolean;
}

export function Button({ label, text, onClick, icon, iconOnly, variant, pressed, disabled, submit }: ButtonProps) {
  return (
    <button
      type={submit ? "submit" : "button"}
      class={`lf-button lf-${variant ?? (iconOnly ? "quiet" : "plain")} ${iconOnly ? "lf-bare" : ""}`}
      aria-label={label}
      title={iconOnly ? label : undefined}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={onClick}
    >
      {icon && <Icon icon={icon} />}
      {!iconOnly && <span>{text ?? label}</span>}
    </button>
  );
}

export function Notice(props: { tone?: "error" | "info"; text: string; children?: ComponentChildren }) {
  const tone = props.tone ?? "info";
  return (
    <div class={`lf-notice lf-notice-${tone}`} role={tone === "error" ? "alert" : "status"}>
      {tone === "error" && <Icon icon={CircleAlert} />}
      <span>{props.text}</span>
      {props.children}
    </div>
  );
}

/** Focuses the first match of `selector` on mount, and restores the previous focus on unmount. */
export function useFocusWithin<T extends HTMLElement>(selector: string) {
  const ref = useRef<T>(null);
  useLayoutEffect(() => {
    const previousElement = document.activeElement as HTMLElement | null;
    ref.current?.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true });
    return () => previousElement?.focus({ preventScroll: true });
  }, []);
  return ref;
}

export function Dialog(props: { title: string; onClose: () => void; wide?: boolean; children: ComponentChildren }) {
  const id = useId();
  const ref = useFocusWithin<HTMLDivElement>("input, textarea, button");
  function onKeyDown(event: KeyboardEvent) {
    event.stopPropagation();
    if (event.key === "Escape") props.onClose();
    if (event.key !== "Tab") return;
    const tabStops = [...ref.current!.querySelectorAll<HTMLElement>(":is(input, textarea, select, button):enabled")];
    if (document.activeElement === tabStops.at(event.shiftKey ? 0 : -1)) {
      event.preventDefault();
      tabStops.at(event.shiftKey ? -1 : 0)!.focus();
    }
  }
  return (
    <div class="lf-shade">
      <div
        class={`lf-dialog ${props.wide ? "lf-wide" : ""}`}
        role="dialog"
        aria-modal="true"
        aria-labelledby={id}
        tabIndex={-1}
        ref={ref}
        onKeyDown={onKeyDown}
      >
        <h3 id={id}>{props.title}</h3>
        {props.children}
      </div>
    </div>
  );
}

/** A full-window dialog, for content that is wider than the chat. */
export function FullWidth(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const t = usePhrases();
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => ref.current!.showModal(), []);
  return (
    <dialog class="lf-full-width" aria-label={props.title} ref={ref} onClose={props.onClose}>
      <div class="lf-bar">
        <h3 class="lf-title">{props.title}</h3>
        <Button iconOnly icon={X} label={t("chat.close")} onClick={props.onClose} />
      </div>
      {props.children}
    </dialog>
  );
}
