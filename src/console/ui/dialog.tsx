import { useId, useState, type ReactNode } from "react";
import { createPortal } from "react-dom";
import { mayDropTyping } from "../state/unsaved";

/** A ref. If the element leaves the page with the focus in it, the page takes the focus, so that Tab goes on from there. */
export function keepFocusOnPage(element: HTMLElement | null): () => void {
  return () => {
    if (!element?.contains(document.activeElement) && document.activeElement !== document.body) return;
    queueMicrotask(() => {
      if (document.activeElement === document.body) document.querySelector("main")?.focus({ preventScroll: true });
    });
  };
}

function showModal(dialog: HTMLDialogElement | null) {
  if (dialog?.open === false) dialog.showModal();
  return keepFocusOnPage(dialog);
}

/** Closing the element, rather than removing it, returns the focus to the button that opened it. */
export const closeDialog = (inside: Element) => inside.closest("dialog")?.close();

export function Dialog({ title, onClose, children }: { title: string; onClose: () => void; children: ReactNode }) {
  const id = useId();
  const [hasTyping, setHasTyping] = useState(false);
  return createPortal(
    <dialog
      className="card"
      ref={showModal}
      onInput={() => setHasTyping(true)}
      // Escape is easily pressed once too often, as after closing a list of suggestions.
      onKeyDown={(event) => event.key === "Escape" && hasTyping && !mayDropTyping() && event.preventDefault()}
      onClose={onClose}
      aria-labelledby={id}
    >
      <h2 id={id}>{title}</h2>
      {children}
    </dialog>,
    document.body,
  );
}
