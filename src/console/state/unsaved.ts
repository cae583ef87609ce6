import { useEffect } from "react";
import type { AroundNavHandler } from "wouter";

/** The address of the form that holds typing which is not saved. */
let unsaved: string | null = null;

export const mayDropTyping = (): boolean => confirm("Leave this form? What you have typed is not saved.");
export const mayLeave = (): boolean => unsaved === null || mayDropTyping();
const mayLeaveFor = (to: string) => new URL(to, location.href).href === unsaved || mayLeave();

export const askBeforeLeaving: AroundNavHandler = (navigate, to, options) => {
  if (mayLeaveFor(to)) navigate(to, options);
};

addEventListener("beforeunload", (event) => unsaved !== null && event.preventDefault());
// Going back cannot be stopped, so it is undone. This listener comes before the router's.
addEventListener("popstate", (event) => {
  if (mayLeaveFor(location.href)) return;
  event.stopImmediatePropagation();
  history.pushState(null, "", unsaved);
});

/** While this is true, leaving the page takes a yes. Returns the function to call once all is saved. */
export function useUnsaved(hasTyping: boolean): () => void {
  useEffect(() => {
    unsaved = hasTyping ? location.href : null;
    return forget;
  }, [hasTyping]);
  return forget;
}

function forget(): void {
  unsaved = null;
}
