// Puts two launches side by side: their first sentences, figures, timelines and costliest lines.

async function compare(holder, sections) {
  const launches = await Promise.all(sections.map((each) => Launch.of(each)));
  const side = (make) => element("div", "sides", ...launches.map(make));
  const copy = (launch, selector) => launch.section.querySelector(selector)?.cloneNode(true);
  const holders = launches.map(() => element("div", "timeline"));
  holder.replaceChildren(
    side((launch) => {
      const sentence = element("h3", "", launch.section.querySelector("h1").textContent);
      return element("div", "", sentence, copy(launch, ".culprit"));
    }),
    figuresOf(launches),
    side((launch) => element("div", "", tableOf(["#Cycles", "Costliest lines"], linesOf(launch)))),
    element("div", "sides", ...holders),
  );

  // Both have one scale, and zoom together.
  const total = Math.max(...launches.map(({ cycles }) => cycles));
  const timelines = launches.map((launch, side) => new Timeline(holders[side], launch, total));
  timelines.forEach((each, side) => {
    each.onView = (start, span) => timelines[1 - side].view(start, span, false);
  });
}

function figuresOf(launches) {
  const [left, right] = launches.map(({ figures }) => new Map(figures));
  const names = [...new Set([...left.keys(), ...right.keys()])];
  const rows = names.map((name) => {
    const [a, b] = [left.get(name), right.get(name)];
    const [isShare, text] = [name.startsWith("%"), name.replace("%", "")];
    const show = (value) => (value === undefined ? "-" : isShare ? percent(value) : number(value));
    const differs = !isShare && a && b && a !== b;
    const change = differs && `${b < a ? "−" : "+"}${percent(Math.abs(b / a - 1))}`;
    return [show(a), show(b), change, text];
  });
  const table = tableOf(["#First", "#Second", "#Change", ""], rows);
  table.className = "figures";
  return table;
}

function linesOf(launch) {
  return launch.costliest.map(([line, cycles]) => {
    const [place, text] = launch.lines[line];
    return [number(cycles), element("span", "", element("span", "note", `${place} `), element("code", "", text))];
  });
}
