// Buttons, panels and dialogs.
import { ChevronDown, type IconNode, X } from "lucide";
import { type ComponentChildren, h, type VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { closeDialog } from "./navigation";

export function Icon({ of }: { of: IconNode }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      {of.map(([tag, attributes]) => h(tag, attributes))}
    </svg>
  );
}

interface ButtonProps {
  label: string;
  onClick: () => void;
  icon?: IconNode;
  bare?: boolean; // Shows the icon alone.
  hint?: string;
  keys?: string;
  kind?: "primary" | "quiet" | "danger";
  pressed?: boolean;
  disabled?: boolean;
}

export function Button(props: ButtonProps): VNode {
  const { label, icon, bare, keys, hint = bare || keys ? label : undefined } = props;
  return (
    <button
      type="button"
      class={`button ${props.kind ?? (bare ? "quiet" : "")} ${bare ? "bare" : ""}`}
      title={hint && keys ? `${hint} (${keys})` : hint}
      aria-label={label}
      aria-pressed={props.pressed}
      disabled={props.disabled}
      onClick={() => props.onClick()}
    >
      {icon && <Icon of={icon} />}
      {!bare && <span>{label}</span>}
    </button>
  );
}

interface PanelProps {
  title: string;
  children: ComponentChildren;
  disabled?: boolean;
}

/** It stays folded, or not, from one visit to the next. */
export function Panel({ title, children, disabled }: PanelProps): VNode {
  const key = `trackd.folded.${title}`;
  return (
    <details
      class="panel"
      open={localStorage.getItem(key) === null}
      onToggle={({ currentTarget }) => {
        if (currentTarget.open) localStorage.removeItem(key);
        else localStorage.setItem(key, "");
      }}
    >
      <summary>
        <Icon of={ChevronDown} />
        {title}
      </summary>
      <fieldset disabled={disabled} aria-label={title}>
        {children}
      </fieldset>
    </details>
  );
}

export function Swatch({ colour }: { colour: string }): VNode {
  return <span class="swatch" style={{ background: colour }} />;
}

interface DialogProps {
  title: string;
  children: ComponentChildren;
  action?: string;
  /** The dialog closes once this has returned, unless it gives false. */
  onAction?: () => unknown;
  disabled?: boolean;
  wide?: boolean;
}

export function Dialog({ title, children, action, onAction, disabled, wide }: DialogProps): VNode {
  const element = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const close = (): void => element.current?.close();
  useLayoutEffect(() => {
    element.current?.showModal();
    element.current?.querySelector<HTMLElement>(".body input, .body select, .primary")?.focus();
  }, []);
  const submit = async (): Promise<void> => {
    if (!disabled && (await onAction?.()) !== false) close();
  };
  return (
    <dialog
      ref={element}
      class={wide ? "wide" : ""}
      aria-labelledby={heading}
      onClose={closeDialog}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void submit();
        }}
      >
        <header>
          <h2 id={heading}>{title}</h2>
          <Button label="Close" icon={X} bare onClick={close} />
        </header>
        <div class="body">{children}</div>
        {action && (
          <footer>
            <Button label="Cancel" onClick={close} />
            <button type="submit" class="button primary" disabled={disabled}>
              {action}
            </button>
          </footer>
        )}
      </form>
    </dialog>
  );
}

export function Trouble({ text }: { text: string | undefined }): VNode | null {
  return text ? (
    <p class="trouble" role="alert">
      {text}
    </p>
  ) : null;
}
