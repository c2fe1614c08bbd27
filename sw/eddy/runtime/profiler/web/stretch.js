// Describes a chosen stretch: its mask, why it waited, and its source and instructions.

const MAX_LISTED = 24; // Of its instructions, the costliest.

function tally(map, key, cycles, issues = 0) {
  const entry = map.get(key) ?? { key, cycles: 0, issues: 0, causes: new Map() };
  map.set(key, entry);
  entry.cycles += cycles;
  entry.issues += issues;
  return entry;
}

const costliest = (map) => [...map.values()].sort((a, b) => b.cycles - a.cycles);

function describeStretch(launch, { track, row, first, end, from, to, cycle }) {
  const { state, pc, cause, mask } = launch.rows;
  const name = launch.nameOf(track).replace(/^./, (letter) => letter.toUpperCase());
  const title = element("b", "", `${name}, cycles ${number(from)} to ${number(to - 1)}`);
  if (state[row] === State.ENDED) return [element("p", "", title, ": it has no threads.")];

  const [states, instructions] = [new Map(), new Map()];
  for (let each = first; each < end; each++) {
    const cycles = launch.endOf(track, each) - launch.rows.cycle[each];
    const { causes } = tally(states, state[each], cycles);
    if (cause[each]) tally(causes, cause[each], cycles);
    tally(instructions, pc[each], cycles, state[each] === State.ISSUE);
  }
  const active = mask[row].toString(2).replaceAll("0", "").length;
  const lanes = ` mask ${hex(mask[row])}, ${active} of ${launch.lanes} lanes`;
  const now = [`In cycle ${number(cycle)} it `, ...launch.doing(row), "."];
  return [
    element("p", "", title, " ", launch.maskOf(mask[row]), lanes),
    element("p", "now", ...now),
    element("div", "pair", waitsOf(launch, states, to - from), codeOf(launch, instructions)),
  ];
}

function waitsOf(launch, states, total) {
  const rows = costliest(states).map(({ key, cycles, causes }) => {
    const { meaning, colour } = NAMES.states[key];
    const [worst] = costliest(causes);
    const blamed = worst && element("div", "note", "most of all ", launch.instruction(worst.key));
    const what = element("span", "", element("i", `key ${colour}`), meaning, blamed);
    return [number(cycles), percent(cycles / total), what];
  });
  return element("div", "waits", tableOf(["#Cycles", "#", "The warp"], rows));
}

function codeOf(launch, instructions) {
  const listed = costliest(instructions).slice(0, MAX_LISTED).sort((a, b) => a.key - b.key);
  const rows = [];
  let last;
  for (const { key, cycles, issues } of listed) {
    const [place, text] = launch.line(key);
    const source = [element("span", "note", `${place} `), element("code", "source", text)];
    if (place !== last) rows.push(["", "", element("span", "", ...source)]);
    const counted = launch.step > 1 ? "" : number(issues);
    rows.push([number(cycles), counted, element("code", "", launch.assembly(key))]);
    last = place;
  }
  const headings = ["#Cycles", launch.step > 1 ? "#" : "#Issues", "Up to the issue of"];
  const more = instructions.size - listed.length;
  const rest = more && element("p", "note", `And ${number(more)} that took fewer cycles.`);
  return element("div", "listed", tableOf(headings, rows), rest);
}
