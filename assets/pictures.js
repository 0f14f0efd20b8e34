// A cell's picture follows the pointer over any figure of cells, and a tile leads to its cell on the map.
window.screenroom = Object.assign(window.screenroom || {}, {
  HOVER_PICTURE_MS: 40, // a pointer that is only passing asks for nothing

  showHoverPicture(plot, { points: [point], event }) {
    this.hideHoverPicture();
    const address = document.querySelector("[data-pictures]")?.dataset.pictures;
    const row = point.customdata?.[0] ?? point.customdata;
    const ofCells = (point.data.meta?.click ?? plot.layout.meta?.click) === "cell";
    if (!address || !ofCells || !Number.isInteger(row) || !event) return;
    const picture = (this.hoverPicture = Object.assign(new Image(), { className: "hover-picture", alt: "" }));
    picture.onload = () => {
      if (picture !== this.hoverPicture) return;
      document.body.append(picture);
      // Clear of the figure's own label, which is level with the pointer.
      const [side, clear] = [picture.offsetWidth, 50];
      const above = event.clientY - clear - side;
      picture.style.top = `${above > 0 ? above : event.clientY + clear}px`;
      picture.style.left = `${Math.min(event.clientX - side / 2, innerWidth - side)}px`;
    };
    this.hoverTimer = setTimeout(() => (picture.src = address.replace("/ROW?", `/${row}?`)), this.HOVER_PICTURE_MS);
  },

  hideHoverPicture() {
    clearTimeout(this.hoverTimer);
    this.hoverPicture?.remove();
    this.hoverPicture = null;
  },
});

addEventListener(
  "pointerover",
  (event) => {
    const plot = event.target.closest?.(".js-plotly-plot");
    if (!plot) return screenroom.hideHoverPicture();
    if (!plot.on || plot.showsPictures) return;
    plot.showsPictures = true;
    plot.on("plotly_hover", (hover) => screenroom.showHoverPicture(plot, hover));
    plot.on("plotly_unhover", () => screenroom.hideHoverPicture());
  },
  true,
);

for (const type of ["pointerdown", "scroll", "popstate"])
  addEventListener(type, () => screenroom.hideHoverPicture(), true);

// Bring what was asked for into view, once the panel that shows it has been drawn.
addEventListener("click", (event) => {
  const wanted = event.target.closest("button.tile") ? "cell" : event.target.closest(".to-gallery") && "gallery";
  if (!wanted) return;
  const reveal = () => document.getElementById(`panel-${wanted}`)?.scrollIntoView({ block: "nearest" });
  const onShown = ({ target }) => target.dataset.panel === wanted && setTimeout(reveal, 50);
  addEventListener("panelshown", onShown);
  setTimeout(() => removeEventListener("panelshown", onShown), 3000);
  setTimeout(reveal);
});
