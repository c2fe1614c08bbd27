// The buttons and the slider of a figure that is stepped a cycle at a time.

const PLAY_MILLISECONDS = 450;

class Stepper {
  // `draw` takes one of the `cycles`, and gives a sentence about it.
  constructor(figure, cycles, draw) {
    const slider = figure.querySelector("input[type=range]");
    const [back, forward, play] = figure.querySelectorAll(".controls button");
    Object.assign(this, { cycles, draw, slider, play, output: figure.querySelector("output") });
    const step = (by) => () => this.goTo(cycles[slider.valueAsNumber + by]);
    [back.onclick, forward.onclick, slider.oninput] = [step(-1), step(1), step(0)];
    play.onclick = () => {
      if (this.timer) return this.pause();
      play.textContent = "Pause";
      const advance = () => this.show((slider.valueAsNumber + 1) % cycles.length);
      this.timer = setInterval(advance, PLAY_MILLISECONDS);
    };
    slider.max = cycles.length - 1;
  }

  // To the last of its cycles that is no later than this one.
  goTo(cycle) {
    this.pause();
    this.show(cycle === undefined ? this.slider.valueAsNumber : after(this.cycles, cycle) - 1);
  }

  show(index) {
    this.slider.value = index; // The slider keeps it within bounds.
    this.output.textContent = this.draw(this.cycles[this.slider.value]);
  }

  pause() {
    this.timer = clearInterval(this.timer);
    this.play.textContent = "Play";
  }
}
