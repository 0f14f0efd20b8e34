// Grids hold only the rows in view. The server sorts, filters and formats.
window.screenroom = Object.assign(window.screenroom || {}, {
  async showTable(panel, grid, table, state) {
    const name = panel.dataset.panel;
    panel.table = table;
    panel
      .querySelector(".count")
      ?.replaceChildren(`${table.count.toLocaleString("en")} ${table.count === 1 ? "row" : "rows"}`);
    let api;
    // The registry may still hold the grid that this one replaces, or one that is not yet set up.
    while (panel.isConnected && panel.table === table && panel.dataset.kind === "table") {
      api = await dash_ag_grid.getApiAsync(grid.id).catch(() => null);
      if (api && !api.isDestroyed() && api.getGridOption("datasource")) break;
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    if (panel.table !== table || !api || api.isDestroyed()) return;
    const layout = JSON.stringify([
      table.columns.map((column) => column.header),
      Boolean(this.state.present),
    ]);
    if (panel.api !== api) {
      api.addEventListener("rowClicked", (event) => this.chooseRow(panel, event.data));
      api.addEventListener(
        "cellKeyDown",
        (event) => event.event.key === "Enter" && this.chooseRow(panel, event.data),
      );
      api.setGridOption("getRowClass", ({ data }) =>
        data && data.key === this.text(this.state[panel.table.select]) ? "chosen" : "",
      );
    }
    const scale = this.state.present ? 1.25 : 1;
    const { rowHeight } = grid.dashGridOptions;
    panel.style.setProperty("--row-height", `${rowHeight}px`);
    panel.style.setProperty("--rows-height", `${Math.max(table.count, 3) * rowHeight + 60}px`);
    if (panel.api !== api || panel.layout !== layout) {
      // Columns are named by position, so a filter or an order cannot outlive them.
      api.setFilterModel(null);
      api.applyColumnState({ defaultState: { sort: null } });
      api.setGridOption(
        "columnDefs",
        table.columns.map((column) => this.columnDefinition(column, scale)),
      );
    }
    Object.assign(panel, { api, layout });
    panel.toggleAttribute("data-clickable", Boolean(table.select || table.action));
    const getRows = async (asked) => {
      const body = {
        state,
        token: table.token,
        start: asked.startRow,
        sorts: asked.sortModel,
        filters: asked.filterModel,
      };
      try {
        const { rows, count } = await (await this.post(`rows/${name}`, body)).json();
        if (!api.isDestroyed()) asked.successCallback(rows, count);
      } catch {
        if (!api.isDestroyed()) asked.failCallback();
      }
    };
    // The same source, refreshed, keeps the old rows and the scroll position until the new rows arrive.
    const source = api.getGridOption("datasource");
    if (source?.count === table.count && source.layout === layout) {
      source.getRows = getRows;
      api.refreshInfiniteCache();
    } else {
      api.setGridOption("datasource", { count: table.count, layout, getRows });
    }
  },

  columnDefinition(column, scale) {
    const letters = Math.min(Math.max(column.letters, 4), 34);
    const width = Math.max(column.header.length * 7.2 + 44, letters * (column.mono ? 8.6 : 7.6) + 28) * scale;
    return {
      colId: column.id,
      field: column.id,
      headerName: column.header,
      headerTooltip: column.help || undefined,
      tooltipField: column.wide || column.letters > 34 ? column.id : undefined,
      cellDataType: false,
      filter: column.number ? "agNumberColumnFilter" : "agTextColumnFilter",
      filterParams: { maxNumConditions: 2 },
      cellClass: [column.number && "number", column.wide && "wide", column.mono && "mono"].filter(Boolean),
      headerClass: column.number ? "ag-right-aligned-header" : undefined,
      minWidth: column.wide ? 280 : width,
      flex: column.wide ? 8 : 1,
    };
  },

  chooseRow(panel, row) {
    const { select, action, also } = panel.table;
    if (row && select) this.change({ ...also, [select]: row.key });
    else if (row && action) this.act(action, { argument: row.key });
  },

  markChosenRows() {
    for (const panel of document.querySelectorAll("[data-kind=table]")) {
      const chosen = this.text(this.state[panel.table?.select]);
      if (chosen === panel.chosen || !panel.api || panel.api.isDestroyed()) continue;
      const changed = [];
      panel.api.forEachNode(
        (node) => [chosen, panel.chosen].includes(node.data?.key) && node.data && changed.push(node),
      );
      panel.chosen = chosen;
      for (const node of changed) {
        panel
          .querySelector(`.ag-center-cols-container [row-index="${node.rowIndex}"]`)
          ?.classList.toggle("chosen", node.data.key === chosen);
      }
    }
  },
});
