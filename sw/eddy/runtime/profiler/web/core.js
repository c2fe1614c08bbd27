// Steps core 0's block diagram. `boxes.py` says what a visit is.

class Core {
  static async of(figure, launch) {
    const visits = await unpack(launch.visits, ["cycle", "box", "warp", "note", "pc", "mask"]);
    return new Core(figure, launch, visits);
  }

  constructor(figure, launch, visits) {
    Object.assign(this, { figure, launch, visits });
    const offsets = Array.from({ length: NAMES.window }, (_, offset) => offset);
    const inWindows = launch.windows.flatMap((first) => offsets.map((offset) => first + offset));
    this.cycles = inWindows.filter((cycle) => cycle < launch.cycles);
    this.stepper = new Stepper(figure, this.cycles, (cycle) => this.draw(cycle));
    // It opens once the first instructions have filled the front end.
    this.stepper.goTo(visits.cycle[visits.box.indexOf(NAMES.boxes.indexOf("issue"))] + 4);
  }

  draw(cycle) {
    const { figure, visits } = this;
    const contents = new Map([...figure.querySelectorAll("[data-box]")].map((box) => [box, []]));
    const add = (name, chip) => contents.get(figure.querySelector(`[data-box="${name}"]`)).push(chip);
    let summary = "the launch is not running";
    for (const at of this.visitsAt(cycle)) {
      const name = NAMES.boxes[visits.box[at]];
      if (name === "stall") summary = `nothing issues, since ${NAMES.stalls[visits.note[at]]}`;
      else if (name) add(name, this.chip(name, at));
      if (name === "issue") summary = `warp ${visits.warp[at]} issues`;
    }
    const warps = this.warpsAt(cycle);
    const parked = warps.filter(({ row }) => this.launch.rows.state[row] === State.BARRIER);
    const numbers = parked.map(({ warp }) => warp).join(", ");
    if (warps.length) add("barriers", element("div", "", `${warps.length} live`));
    if (numbers) add("barriers", element("div", "", `parked: ${numbers}`));
    for (const [box, chips] of contents) box.replaceChildren(...chips);
    figure.querySelector(".waiting").replaceChildren(...warps.map((each) => this.describe(each)));
    return `Cycle ${number(cycle)}: ${summary}.`;
  }

  *visitsAt(cycle) {
    const { visits } = this;
    for (let warp = 0; warp < this.launch.warps; warp++) {
      const [low, high] = [after(visits.warp, warp - 1), after(visits.warp, warp)];
      const end = after(visits.cycle, cycle, low, high);
      for (let at = after(visits.cycle, cycle - 1, low, high); at < end; at++) yield at;
    }
  }

  warpsAt(cycle) {
    const { launch } = this;
    const { state, cycle: starts } = launch.rows;
    const tracks = launch.tracks.filter(({ core }) => core === 0);
    const warps = tracks.map((track) => ({ warp: track.warp, row: launch.rowAt(track, cycle) }));
    return warps.filter(({ row }) => starts[row] <= cycle && state[row] !== State.ENDED);
  }

  badge(warp) {
    const badge = element("b", "warp", `warp ${warp}`);
    badge.style.background = `hsl(${(warp * 137 + 210) % 360} 85% 55% / .36)`;
    return badge;
  }

  chip(box, at) {
    const { launch } = this;
    const [warp, note, pc, mask] = ["warp", "note", "pc", "mask"].map((each) => this.visits[each][at]);
    if (box === "array") return element("div", "", "the array adds a row");
    if (box === "copy") return element("div", "", "a copy writes a line");
    let remark = box === "data cache" ? NAMES.accesses[note] : "";
    if (/_(collector|pipe|commit)$/.test(box))
      remark = note ? launch.beats > 1 && `beat ${note - 1}` : "waits for a bank";
    const instruction = pc ? [element("code", "", launch.assembly(pc)), launch.maskOf(mask)] : [];
    return element("div", "chip", this.badge(warp), remark && ` ${remark}`, ...instruction);
  }

  describe({ warp, row }) {
    const { launch } = this;
    const { state, pc, mask } = launch.rows;
    const key = element("i", `key ${NAMES.states[state[row]].colour}`);
    const next = state[row] !== State.ISSUE && element("span", "note", "next: ", launch.instruction(pc[row]));
    const doing = element("span", "", key, ...launch.doing(row));
    return element("li", "", this.badge(warp), launch.maskOf(mask[row]), doing, next);
  }
}
