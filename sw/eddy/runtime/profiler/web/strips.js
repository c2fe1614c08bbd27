// Paints the timeline: a strip for each warp, with a stripe for each lane.

const GUTTER = 30; // For the warps' numbers.
const RULER = 18; // For the cycles.
const GAP = 4; // Under each strip, for the mark of a split.

// It shows `span` cycles from `start`.
class Strips {
  constructor(canvas, launch) {
    const count = launch.tracks.length;
    const pitch = count <= 8 ? 36 : count <= 32 ? 20 : count <= 128 ? 12 : 6;
    Object.assign(this, { canvas, launch, pitch, left: GUTTER * (launch.cores > 1 ? 1.5 : 1) });
    canvas.style.height = `${RULER + pitch * count}px`;
  }

  get width() { return Math.max(this.canvas.clientWidth - this.left, 1); }

  x(cycle) { return this.left + ((cycle - this.start) / this.span) * this.width; }

  cycleAt(x) { return this.start + ((x - this.left) / this.width) * this.span; }

  trackAt(y) { return this.launch.tracks[Math.floor((y - RULER) / this.pitch)]; }

  // `chosen` has a track, the cycles of a stretch, and a cycle in that.
  draw(chosen) {
    const { canvas, launch, pitch } = this;
    if (!canvas.clientWidth) return;
    const scale = Math.min(Math.ceil(devicePixelRatio), 2);
    [canvas.width, canvas.height] = [canvas.clientWidth * scale, canvas.clientHeight * scale];
    const [context, style] = [canvas.getContext("2d"), getComputedStyle(canvas)];
    const colour = (name) => style.getPropertyValue(`--${name}`).trim();
    // A pixel has red in its lowest byte, and its opacity in the highest.
    const pixel = (name) => parseInt(colour(name).match(/\w\w/g).reverse().join(""), 16);
    const palette = { states: NAMES.states.map((each) => pixel(each.colour)), split: pixel("split") };

    launch.tracks.forEach((track, index) => {
      const image = context.createImageData(Math.floor(this.width * scale), pitch * scale);
      this.paint(image, this.columns(track, image.width), (pitch - GAP) * scale, palette);
      context.putImageData(image, this.left * scale, (RULER + index * pitch) * scale);
    });
    context.scale(scale, scale);
    context.font = "11px system-ui, sans-serif";
    context.fillStyle = colour("soft");
    this.label(context);
    context.strokeStyle = context.fillStyle = colour("ink");
    if (chosen) this.outline(context, chosen);
  }

  // For each column of pixels, a row of the state that has most of it, and whether any is split.
  columns(track, width) {
    const { launch, start, span } = this;
    const { cycle, state } = launch.rows;
    const [rows, splits] = [new Int32Array(width).fill(-1), new Uint8Array(width)];
    const times = new Float64Array(NAMES.states.length);
    for (let x = 0, row = launch.rowAt(track, start); x < width; x++) {
      const from = start + (span * x) / width;
      const to = from + span / width;
      let most = 0;
      for (times.fill(0); row < track.end && cycle[row] < to; row++) {
        const end = launch.endOf(track, row);
        const time = (times[state[row]] += Math.min(end, to) - Math.max(cycle[row], from));
        if (time > most && state[row] !== State.ENDED) {
          most = time;
          rows[x] = row;
        }
        splits[x] |= launch.isSplit[row];
        if (end > to) break;
      }
    }
    return { rows, splits };
  }

  paint(image, { rows, splits }, height, palette) {
    const { lanes, rows: { state, mask } } = this.launch;
    const [pixels, { width }] = [new Uint32Array(image.data.buffer), image];
    const count = Math.max(Math.floor(lanes / height), 1); // Of the lanes in one row of pixels.
    for (let x = 0; x < width; x++) {
      const row = rows[x];
      for (let y = 0; row >= 0 && y < height; y++) {
        const first = Math.floor((y * lanes) / height);
        let active = 0;
        for (let lane = first; lane < first + count; lane++) active += (mask[row] >>> lane) & 1;
        pixels[y * width + x] = palette.states[state[row]] | ((30 + (225 * active) / count) << 24);
      }
      for (let y = height; splits[x] && 2 * y < height + image.height; y++)
        pixels[y * width + x] = palette.split | (255 << 24);
    }
  }

  label(context) {
    const { launch, pitch, start, span } = this;
    launch.tracks.forEach(({ core, warp }, index) => {
      const name = launch.cores > 1 ? `c${core} w${warp}` : `w${warp}`;
      if (pitch >= 12 || index % 2 === 0) context.fillText(name, 0, RULER + (index + 0.5) * pitch + 2);
    });
    const least = Math.max((span * 80) / this.width, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((each) => each * power >= least);
    for (let cycle = Math.ceil(start / step) * step; cycle < start + span; cycle += step) {
      context.fillRect(this.x(cycle), 3, 1, RULER - 5);
      context.fillText(number(cycle), this.x(cycle) + 4, 12);
    }
  }

  outline(context, { track, from, to, cycle }) {
    const top = RULER + this.launch.tracks.indexOf(track) * this.pitch;
    context.beginPath();
    context.rect(this.left - 1, 0, this.width + 1, this.canvas.clientHeight);
    context.clip();
    context.lineWidth = 2;
    const [left, right] = [Math.max(this.x(from), -9), Math.min(this.x(to), 2 * this.width)];
    context.strokeRect(left, top - 1, Math.max(right - left, 2), this.pitch - 1);
    context.fillRect(this.x(cycle + 0.5), RULER, 1, this.canvas.clientHeight);
  }
}
