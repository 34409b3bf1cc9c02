// Starts the page.
const { style } = document.documentElement;

// A browser may forbid a local file to store anything. The theme then lasts until a reload.
function withStorage(use) {
  try { return use(localStorage); } catch { return null; }
}

style.colorScheme = withStorage((storage) => storage.getItem("trimtab-theme")) ?? "";
byId("theme").addEventListener("click", () => {
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || usual) === "dark" ? "light" : "dark";
  withStorage((storage) => storage.setItem("trimtab-theme", style.colorScheme));
});
byId("skipped")?.addEventListener("click", () => (byId("coverage").open = true));
// The file may be opened long after it was written.
const expired = byId("expired");
if (expired && Date.now() > Date.parse(expired.dataset.after)) expired.hidden = false;
if (byId("list")) startList(JSON.parse(byId("session-data").textContent));
