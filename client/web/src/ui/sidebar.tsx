import { useSignalEffect } from "@preact/signals";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Editor } from "../session/editor";
import { FindingsTab } from "./findings_tab";
import { HistoryTab } from "./history_tab";
import { SceneTab } from "./scene_tab";
import { ARROWS } from "./shortcuts";
import { TrafficTab } from "./traffic_tab";

const TABS = [
  { name: "Scene", Content: SceneTab },
  { name: "Traffic", Content: TrafficTab },
  { name: "Findings", Content: FindingsTab },
  { name: "History", Content: HistoryTab },
] as const;

export function Sidebar({ editor }: { editor: Editor }): VNode {
  const [shown, show] = useState<(typeof TABS)[number]>(TABS[0]);
  useSignalEffect(() => {
    if (editor.report.value) show(TABS[2]);
  });
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = ARROWS[event.key]?.[0];
    if (!step) return;
    const index = (TABS.indexOf(shown) + step + TABS.length) % TABS.length;
    show(TABS[index] ?? shown);
    document.querySelectorAll<HTMLElement>("[role=tab]")[index]?.focus();
  };
  return (
    <aside class="sidebar" aria-label="Session">
      <div role="tablist" onKeyDown={onKeyDown}>
        {TABS.map((tab) => (
          <button
            key={tab.name}
            type="button"
            role="tab"
            aria-selected={tab === shown}
            tabIndex={tab === shown ? 0 : -1}
            onClick={() => show(tab)}
          >
            {tab.name}
          </button>
        ))}
      </div>
      <div class="scroll" role="tabpanel" aria-label={shown.name}>
        <shown.Content editor={editor} />
      </div>
    </aside>
  );
}
