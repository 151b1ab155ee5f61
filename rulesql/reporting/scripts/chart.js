// Axes for a picture of shares. It is drawn at the size that it is shown, so its text is never scaled down.

const CHART_HEIGHT = 260;
const CHART_MARGIN = { left: 48, right: 28, top: 10, bottom: 42 };

class Chart {
  /** `highest` is the highest share to draw. The positions along the bottom are from 0 to 1. */
  constructor(figure, { highest, bottomName, description }) {
    this.width = figure.clientWidth;
    const step = [0.001, 0.0025, 0.01, 0.025, 0.05, 0.1].find((each) => highest <= 4 * each) ?? 0.25;
    const steps = Math.max(1, Math.ceil(highest / step));
    this.highest = steps * step;
    this.element = svg("svg", {
      class: "chart",
      viewBox: `0 0 ${this.width} ${CHART_HEIGHT}`,
      role: "img",
      "aria-label": description,
    });
    for (let tick = 0; tick <= steps; tick++) {
      const y = this.y(tick * step);
      const label = `${Number((100 * tick * step).toFixed(2))}%`;
      this.add(svg("line", { x1: this.x(0), x2: this.x(1), y1: y, y2: y }));
      this.add(svg("text", { class: "left", x: this.x(0) - 8, y }, label));
    }
    this.add(svg("text", { x: this.x(0.5), y: CHART_HEIGHT - 8 }, bottomName));
  }

  x(position) {
    return CHART_MARGIN.left + position * (this.width - CHART_MARGIN.left - CHART_MARGIN.right);
  }

  y(share) {
    const height = CHART_HEIGHT - CHART_MARGIN.top - CHART_MARGIN.bottom;
    return CHART_MARGIN.top + (1 - share / this.highest) * height;
  }

  add(shape) {
    this.element.append(shape);
  }

  addBottomLabel(position, text) {
    this.add(svg("text", { x: this.x(position), y: this.y(0) + 14 }, text));
  }

  addDot(position, share, { radius, kind, tooltip }) {
    const attributes = { class: kind, cx: this.x(position), cy: this.y(share), r: radius };
    this.add(svg("circle", attributes, svg("title", {}, tooltip)));
  }
}
