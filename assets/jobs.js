// The chips in the top bar that show a job's progress, and cancel or resume it.
Object.assign(screenroom, {
  showJobs({ jobs, stopped }) {
    const place = document.getElementById("jobs");
    this.refused = this.refused.filter((key) => key in stopped || !(key in this.stopped));
    this.stopped = stopped;
    const wanted = [
      ...jobs,
      ...Object.entries(stopped).map(([key, label]) => ({ key, label, stopped: true })),
    ];
    const identify = (job) => `${job.key} ${Boolean(job.stopped)}`;
    for (const chip of [...place.children]) {
      if (!wanted.some((job) => identify(job) === chip.dataset.job)) chip.remove();
    }
    for (const job of wanted) {
      // Chips are updated in place, so that a click on Cancel is not lost to a redrawing.
      const chip =
        place.querySelector(`[data-job="${identify(job)}"]`) ?? place.appendChild(this.jobChip(job));
      chip.dataset.job = identify(job);
      const step = job.stopped ? "cancelled" : job.step;
      chip.title = chip.firstChild.textContent = step === job.label ? step : `${job.label}: ${step}`;
      const bar = chip.querySelector("progress");
      if (bar && job.fraction === null) bar.removeAttribute("value");
      else if (bar) bar.value = job.fraction;
    }
  },

  jobChip(job) {
    const chip = this.element("div", job.stopped ? "job stopped" : "job");
    const toggle = () => {
      this.refused = job.stopped ? this.refused.filter((key) => key !== job.key) : [...this.refused, job.key];
      this.redraw();
    };
    chip.append(this.element("span", "job-label"), ...(job.stopped ? [] : [this.element("progress", "")]));
    chip.append(this.element("button", "button quiet", job.stopped ? "Resume" : "Cancel", toggle));
    return chip;
  },
});
