// Draws each element of class "array" at the cycle of its slider. `drawings.array` makes the data.

const SLOTS = 4; // Of inputs on their way to the array's left edge.
const SLOT_WIDTH = 50;
const STAGE_HEIGHT = 5; // Of each cycle between the array's foot and the accumulators.
const HUES = [210, 32, 155, 285, 55, 350];
const LETTER_WIDTH = 6.4;

function add(parent, tag, attributes, text) {
  const node = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return node;
}

const parse = (text) => Number(text.replace("inf", "Infinity"));

// Five digits tell any two halves apart.
function short(value) {
  if (!Number.isFinite(value)) return String(value).replace("Infinity", "∞");
  if (Number.isInteger(value) && Math.abs(value) < 1e7) return String(value);
  const plain = Math.abs(value) >= 0.001 && Math.abs(value) < 1e5;
  return plain ? String(Number(value.toPrecision(5))) : value.toExponential(3);
}

// Narrows the letters of a text that would be wider than its box.
function squeezed(text, width) {
  return text.length * LETTER_WIDTH > width ? { textLength: width, lengthAdjust: "spacingAndGlyphs" } : {};
}

// An element by its place in the user's matrix, or else, in lower case, by that in the tile.
function nameOf(matrix, corner, row, column) {
  const [top, left] = corner ?? [0, 0];
  return `${corner ? matrix : matrix.toLowerCase()}[${top + row}][${left + column}]`;
}

class Picture {
  constructor(svg, data) {
    Object.assign(this, data, { svg });
    [this.width, this.height, this.gap] = this.dim > 4 ? [108, 38, 8] : [116, 56, 18];
    this.rows.forEach((row, index) => {
      row.tile = this.sweeps[row.sweep];
      row.colour = `hsl(${HUES[index % HUES.length]} 85% 55% / .36)`;
    });
    this.entering = new Map(this.rows.map((row) => [row.cycle - this.latency, row]));
    this.foot = this.y(this.dim) + STAGE_HEIGHT * (this.latency - this.dim) + 6;
    const right = this.x(this.dim);
    svg.setAttribute("viewBox", `0 0 ${right} ${this.foot + 32}`);
    svg.style.cssText = `max-width: ${right}px; min-width: ${0.7 * right}px`;
  }

  x(n) { return SLOTS * SLOT_WIDTH + 12 + n * (this.width + this.gap); }

  y(k) { return 22 + k * (this.height + this.gap); }

  // Those in which a row is in the picture.
  cycles() {
    const ages = Array.from({ length: SLOTS + this.latency + 1 }, (_, age) => age);
    const cycles = new Set(this.rows.flatMap((row) => ages.map((age) => row.cycle - age)));
    return [...cycles].sort((a, b) => a - b);
  }

  // Cell (k, n) works k + n cycles behind the corner, unless the tile is too small to reach it.
  rowAt(cycle, k, n) {
    const row = this.entering.get(cycle - k - n);
    return row?.tile.weights[k]?.[n] === undefined ? undefined : row;
  }

  working(cycle) {
    let cells = 0;
    for (let k = 0; k < this.dim; k++)
      for (let n = 0; n < this.dim; n++) cells += Boolean(this.rowAt(cycle, k, n));
    return cells;
  }

  inputName({ tile, m }, k) { return nameOf("A", tile.a, m, tile.k + k); }

  weightName(tile, k, n) { return nameOf("B", tile.b, tile.k + k, tile.n + n); }

  sumName({ tile: { a, b, n }, m }) { return nameOf("C", a && b && [a[0], b[1]], m, n); }

  box(x, y, width, height, row) {
    const style = row ? `fill: ${row.colour}` : "";
    add(this.svg, "rect", { class: "box", x, y, width, height, rx: 4 });
    if (row) add(this.svg, "rect", { x, y, width, height, rx: 4, style });
  }

  draw(cycle) {
    const { svg, dim, width, height } = this;
    svg.replaceChildren();
    add(svg, "text", { x: 0, y: 12 }, "rows of A move right");
    add(svg, "text", { x: this.x(0), y: 12 }, "a tile of B stays, and sums move down");
    add(svg, "text", { x: 0, y: (this.y(dim) + this.foot) / 2 }, "delay lines and adders");
    for (let i = 0; i < dim; i++) {
      const across = `M${this.x(0) - 12} ${this.y(i) + height / 2}H${this.x(dim - 1)}`;
      const down = `M${this.x(i) + width / 2} ${this.y(0)}V${this.foot}`;
      add(svg, "path", { class: "wire", d: across + down });
    }
    for (let k = 0; k < dim; k++) {
      this.drawInputs(cycle, k);
      for (let n = 0; n < dim; n++) this.drawCell(cycle, k, n);
    }
    this.drawSums(cycle);
  }

  drawInputs(cycle, k) {
    for (let ahead = 1; ahead <= SLOTS; ahead++) {
      const row = this.rowAt(cycle + ahead, k, 0);
      if (!row) continue;
      const [x, y] = [(SLOTS - ahead) * SLOT_WIDTH, this.y(k) + this.height / 2];
      const text = this.agrees ? short(parse(row.inputs[k])) : this.inputName(row, k);
      this.box(x, y - 12, SLOT_WIDTH - 2, 24, row);
      const narrow = squeezed(text, SLOT_WIDTH - 4);
      add(this.svg, "text", { class: "value small", x: x + SLOT_WIDTH / 2 - 1, y, ...narrow }, text);
    }
  }

  drawCell(cycle, k, n) {
    const row = this.rowAt(cycle, k, n);
    const [x, y] = [this.x(n) + this.width / 2, this.y(k) + this.height / 2];
    this.box(this.x(n), this.y(k), this.width, this.height, row);
    const { tile } = this.rows.findLast((each) => each.cycle - this.latency + k + n <= cycle) ?? {};
    if (tile?.weights[k]?.[n] === undefined) return;
    const weight = this.agrees ? short(parse(tile.weights[k][n])) : this.weightName(tile, k, n);
    if (!row) return void add(this.svg, "text", { class: "value idle", x, y }, weight);

    const input = this.agrees ? short(parse(row.inputs[k])) : this.inputName(row, k);
    const narrow = squeezed(`${input} × ${weight}`, this.width - 4);
    const line = add(this.svg, "text", { class: "value", x, y: y - 8, ...narrow }, `${input} × `);
    add(line, "tspan", { "font-weight": "bold" }, weight);
    if (!this.agrees) return;
    const terms = row.inputs.slice(0, k + 1).map((a, i) => parse(a) * parse(tile.weights[i][n]));
    add(this.svg, "text", { class: "value", x, y: y + 9 }, `Σ ${short(terms.reduce((a, b) => a + b))}`);
  }

  drawSums(cycle) {
    const { svg, dim, width, foot, latency } = this;
    const written = this.entering.get(cycle - latency);
    for (let n = 0; n < dim; n++) {
      for (let left = 1; left <= latency - dim - n; left++) {
        const row = this.rowAt(cycle + left - latency + n, 0, n);
        if (row) this.box(this.x(n) + 16, foot - 3 - left * STAGE_HEIGHT, width - 32, 4, row);
      }
      const sum = written?.sums[n];
      this.box(this.x(n), foot, width, 28, sum && written);
      if (sum) add(svg, "text", { class: "value", x: this.x(n) + width / 2, y: foot + 14 }, sum);
    }
    const label = written ? `${this.sumName(written)}… becomes` : "accumulators";
    add(svg, "text", { class: written ? "strong" : "", x: 0, y: foot + 18 }, label);
  }

  describe(cycle) {
    const row = this.entering.get(cycle);
    const busy = `Cycle ${cycle.toLocaleString("en")}: ${this.working(cycle)} of ${this.dim ** 2} cells work.`;
    if (!row) return `${busy} No row enters.`;
    const { multiply, line } = row.tile;
    const command = `multiply ${multiply}${line ? ` (${line})` : ""}`;
    return `${busy} ${this.inputName(row, 0)}… meets the tile at ${this.weightName(row.tile, 0, 0)}, in ${command}.`;
  }
}

function startArray(figure) {
  const picture = new Picture(figure.querySelector("svg"), JSON.parse(figure.dataset.trace));
  const stepper = new Stepper(figure, picture.cycles(), (cycle) => {
    picture.draw(cycle);
    return picture.describe(cycle);
  });
  stepper.goTo(picture.rows[0].cycle); // The first cycle that has sums to show.
}
