// A click often makes other panels appear. The one that was clicked stays where it is on the screen.
Object.assign(screenroom, {
  choose(element, patch) {
    this.holdInView(element);
    this.change(patch);
  },

  holdInView(element) {
    const panel = element.closest("[data-panel]");
    this.held = { panel, element, top: panel.getBoundingClientRect().top };
    document.querySelectorAll("[data-panel]").forEach((each) => this.resizes.observe(each));
  },

  resizes: new ResizeObserver(() => {
    const { panel, element, top } = screenroom.held ?? {};
    if (!panel?.offsetParent) return screenroom.resizes.disconnect();
    scrollBy(0, panel.getBoundingClientRect().top - top);
    const bar = document.querySelector(".footer");
    if (!bar.offsetHeight || !element.matches(".ag-row")) return;
    const covered = element.getBoundingClientRect().bottom - bar.getBoundingClientRect().top;
    if (covered > 0) scrollBy(0, covered);
  }),

  showTabFromTop() {
    this.held = null;
    scrollTo(0, 0);
  },
});

for (const type of ["wheel", "pointerdown", "keydown"]) {
  addEventListener(type, () => (screenroom.held = null), { capture: true, passive: true });
}
