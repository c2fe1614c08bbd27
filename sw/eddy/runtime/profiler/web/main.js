// Starts the views of each launch, and the comparison.

async function start(section) {
  const launch = await Launch.of(section);
  const [holder, figure] = [".timeline", ".core"].map((each) => section.querySelector(each));
  const timeline = holder && new Timeline(holder, launch);
  if (figure) {
    const { stepper } = await Core.of(figure, launch);
    timeline.onChoice = ({ cycle }) => stepper.goTo(cycle);
  }
  section.classList.add("ready");
}

document.querySelectorAll("[data-launch]").forEach(start);
document.querySelectorAll(".array").forEach(startArray);

// In a notebook's frame, a link would lead out of the page.
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.onclick = (event) => {
    event.preventDefault();
    const section = document.getElementById(link.getAttribute("href").slice(1));
    section.scrollIntoView();
    section.focus({ preventScroll: true });
  };
}

const comparison = document.querySelector("#comparison");
if (comparison) {
  const choices = [...comparison.querySelectorAll("select")];
  const show = () => {
    const sections = choices.map(({ value }) => document.getElementById(value));
    if (comparison.open) compare(comparison.querySelector(".compared"), sections);
  };
  comparison.onchange = comparison.ontoggle = show;
  show();
}
