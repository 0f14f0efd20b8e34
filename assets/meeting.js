// The browser's share of a review: drafts, the author's name, and saving the view.
Object.assign(screenroom, {
  // Text that was typed and not yet saved outlives Back and Reload. A note's belongs to its subject.
  draftKey(box) {
    return `draft ${box.id} ${box.id === "ask-note" ? this.about : this.page.page}`;
  },

  keepDraft(box) {
    if (box.id === "ask-author") localStorage.setItem("author", box.value);
    else sessionStorage.setItem(this.draftKey(box), box.value);
  },

  showDraft(box) {
    const kept =
      box.id === "ask-author" ? localStorage.getItem("author") : sessionStorage.getItem(this.draftKey(box));
    if (box.value !== (kept ?? "")) box.value = kept ?? "";
  },

  dropDraft(box, key, saved) {
    if (sessionStorage.getItem(key) === saved) sessionStorage.removeItem(key);
    if (box.isConnected && this.page) this.showDraft(box);
  },

  showDrafts() {
    if (this.page) document.querySelectorAll(".ask input").forEach((box) => this.showDraft(box));
  },

  enterReview({ "data-review": review = "", "data-name": name }) {
    const switched = this.review && review && review !== this.review && !this.state.review;
    if (switched) this.toast(`This data set is now in the review “${name}”.`);
    this.review = review;
  },

  // A view that was only opened is not saved, so that a visit does not become the review's last word.
  async saveView() {
    if (!this.review || !this.unsaved || this.saving || !this.page.tabs.includes("review")) return;
    Object.assign(this, { unsaved: false, saving: true });
    // A failure has its cause in a setting, a file or the server, all of which the page already shows.
    await this.post("action/save_view", { argument: this.client }).catch(() => {});
    this.saving = false;
    if (this.page && document.body.dataset.status !== "drawing") this.saveView();
  },
});

addEventListener("input", ({ target }) => target.matches(".ask input") && screenroom.keepDraft(target));

addEventListener("panelshown", ({ target, detail: { content } }) => {
  if (target.id === "panel-tools") screenroom.enterReview(content.props);
  if (target.id === "panel-subject") {
    screenroom.about = content?.props["data-about"] ?? "";
    target.closest(".page").toggleAttribute("data-noted", Boolean(target.querySelector(".note")));
  }
  screenroom.showDrafts();
});
