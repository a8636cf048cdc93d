// Comforts for ticking rows. The list works without this script.
"use strict";

(() => {
  const form = document.getElementById("rows");
  const page = document.getElementById("tick-page");
  if (!form || !page) return;
  const ticks = [...form.querySelectorAll("[name=tick]")];

  function show() {
    const n = ticks.filter((tick) => tick.checked).length;
    page.checked = n > 0 && n === ticks.length;
    page.indeterminate = n > 0 && n < ticks.length;
    document.getElementById("ticked").textContent = n ? `${n} ticked` : "Ticked rows";
  }

  form.addEventListener("change", (event) => {
    if (event.target.type !== "checkbox") return;
    if (event.target === page) for (const tick of ticks) tick.checked = page.checked;
    // Whoever ticks a row means the ticks, and not all that match.
    form.elements.scope.value = "ticked";
    show();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "x" || event.ctrlKey || event.metaKey || event.altKey || !event.target.matches("a")) return;
    event.target.closest("tr")?.querySelector("[name=tick]")?.click();
  });
  addEventListener("pageshow", show);
  page.hidden = false;
})();
