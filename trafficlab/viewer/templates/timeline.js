const DIRECTIVE_COLOURS = { preempt: "#e8112d", serve_ped: "#8e44ad", hold: "#1f6fb5", bias: "#e08a00" };
const PHASE_COLOURS = ["#a9dcc0", "#b5d3ee", "#e9dfa6", "#d7c8ea", "#f2c9b5", "#a8dfe0", "#d3dfae", "#eec4d8"];
const [LABEL_PX, AXIS_PX, ROW_PX] = [150, 34, 28];

/** A row for each light: its phases, with the directives laid over them. Only the rows in view are drawn. */
class Timeline {
  constructor(holder, data, { onSeek, onCall, onLight }) {
    Object.assign(this, { holder, data, canvas: holder.querySelector("canvas") });
    this.directives = data.lights.map(() => []);
    this.overrides = data.lights.map(() => []);
    data.directives.forEach((each) => this.directives[each.light].push(each));
    data.overrides.forEach(([timeS, light]) => this.overrides[light].push(timeS));
    holder.firstElementChild.style.height = `${AXIS_PX + ROW_PX * data.lights.length + 4}px`;
    this.canvas.onclick = (event) => {
      const { light, timeS, call } = this.under(event);
      if (call !== undefined) onCall(call);
      else if (event.offsetX >= LABEL_PX) onSeek(timeS);
      else if (light in data.lights) onLight(data.lights[light]);
    };
    this.canvas.onmousemove = (event) => {
      const { light, call } = this.under(event);
      this.canvas.title = call === undefined ? (data.lights[light] ?? "") : `Call ${call}: ${data.calls[call].role}`;
    };
  }

  toPixel(timeS) {
    return LABEL_PX + ((timeS - this.fromS) / this.spanS) * (this.canvas.clientWidth - LABEL_PX - 12);
  }

  /** Where in its row a directive lies: those that set the phase above, those that lean on it below. */
  static band({ kind }) {
    return { preempt: [2, 6], hold: [2, 4], serve_ped: [23, 3], bias: [20, 3] }[kind];
  }

  under({ offsetX, offsetY }) {
    const timeS = this.fromS + ((offsetX - LABEL_PX) / (this.canvas.clientWidth - LABEL_PX - 12)) * this.spanS;
    if (offsetY < AXIS_PX) {
      return { timeS, call: this.data.calls.find((call) => Math.abs(this.toPixel(call.time_s) - offsetX) < 5)?.number };
    }
    const down = offsetY + this.holder.scrollTop - AXIS_PX;
    const light = Math.floor(down / ROW_PX);
    const directive = this.directives[light]?.find((each) => {
      const [top, height] = Timeline.band(each);
      const within = Math.abs((down % ROW_PX) - top - height / 2) <= height / 2 + 1;
      return within && offsetX >= LABEL_PX && each.begin_s <= timeS && timeS <= each.end_s;
    });
    return { light, timeS, call: directive?.call };
  }

  reveal(light) {
    this.holder.scrollTop = light * ROW_PX;
  }

  draw(timeS, windowS, chosen) {
    const [beginS, endS] = [this.data.times_s[0], this.data.times_s.at(-1)];
    this.spanS = Math.min(windowS, endS - beginS);
    this.fromS = Math.min(Math.max(timeS - this.spanS / 2, beginS), endS - this.spanS);
    const context = freshContext(this.canvas);
    const { clientWidth: width, clientHeight: height } = this.canvas;
    Object.assign(context, { font: "11px system-ui, sans-serif", textBaseline: "middle" });
    const first = Math.floor(this.holder.scrollTop / ROW_PX);
    for (let light = first; light < Math.min(this.data.lights.length, first + height / ROW_PX); light++) {
      this.drawRow(context, light, AXIS_PX + light * ROW_PX - this.holder.scrollTop, chosen);
    }
    context.clearRect(0, 0, width, AXIS_PX);
    this.drawAxis(context, chosen);
    context.fillStyle = "#1c2430";
    context.fillRect(this.toPixel(timeS) - 0.75, 16, 1.5, height);
  }

  drawRow(context, light, top, chosen) {
    const untilS = this.fromS + this.spanS;
    const bar = (beginS, endS, down, height, colour) => {
      const [left, right] = [this.toPixel(Math.max(beginS, this.fromS)), this.toPixel(Math.min(endS, untilS))];
      context.fillStyle = colour;
      if (right > left) context.fillRect(left, top + down, Math.max(right - left - 0.5, 0.5), height);
      return [left, right];
    };
    Object.assign(context, { fillStyle: "#1c2430", textAlign: "left" });
    context.fillText(`${light}  ${this.data.lights[light]}`, 10, top + ROW_PX / 2);
    context.clearRect(LABEL_PX - 6, top, this.canvas.clientWidth, ROW_PX);
    context.textAlign = "center";
    const spans = this.data.spans[light];
    for (let n = lastAtOrBefore(spans.length, (m) => spans[m][0], this.fromS); spans[n]?.[0] < untilS; n++) {
      const [beginS, endS, phase] = spans[n];
      const [left, right] = bar(beginS, endS, 4, 20, PHASE_COLOURS[phase % PHASE_COLOURS.length] ?? "#eef1f4");
      context.fillStyle = "#39434f";
      if (phase >= 0 && right - left > 9) context.fillText(phase, (left + right) / 2, top + 14.5);
    }
    for (const each of this.directives[light]) {
      context.globalAlpha = each.call === chosen ? 1 : 0.5;
      bar(each.begin_s, each.end_s, ...Timeline.band(each), DIRECTIVE_COLOURS[each.kind]);
    }
    Object.assign(context, { globalAlpha: 1, fillStyle: "#1c2430" });
    for (const timeS of this.overrides[light]) {
      if (timeS >= this.fromS && timeS <= untilS) context.fillText("▲", this.toPixel(timeS), top + 22);
    }
  }

  drawAxis(context, chosen) {
    const untilS = this.fromS + this.spanS;
    const stepS = [10, 30, 60, 120, 300, 600, 1800, 3600, 14400].find((s) => this.spanS / s <= 8) ?? 86400;
    Object.assign(context, { fillStyle: "#5b6675", textAlign: "left" });
    if (this.data.calls.length) context.fillText("Calls", 10, 26);
    for (let timeS = Math.ceil(this.fromS / stepS) * stepS; timeS < untilS; timeS += stepS) {
      context.fillRect(this.toPixel(timeS), 4, 1, 11);
      context.fillText(`${timeS} s`, this.toPixel(timeS) + 4, 10);
    }
    for (const call of this.data.calls) {
      if (call.time_s < this.fromS || call.time_s > untilS) continue;
      const failed = call.outcome !== "ok";
      context.strokeStyle = context.fillStyle = failed ? "#1c2430" : (DIRECTIVE_COLOURS[call.directives[0]?.kind] ?? "#7f8b9a");
      context.beginPath();
      context.arc(this.toPixel(call.time_s), 26, call.number === chosen ? 5.5 : 3.5, 0, 2 * Math.PI);
      context[failed ? "stroke" : "fill"]();
    }
  }
}
