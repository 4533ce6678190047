// Notices, and the progress of the job under way.
import { CircleAlert, Info, X } from "lucide";
import type { VNode } from "preact";
import { progress } from "../session/jobs";
import { dismiss, notices } from "../session/notices";
import { Button, Icon } from "./controls";

function JobProgress(): VNode | null {
  if (!progress.value) return null;
  const { title, stage, share, cancel } = progress.value;
  return (
    <section class="notice job" aria-label={title}>
      <div>
        <p>
          {title} <small>{stage}</small>
        </p>
        <progress key={share === undefined} value={share} aria-label={title} />
      </div>
      <Button label="Cancel" disabled={!cancel} onClick={() => cancel?.()} />
    </section>
  );
}

export function Messages(): VNode {
  return (
    <div class="messages" aria-live="polite">
      {notices.value.map((notice) => (
        <div
          key={notice.text}
          class={`notice ${notice.kind}`}
          role={notice.kind === "error" ? "alert" : undefined}
        >
          <Icon of={notice.kind === "error" ? CircleAlert : Info} />
          <div>
            <p>{notice.text}</p>
            {notice.details.map((detail) => (
              <small key={detail}>{detail}</small>
            ))}
          </div>
          <Button label="Dismiss" icon={X} bare onClick={() => dismiss(notice)} />
        </div>
      ))}
      <JobProgress />
    </div>
  );
}
