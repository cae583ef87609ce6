function fix(root: HTMLElement): void {
  for (const editor of root.querySelectorAll(".CodeMirror textarea:not([aria-label])"))
    editor.setAttribute("aria-label", editor.closest("[aria-label]")?.getAttribute("aria-label") ?? "Editor");
  // A tab may not hold buttons, and GraphiQL's hold two each. As a plain list, they are reachable.
  for (const element of root.querySelectorAll(
    ".graphiql-tabs[role], .graphiql-tab[role], .graphiql-tab[aria-selected]",
  )) {
    element.removeAttribute("role");
    element.removeAttribute("aria-selected");
  }
}

/** A ref that keeps GraphiQL's markup fit for screen readers, since it has no props for that. */
export function keepAccessible(root: HTMLElement | null): (() => void) | undefined {
  if (!root) return undefined;
  const observer = new MutationObserver(() => fix(root));
  observer.observe(root, { subtree: true, childList: true, attributeFilter: ["aria-selected"] });
  fix(root);
  return () => observer.disconnect();
}
