// Asks the server what has changed, one request at a time, and puts the answer on the page.
Object.assign(screenroom, {
  IDLE_MS: 2500, // how soon other people's notes appear

  startDrawing() {
    Object.assign(this, { drawn: {}, refused: [], asked: null, retry: false });
    this.whenPresent(`#opening-${this.page.number}`, () => this.redraw());
  },

  fullState() {
    return { ...this.state, theme: this.theme() };
  },

  redraw() {
    this.changed = true;
    this.pause = 30;
    document.body.dataset.status = "drawing";
    this.request();
  },

  request() {
    if (!this.page || this.asked) return;
    clearTimeout(this.timer);
    this.asked = {
      number: ++this.requests,
      page: this.page.page,
      state: this.fullState(),
      client: this.client,
      drawn: { ...this.drawn },
      refused: this.refused,
      retry: this.retry,
      settled: !this.changed,
    };
    this.askedAt = Date.now();
    this.changed = false;
    this.setProps("request", { data: this.asked });
  },

  replied(reply) {
    if (!this.page || reply.number !== this.asked?.number) return;
    const { state, drawn } = this.asked;
    if (this.asked.retry && !reply.deferred.length) this.retry = false;
    this.asked = null;
    for (const [name, update] of Object.entries(reply.updates)) {
      this.drawn[name] = update.record;
      if (update.kind === "controls") this.adapt(update.controls, !this.changed);
      else this.showPanel(name, update, state);
    }
    for (const name of reply.deferred) {
      if (name in drawn) document.getElementById(`panel-${name}`).dataset.deferred = "";
    }
    if (!reply.deferred.length)
      document.querySelectorAll("[data-deferred]").forEach((panel) => delete panel.dataset.deferred);
    this.showJobs(reply);
    this.showErrors();
    if (this.changed) return this.request();
    const stale = [...document.querySelectorAll("[data-stale]")].some((panel) => !this.inHiddenTab(panel));
    document.body.dataset.status = reply.deferred.length
      ? "drawing"
      : !reply.waiting
        ? "ready"
        : stale
          ? "waiting"
          : "refining";
    if (!reply.deferred.length && !stale) this.saveView();
    this.pause = Math.min(this.pause * 1.4, 500);
    const pause = reply.deferred.length ? 90 : reply.waiting ? this.pause : this.IDLE_MS;
    this.timer = setTimeout(() => this.request(), pause);
  },

  showPanel(name, update, state) {
    const panel = document.getElementById(`panel-${name}`);
    if (!panel) return;
    panel.toggleAttribute("data-stale", update.kind === "stale");
    panel.toggleAttribute("data-failed", update.kind === "stale" && update.record.errors.length > 0);
    const title = panel.querySelector("h2[data-title]");
    if (update.kind === "stale") {
      if (title && !title.textContent) title.textContent = title.dataset.title;
      return;
    }
    if (title) title.textContent = update.title || title.dataset.title;
    panel.querySelector(":scope > .caption").textContent = update.caption;
    const content = JSON.stringify(update.kind === "figure" ? null : update.content);
    const same = panel.dataset.kind === update.kind;
    panel.dataset.kind = update.kind;
    if (same && update.kind === "figure")
      this.setProps(`graph-${name}`, { figure: update.content.props.figure });
    else if (!same || content !== panel.content) this.setProps(`body-${name}`, { children: update.content });
    panel.content = content;
    if (update.kind === "table") this.showTable(panel, update.content.props.id, update.table, state);
    panel.file = update.file;
    panel.dispatchEvent(new CustomEvent("panelshown", { bubbles: true, detail: update }));
  },

  // A browser allows only a few WebGL canvases, so a hidden tab gives its figures up.
  releaseFigures(body) {
    for (const panel of body.querySelectorAll("[data-kind=figure]")) {
      this.setProps(`body-${panel.dataset.panel}`, { children: null });
      delete panel.dataset.kind;
      delete this.drawn[panel.dataset.panel];
    }
  },

  inHiddenTab(panel) {
    return Boolean(panel?.closest("[role=tabpanel]:not([data-shown])"));
  },

  element(tag, className, text, onclick) {
    return Object.assign(document.createElement(tag), {
      className,
      textContent: text ?? "",
      onclick: onclick ?? null,
    });
  },

  showErrors() {
    const errors = Object.entries(this.drawn).flatMap(([name, record]) =>
      this.inHiddenTab(document.getElementById(`panel-${name}`)) ? [] : record.errors,
    );
    const messages = this.lost
      ? ["The server is not answering. This page carries on as soon as it does."]
      : [...new Set(errors)];
    const place = document.getElementById("errors");
    if (!place || place.dataset.messages === JSON.stringify(messages)) return;
    place.dataset.messages = JSON.stringify(messages);
    const again = () => {
      Object.assign(this, { retry: true, drawn: {}, asked: null });
      this.redraw();
    };
    place.replaceChildren(
      ...messages.map((message) => {
        const box = this.element("div", "notice bad spread");
        box.append(this.element("span", "", message), this.element("button", "button", "Try again", again));
        return box;
      }),
    );
  },

  // An unanswered request is sent again once the server is back.
  async watch() {
    if (!this.asked || Date.now() - this.askedAt < 2000) return;
    const answer = await fetch("/api/alive").then(
      (response) => response.json(),
      () => ({}),
    );
    const wasLost = this.lost || answer.started !== this.server?.started;
    this.lost = !answer.started;
    this.showErrors();
    if (this.lost || !this.asked || !(wasLost || Date.now() - this.askedAt > 30000)) return;
    this.server = answer;
    this.asked = null;
    this.redraw();
  },
});

sessionStorage.removeItem("client");
addEventListener("pagehide", () => sessionStorage.setItem("client", screenroom.client));
fetch("/api/alive").then(async (response) => (screenroom.server = await response.json()));
setInterval(() => screenroom.watch(), 1500);
