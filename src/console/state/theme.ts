import { BehaviorSubject } from "rxjs";

const STORED = "tickgate.theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const wanted = () =>
  (localStorage.getItem(STORED) ?? (system.matches ? "dark" : "light")) === "dark" ? "dark" : "light";

/** The system's, until the user chooses. */
export const theme = new BehaviorSubject<"light" | "dark">(wanted());

theme.subscribe((name) => (document.documentElement.dataset.theme = name));
system.addEventListener("change", () => theme.next(wanted()));

export function switchTheme(): void {
  localStorage.setItem(STORED, theme.value === "dark" ? "light" : "dark");
  theme.next(wanted());
}
