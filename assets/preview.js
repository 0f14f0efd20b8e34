// The preview's corrections live in its address until they are saved, so leaving without them is confirmed.
addEventListener(
  "click",
  (event) => {
    if (screenroom.page?.page !== "preview") return;
    const accept = event.target.closest("[data-action=accept]");
    // Saving returns to the analysis page with the settings that this tab left there.
    const left = accept && sessionStorage.getItem(`left /${accept.closest("[data-analysis]").dataset.analysis}`);
    if (accept) accept.dataset.argument = JSON.stringify(left ?? "");
    const leaving = event.target.closest("a[href^='/']") && document.querySelector(".page-head.unsaved");
    if (leaving && !confirm("Your corrections are not saved yet. Leave without them?")) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  },
  { capture: true },
);

addEventListener("beforeunload", (event) => document.querySelector(".page-head.unsaved") && event.preventDefault());
