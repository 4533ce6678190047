import { Plus, X } from "lucide";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./controls";
import { Entry } from "./fields";

/** The fields and mask of an edit that writes one attribute, or without a value removes it. */
export interface AttributeChange {
  fields: { attributes: Record<string, string> };
  mask: { paths: string[] };
}

interface Props {
  of: string; // Whose they are, for those who hear the page.
  attributes: Record<string, string>;
  onChange: (change: AttributeChange) => void;
}

function focus(input: HTMLInputElement | null): void {
  input?.focus();
}

export function Attributes({ of, attributes, onChange }: Props): VNode {
  const [draft, setDraft] = useState<{ key: string; value: string }>();
  const write = (key: string, value?: string): void =>
    onChange({
      fields: { attributes: value === undefined ? {} : { [key]: value } },
      mask: { paths: [`attributes.${key}`] },
    });
  const add = (event: Event): void => {
    event.preventDefault();
    if (draft?.key.trim()) write(draft.key.trim(), draft.value);
    setDraft(undefined);
  };
  return (
    <>
      {Object.entries(attributes)
        .sort(([a], [b]) => a.localeCompare(b))
        .map(([key, value]) => (
          <div key={key} class="attribute">
            <span title={key}>{key}</span>
            <Entry label={key} value={value} onCommit={(text) => write(key, text)} />
            <Button label={`Remove ${key}`} icon={X} bare onClick={() => write(key)} />
          </div>
        ))}
      {draft ? (
        <form
          class="attribute"
          onSubmit={add}
          onKeyDown={({ key }) => key === "Escape" && setDraft(undefined)}
        >
          {(["key", "value"] as const).map((part) => (
            <input
              key={part}
              ref={part === "key" ? focus : undefined}
              aria-label={`New attribute's ${part}`}
              placeholder={part}
              data-draft
              value={draft[part]}
              onInput={({ currentTarget }) => setDraft({ ...draft, [part]: currentTarget.value })}
            />
          ))}
          <button type="submit" class="button bare" aria-label="Add it">
            ✓
          </button>
        </form>
      ) : (
        <div>
          <Button
            label={`Add ${of} attribute`}
            icon={Plus}
            kind="quiet"
            onClick={() => setDraft({ key: "", value: "" })}
          />
        </div>
      )}
    </>
  );
}
