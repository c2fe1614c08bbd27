// The timeline's controls: zooming, panning, and choosing a stretch by mouse, touch or keyboard.

const LEAST_SPAN = 24;
const SLACK = 4; // Pixels that a click may move, or miss a split by.

class Timeline {
  // `total` is the cycles of the whole view.
  constructor(holder, launch, total = launch.cycles) {
    holder.replaceChildren(document.querySelector("#timeline").content.cloneNode(true));
    const [canvas, slider] = ["canvas", "input"].map((each) => holder.querySelector(each));
    Object.assign(this, { holder, launch, total, slider, start: 0, span: total });
    this.strips = new Strips(canvas, launch);
    this.onView = this.onChoice = () => {};

    const actions = {
      "+": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.view(0, total),
      z: () => this.zoomToStretch(),
      n: () => this.nextSplit(),
      ArrowLeft: (event) => (event.shiftKey ? this.nextState(-1) : this.nextStretch(-1)),
      ArrowRight: (event) => (event.shiftKey ? this.nextState(1) : this.nextStretch(1)),
      ArrowUp: () => this.nextTrack(-1),
      ArrowDown: () => this.nextTrack(1),
    };
    for (const button of holder.querySelectorAll("button")) button.onclick = actions[button.value];
    canvas.onkeydown = (event) => {
      const action = actions[event.key === "=" ? "+" : event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action(event);
    };
    slider.oninput = () => this.view(slider.valueAsNumber, this.span);
    this.followPointers(canvas);
    const redraw = () => this.draw();
    new ResizeObserver(redraw).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
    this.view(0, total);
  }

  // Once for each frame, however often it is asked for.
  draw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      this.strips.draw(this.chosen);
    });
  }

  view(start, span, tellsOthers = true) {
    this.span = Math.min(Math.max(span, LEAST_SPAN), this.total);
    this.start = Math.min(Math.max(start, 0), this.total - this.span);
    Object.assign(this.strips, { start: this.start, span: this.span });
    Object.assign(this.slider, { max: Math.ceil(this.total - this.span), value: this.start });
    const shown = `Cycles ${number(this.start)} to ${number(this.start + this.span)}`;
    this.holder.querySelector(".shown").textContent = shown;
    this.draw();
    if (tellsOthers) this.onView(this.start, this.span);
  }

  // The cycle `around` stays where it is: by default the chosen one, or else the middle.
  zoom(factor, around = this.isInView(this.chosen?.cycle) ? this.chosen.cycle : undefined) {
    around ??= this.start + this.span / 2;
    const span = Math.max(this.span * factor, LEAST_SPAN);
    this.view(around - ((around - this.start) * span) / this.span, span);
  }

  zoomToStretch() {
    if (!this.chosen) return;
    const { from, to } = this.chosen;
    const span = Math.max(1.5 * (to - from), LEAST_SPAN);
    this.view((from + to - span) / 2, span);
  }

  isInView(cycle) {
    return cycle >= this.start && cycle < this.start + this.span;
  }

  // One pointer drags, two pinch, and one that hardly moves chooses. The wheel zooms with Ctrl.
  followPointers(canvas) {
    const pointers = new Map();
    let travel = 0;
    canvas.onpointerdown = (event) => {
      travel = pointers.size ? Infinity : 0;
      pointers.set(event.pointerId, event.offsetX);
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = ({ pointerId, offsetX }) => {
      if (!pointers.has(pointerId)) return;
      const before = pointers.get(pointerId);
      const [, other] = [...pointers].find(([id]) => id !== pointerId) ?? [];
      pointers.set(pointerId, offsetX);
      if (other !== undefined) {
        const apart = (x) => Math.max(Math.abs(x - other), 20);
        this.zoom(apart(before) / apart(offsetX), this.strips.cycleAt(other));
      } else if ((travel += Math.abs(offsetX - before)) > SLACK) {
        this.view(this.start + this.strips.cycleAt(before) - this.strips.cycleAt(offsetX), this.span);
      }
    };
    canvas.onpointerup = ({ pointerId, offsetX, offsetY }) => {
      if (pointers.delete(pointerId) && travel <= SLACK) this.chooseAt(offsetX, offsetY);
    };
    canvas.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const turn = Math.min(Math.max(event.deltaY / 100, -1), 1);
      this.zoom(2 ** turn, this.strips.cycleAt(event.offsetX));
    };
  }

  // A split that is too thin to hit is taken if it is near.
  chooseAt(x, y) {
    const { launch, strips } = this;
    const track = strips.trackAt(y);
    if (!track || x < strips.left) return;
    const cycle = Math.floor(strips.cycleAt(x));
    const row = launch.rowAt(track, cycle);
    const [low, high] = [-SLACK, SLACK].map((by) => launch.rowAt(track, strips.cycleAt(x + by)));
    const near = launch.isSplit.subarray(low, high + 1).indexOf(1);
    const isThin = near >= 0 && !launch.isSplit[low] && !launch.isSplit[high];
    if (isThin && !launch.isSplit[row]) this.choose(track, low + near);
    else this.choose(track, row, cycle);
  }

  choose(track, row, cycle = 0) {
    const { launch } = this;
    const [first, end] = launch.stretchAround(track, row);
    const [from, to] = [launch.rows.cycle[first], launch.endOf(track, end - 1)];
    cycle = Math.max(cycle, launch.rows.cycle[row]);
    this.chosen = { track, row, first, end, from, to, cycle };
    this.holder.querySelector(".stretch").replaceChildren(...describeStretch(launch, this.chosen));
    this.view(this.isInView(cycle) ? this.start : cycle - this.span / 2, this.span);
    this.onChoice(this.chosen);
  }

  // Each of these starts at the first warp, if nothing is chosen yet.

  nextStretch(by) {
    this.moveFrom(({ first, end }) => (by > 0 ? end : first - 1), by, true);
  }

  nextState(by) {
    this.moveFrom(({ row }) => row + by, by, false);
  }

  moveFrom(target, by, toItsStart) {
    const { launch, chosen } = this;
    if (!chosen) return this.nextTrack(0);
    const { track } = chosen;
    let row = target(chosen);
    while (launch.rows.state[row] === State.ENDED) row += by;
    if (row < track.first || row >= track.end) return;
    this.choose(track, toItsStart ? launch.stretchAround(track, row)[0] : row);
  }

  nextTrack(by) {
    const { launch, chosen } = this;
    const track = launch.tracks[chosen ? launch.tracks.indexOf(chosen.track) + by : 0];
    const cycle = chosen?.cycle ?? Math.floor(this.start);
    if (track) this.choose(track, launch.rowAt(track, cycle), cycle);
  }

  // In this warp, then in those below, and then from the top.
  nextSplit() {
    const { isSplit, tracks } = this.launch;
    const later = isSplit.indexOf(1, this.chosen?.end ?? 0);
    const row = later < 0 ? isSplit.indexOf(1) : later;
    if (row < 0) return this.holder.querySelector(".stretch").replaceChildren("No mask is ever split.");
    this.choose(tracks.find(({ end }) => row < end), row);
    if (this.chosen.to - this.chosen.from < this.span / 100) this.zoomToStretch();
  }
}
