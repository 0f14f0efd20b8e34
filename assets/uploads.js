// Sends chosen or dropped files to the server, then runs the button's action with their places.
Object.assign(screenroom, {
  MOST_UPLOADS: 50000,
  UPLOADS_AT_ONCE: 4,

  // Each entry is { file, path }. A folder's files keep their paths, and the action gets the folder's place.
  async upload(button, entries) {
    const limit = `${(this.server.upload_bytes / 1e9).toPrecision(2)} GB`;
    const large = entries.find(({ file }) => file.size > this.server.upload_bytes);
    const problem =
      (large && `${large.path} is over the upload limit of ${limit}.`) ||
      (entries.length > this.MOST_UPLOADS && `That is over ${this.MOST_UPLOADS.toLocaleString("en")} files.`);
    if (problem) return this.toast(`${problem} Open it from the --data folder.`, "bad");
    if (!entries.length) return;

    const { action, argument } = button.dataset;
    const name = entries.length === 1 ? entries[0].path : `${entries.length.toLocaleString("en")} files`;
    const toast = this.toast(`Uploading ${name}…`, "busy");
    const total = entries.reduce((sum, { file }) => sum + file.size, 0) || 1;
    const places = [];
    let [next, sent] = [0, 0];
    const progress = (bytes) => {
      toast.textContent = `Uploading ${name}: ${Math.round((100 * (sent += bytes)) / total)}%`;
    };
    const batch = this.batchOf(entries);
    const sendInTurn = async () => {
      while (next < entries.length) {
        const index = next++;
        places[index] = await this.sendFile(entries[index], batch, progress);
      }
    };
    try {
      await Promise.all(Array.from({ length: this.UPLOADS_AT_ONCE }, sendInTurn));
    } catch (error) {
      next = entries.length;
      return this.toast(error.message, "bad");
    } finally {
      toast.remove();
    }
    const files = [...new Set(places.map((place) => place.split("/").slice(0, 3).join("/")))];
    await this.act(action, { argument: JSON.parse(argument), files });
  },

  // The same files dropped again make the same batch, and so take no more room.
  batchOf(entries) {
    const listing = entries.map(({ file, path }) => `${path} ${file.size} ${file.lastModified}`).sort();
    let hash = 0;
    for (const letter of listing.join()) hash = (Math.imul(hash, 31) + letter.codePointAt(0)) | 0;
    return `${listing[0]} ${listing.length} ${hash}`;
  },

  // The browser streams the file from disk, so its size is no burden to the page.
  async sendFile({ file, path }, batch, progress) {
    const request = new XMLHttpRequest();
    request.open("PUT", `/api/upload?${new URLSearchParams({ name: path, batch })}`);
    request.responseType = "json";
    let counted = 0;
    request.upload.onprogress = ({ loaded }) => {
      progress(loaded - counted);
      counted = loaded;
    };
    await new Promise((resolve) => Object.assign(request, { onloadend: resolve }).send(file));
    if (request.status !== 200) throw new Error(request.response?.error ?? `${path} could not be uploaded.`);
    return request.response.place;
  },

  async filesIn(entry) {
    const ask = (method, on) => new Promise((resolve, reject) => on[method](resolve, reject));
    if (entry.isFile) return [{ file: await ask("file", entry), path: entry.fullPath.slice(1) }];
    const [reader, found] = [entry.createReader(), []];
    // A folder is listed a hundred entries at a time.
    for (let some; (some = await ask("readEntries", reader)).length; ) {
      for (const each of some) found.push(await this.filesIn(each));
    }
    return found.flat();
  },
});

addEventListener("click", (event) => {
  const button = event.target.closest("button[data-upload]");
  if (!button || !screenroom.page) return;
  const picker = Object.assign(document.createElement("input"), {
    type: "file",
    multiple: button.dataset.upload === "several",
    webkitdirectory: button.dataset.upload === "folder",
  });
  const entry = (file) => ({ file, path: file.webkitRelativePath || file.name });
  picker.onchange = () => screenroom.upload(button, [...picker.files].map(entry));
  picker.click();
});

addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", async (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const button = event.target.closest("[data-upload]") ?? document.querySelector("[data-upload=several]");
  if (!button) return;
  const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const entries = dropped.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? screenroom.filesIn(entry) : { file, path: file.name };
  });
  screenroom.upload(button, (await Promise.all(entries)).flat());
});
