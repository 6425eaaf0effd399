const THEME = "covey.theme";

export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
}

/** Going back to the system's theme drops the choice, so that the page follows the system again. */
export function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, next);
  applyTheme();
}
