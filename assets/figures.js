// Clicks, lassos and zooms become settings, as each figure's `layout.meta` asks. Figures save as images.
Object.assign(screenroom, {
  LASSO_CORNERS: 60,
  MOST_VECTOR_POINTS: 60000,

  listenTo(plot) {
    if (!plot?.on || plot.listened) return;
    plot.listened = true;
    const asked = () => plot.layout.meta ?? {};
    const region = (x, y) => {
      const brief = (values) => values.map((value) => Number(Number(value).toPrecision(6)));
      return JSON.stringify({ frame: asked().frame, x: brief(x), y: brief(y) });
    };
    plot.on("plotly_click", ({ points: [point] }) => {
      const name = point.data.meta?.click ?? asked().click;
      let value = point[asked().value];
      if (Array.isArray(value) || ArrayBuffer.isView(value)) value = value[0];
      if (typeof value === "string")
        value = value.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
      if (name && value !== undefined && value !== null)
        this.choose(plot, { ...(point.data.meta?.also ?? asked().also), [name]: value });
    });
    plot.on("plotly_selecting", () => (plot.selecting = true));
    plot.on("plotly_selected", (event) => {
      // Plotly repeats this event whenever it redraws; only a fresh gesture counts.
      if (!plot.selecting || !asked().lasso || !(event?.lassoPoints || event?.range)) return;
      plot.selecting = false;
      let { x, y } = event.lassoPoints ?? event.range;
      if (!event.lassoPoints)
        [x, y] = [
          [x[0], x[1], x[1], x[0]],
          [y[0], y[0], y[1], y[1]],
        ];
      const thin = (values) =>
        values.filter((_, index) => index % Math.ceil(values.length / this.LASSO_CORNERS) === 0);
      this.holdInView(plot);
      this.act("lasso", { argument: [asked().lasso, region(thin(x), thin(y))] });
    });
    plot.on("plotly_deselect", () => asked().lasso && this.change({ [asked().lasso]: null }));
    plot.on("plotly_relayout", (event) => {
      if (!asked().zoom) return;
      if (event["xaxis.autorange"] || event["yaxis.autorange"]) this.change({ [asked().zoom]: null });
      else if (Object.keys(event).some((key) => /^[xy]axis\.range/.test(key))) {
        this.change({ [asked().zoom]: region(plot.layout.xaxis.range, plot.layout.yaxis.range) });
      }
    });
  },

  async saveFigure(panel, format) {
    const plot = panel.querySelector(".js-plotly-plot");
    const points = plot._fullData.reduce((sum, trace) => sum + (trace._length ?? 0), 0);
    // WebGL points would enter an SVG as one bitmap.
    const vector = format === "svg" && points <= this.MOST_VECTOR_POINTS;
    const data = plot.data.map((trace) =>
      vector && trace.type === "scattergl" ? { ...trace, type: "scatter" } : trace,
    );
    const size = { width: plot.clientWidth, height: plot.clientHeight, scale: format === "png" ? 3 : 1 };
    await Plotly.downloadImage(
      { data, layout: plot.layout },
      { format, filename: panel.file, ...size },
    );
  },
});

for (const type of ["pointerover", "pointerdown"]) {
  addEventListener(type, (event) => screenroom.listenTo(event.target.closest?.(".js-plotly-plot")), true);
}
