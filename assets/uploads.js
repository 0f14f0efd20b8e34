// Sends chosen or dropped files to the server, then runs the button's action with their places.
Object.assign(screenroom, {
  // The browser streams each file from disk, so its size is no burden to the page.
  async upload(button, files) {
    const { action, argument } = button.dataset;
    const places = [];
    for (const file of files) {
      if (file.size > this.server.upload_bytes) {
        const limit = `${(this.server.upload_bytes / 1e9).toPrecision(2)} GB`;
        return this.toast(
          `${file.name} is over the upload limit of ${limit}. Open it from the --data folder.`,
          "bad",
        );
      }
      const toast = this.toast(`Uploading ${file.name}…`, "busy");
      const request = new XMLHttpRequest();
      request.open("PUT", `/api/upload?${new URLSearchParams({ name: file.name })}`);
      request.responseType = "json";
      request.upload.onprogress = ({ loaded, total }) => {
        toast.textContent = `Uploading ${file.name}: ${Math.round((100 * loaded) / total)}%`;
      };
      await new Promise((resolve) => Object.assign(request, { onloadend: resolve }).send(file));
      toast.remove();
      if (request.status !== 200)
        return this.toast(request.response?.error ?? `${file.name} could not be uploaded.`, "bad");
      places.push(request.response.place);
    }
    if (places.length) await this.act(action, { argument: JSON.parse(argument), files: places });
  },
});

addEventListener("click", (event) => {
  const button = event.target.closest("button[data-upload]");
  if (!button || !screenroom.page) return;
  const multiple = button.dataset.upload === "several";
  const picker = Object.assign(document.createElement("input"), { type: "file", multiple });
  picker.onchange = () => screenroom.upload(button, [...picker.files]);
  picker.click();
});

addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const button = event.target.closest("[data-upload]") ?? document.querySelector("[data-upload=several]");
  if (button) screenroom.upload(button, [...event.dataTransfer.files]);
});
