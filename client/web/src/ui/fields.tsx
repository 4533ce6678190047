// Inputs that show the session's value, except while someone is typing another.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { complain } from "../session/notices";

interface EntryProps {
  label: string;
  value: string;
  /** Gives false to refuse the text, which then stays to be corrected. */
  onCommit: (text: string) => unknown;
  placeholder?: string;
  numeric?: boolean;
  various?: boolean; // It stands for several values, so any text that is typed is a change.
}

/** Enter, or leaving it, commits. Escape puts the value back. */
export function Entry(props: EntryProps): VNode {
  const { label, value, onCommit, placeholder, numeric, various } = props;
  const [draft, setDraft] = useState<string>();
  const commit = (): boolean =>
    draft === undefined || (draft === value && !various) || onCommit(draft) !== false;
  return (
    <input
      aria-label={label}
      value={draft ?? value}
      data-draft={draft}
      placeholder={various ? "Various" : placeholder}
      inputMode={numeric ? "decimal" : undefined}
      spellcheck={false}
      autocomplete="off"
      onInput={({ currentTarget }) => setDraft(currentTarget.value)}
      onBlur={() => {
        commit();
        setDraft(undefined);
      }}
      onKeyDown={(event) => {
        if (event.key === "Enter" && !commit()) event.preventDefault();
        else if (event.key === "Enter" || event.key === "Escape") setDraft(undefined);
      }}
    />
  );
}

interface NumberProps {
  label: string;
  value: number | undefined;
  onCommit: (value: number) => void;
  onClear?: () => void; // If given, it may be left empty.
  placeholder?: string;
  unit?: string;
  various?: boolean;
}

export function NumberEntry(props: NumberProps): VNode {
  const { label, value, onCommit, onClear, placeholder, various } = props;
  const commit = (text: string): boolean => {
    const number = Number(text.replace(",", ".").replace("−", "-"));
    if (text.trim() === "" && onClear) onClear();
    else if (text.trim() !== "" && Number.isFinite(number)) onCommit(number);
    else {
      complain(`${label} was not changed.`, `"${text}" is not a number`);
      return false;
    }
    return true;
  };
  const shown = value === undefined || various ? "" : String(Number(value.toFixed(3)));
  return (
    <Entry
      label={label}
      value={shown}
      placeholder={placeholder}
      various={various}
      numeric
      onCommit={commit}
    />
  );
}

export function NumberField(props: NumberProps): VNode {
  return (
    <label class="field">
      <span>{props.label}</span>
      <span class="with-unit">
        <NumberEntry {...props} />
        <small>{props.unit}</small>
      </span>
    </label>
  );
}

export function TextField(props: EntryProps): VNode {
  return (
    <label class="field">
      <span>{props.label}</span>
      <Entry {...props} />
    </label>
  );
}

interface DraftProps {
  label: string;
  value: string;
  onInput: (text: string) => void;
  placeholder?: string;
  secret?: boolean;
}

/** For a form, which has a button to commit it. */
export function DraftField({ label, value, onInput, placeholder, secret }: DraftProps): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        {...(secret ? ({ type: "password" } as const) : ({ type: "text" } as const))}
        value={value}
        data-draft
        placeholder={placeholder}
        spellcheck={false}
        autocomplete="off"
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
      />
    </label>
  );
}

interface CheckProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  hint?: string;
  disabled?: boolean;
}

export function Check({ label, checked, onChange, hint, disabled }: CheckProps): VNode {
  return (
    <label class="check" title={hint}>
      <input
        type="checkbox"
        checked={checked}
        disabled={disabled}
        onChange={({ currentTarget }) => {
          currentTarget.checked = checked; // It changes when its value does: an edit can be refused.
          onChange(!checked);
        }}
      />
      <span>{label}</span>
    </label>
  );
}

interface ChoiceProps<Value extends string | number> {
  label: string;
  value: Value;
  options: readonly (readonly [value: Value, text: string, ...unknown[]])[];
  onChange: (value: Value) => void;
}

export function Choice<Value extends string | number>(props: ChoiceProps<Value>): VNode {
  const { label, value, options, onChange } = props;
  return (
    <label class="field">
      <span>{label}</span>
      <select
        aria-label={label}
        value={value}
        onChange={({ currentTarget }) =>
          onChange(options[currentTarget.selectedIndex]?.[0] ?? value)
        }
      >
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export const LINES = [0, 1, 2, 3, 4].map((line) => [line, String(line)] as const);

export const FRAMES = [
  ["", "The format's usual axes"],
  ["unity", "Unity: left-handed, Y up"],
  ["gltf", "glTF: right-handed, Y up"],
  ["godot", "Godot: right-handed, Y up"],
  ["blender", "Blender: Z up"],
  ["ros", "ROS: Z up, X forward"],
  ["unreal", "Unreal: Z up, centimetres"],
  ["stk", "SuperTuxKart: left-handed, Y up"],
] as const;
