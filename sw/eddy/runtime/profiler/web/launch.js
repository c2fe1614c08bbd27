// One launch's data, as `drawings.launch` gives it, and what the views ask of it.

const NAMES = JSON.parse(document.body.dataset.names);
const State = Object.fromEntries(NAMES.states.map(({ name }, number) => [name, number]));

const number = (value) => Math.round(value).toLocaleString("en");
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const hex = (word) => `0x${word.toString(16)}`;

// Children that are strings become text, and so never markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function tableOf(headings, rows) {
  const cell = (tag, column) => (each, at) => element(tag, column(at), each);
  const column = (at) => (headings[at].startsWith("#") ? "n" : "");
  const head = headings.map((each) => each.replace("#", "")).map(cell("th", column));
  const body = rows.map((row) => element("tr", "", ...row.map(cell("td", column))));
  return element("table", "", element("tr", "", ...head), ...body);
}

// The first index from `low` up to `high` whose value is above `value`.
function after(values, value, low = 0, high = values.length) {
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function fromBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

// Reads what `tables.pack` wrote.
async function unpack(text, names) {
  let bytes = new Uint8Array();
  if (text) {
    const stream = new Blob([fromBase64(text)]).stream().pipeThrough(new DecompressionStream("deflate"));
    bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  }
  const rows = bytes.length / 4 / names.length;
  const columns = names.map((_, column) => {
    const words = new Uint32Array(rows);
    for (let row = 0, at = 4 * rows * column; row < rows; row++, at++) {
      const low = bytes[at] | (bytes[at + rows] << 8);
      words[row] = low | (bytes[at + 2 * rows] << 16) | (bytes[at + 3 * rows] << 24);
      if (column === 0 && row) words[row] += words[row - 1];
    }
    return words;
  });
  return Object.fromEntries(names.map((name, column) => [name, columns[column]]));
}

class Launch {
  static #loaded = new Map();

  // Of a launch's section. Its tables are unpacked once.
  static of(section) {
    if (!this.#loaded.has(section)) this.#loaded.set(section, new Launch().#load(section));
    return this.#loaded.get(section);
  }

  async #load(section) {
    const data = JSON.parse(section.dataset.launch);
    Object.assign(this, data, { section, sites: new Map(data.sites.map(([pc, ...rest]) => [pc, rest])) });
    this.rows = await unpack(data.states, ["cycle", "track", "state", "pc", "cause", "mask"]);
    this.tracks = [];
    const { track, cycle, mask } = this.rows;
    for (let first = 0, end; first < track.length; first = end) {
      end = Math.max(after(track, track[first], first), first + 1);
      const [core, warp] = [Math.floor(track[first] / this.warps), track[first] % this.warps];
      this.tracks.push({ first, end, core, warp });
      this.cycles = Math.max(this.cycles, cycle[end - 1]);
    }
    // A mask is split if it lacks a thread that its warp started with.
    this.isSplit = new Uint8Array(mask.length);
    for (let row = 0, threads = 0; row < mask.length; row++) {
      threads = mask[row] && (threads | mask[row]) >>> 0;
      this.isSplit[row] = mask[row] !== threads;
    }
    return this;
  }

  // The row of a track that holds in a cycle, or its first.
  rowAt(track, cycle) {
    return Math.max(after(this.rows.cycle, cycle, track.first, track.end) - 1, track.first);
  }

  endOf(track, row) {
    return row + 1 < track.end ? this.rows.cycle[row + 1] : this.cycles;
  }

  // A stretch is the rows around this one that have its mask: the first, and the one after the last.
  stretchAround(track, row) {
    const { mask } = this.rows;
    let [first, end] = [row, row + 1];
    while (first > track.first && mask[first - 1] === mask[row]) first--;
    while (end < track.end && mask[end] === mask[row]) end++;
    return [first, end];
  }

  nameOf(track) {
    return this.cores > 1 ? `core ${track.core}, warp ${track.warp}` : `warp ${track.warp}`;
  }

  assembly(pc) {
    return this.sites.get(pc)?.[0] ?? hex(pc);
  }

  // Its place, and its text.
  line(pc) {
    return this.lines[this.sites.get(pc)?.[1]] ?? ["no source", ""];
  }

  instruction(pc) {
    return element("span", "", element("code", "", this.assembly(pc)), ` (${this.line(pc)[0]})`);
  }

  // What the warp of a row is doing, as the rest of a sentence.
  doing(row) {
    const { state, pc, cause } = this.rows;
    const meaning = NAMES.states[state[row]].meaning;
    if (state[row] === State.ISSUE) return [`${meaning} `, this.instruction(pc[row])];
    return cause[row] ? [`${meaning}, held up by `, this.instruction(cause[row])] : [meaning];
  }

  // A box for each lane, lane 0 first.
  maskOf(mask) {
    const lanes = Array.from({ length: this.lanes }, (_, n) => element("i", (mask >>> n) & 1 && "on"));
    const boxes = element("span", "mask", ...lanes);
    boxes.setAttribute("role", "img");
    boxes.setAttribute("aria-label", `mask ${hex(mask)}`);
    return boxes;
  }
}
