"use strict";

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/** A canvas's context, cleared and measured in CSS pixels. */
function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

function trace(path, line) {
  line.forEach(([x, y], n) => (n ? path.lineTo(x, y) : path.moveTo(x, y)));
}

function boundsOf(lines) {
  const box = { west: Infinity, south: Infinity, east: -Infinity, north: -Infinity };
  for (const line of lines) {
    for (const [x, y] of line) {
      box.west = Math.min(box.west, x);
      box.east = Math.max(box.east, x);
      box.south = Math.min(box.south, y);
      box.north = Math.max(box.north, y);
    }
  }
  return { ...box, x: (box.west + box.east) / 2, y: (box.south + box.north) / 2 };
}

/** A network that can be dragged and zoomed. `paint` draws on top of it, in metres. */
class StreetMap {
  constructor(holder, geometry, { paint, marks, onMark, describe = () => "" }) {
    Object.assign(this, { holder, geometry, paint, onMark, describe });
    this.marks = marks.flatMap((mark) => {
      if (!Object.hasOwn(geometry.signals, mark.id)) return [];
      return [{ ...mark, box: boundsOf(geometry.signals[mark.id].map((signal) => signal[2])) }];
    });
    this.strokes = new Map();
    for (const [kind, width, shape] of geometry.lanes) {
      const key = `${kind} ${width}`;
      if (!this.strokes.has(key)) this.strokes.set(key, { kind, width, path: new Path2D() });
      trace(this.strokes.get(key).path, shape);
    }
    this.junctions = new Path2D();
    Object.values(geometry.junctions).forEach((shape) => trace(this.junctions, shape));
    this.bounds = boundsOf(geometry.lanes.map((lane) => lane[2]));
    [this.ground, this.canvas] = [element("canvas"), element("canvas")];
    this.tip = Object.assign(element("div", "", "tip"), { hidden: true });
    const tools = element("div", "", "tools");
    const actions = { "+": () => this.zoom(1.6), "−": () => this.zoom(1 / 1.6), Fit: () => this.show(this.bounds) };
    for (const [name, onclick] of Object.entries(actions)) {
      tools.append(Object.assign(element("button", name), { onclick }));
    }
    holder.prepend(this.ground, this.canvas, this.tip, tools);
    this.listen();
    this.show(this.bounds);
    new ResizeObserver(() => this.moved()).observe(holder);
  }

  show(box, marginM = 20) {
    const across = this.holder.clientWidth / (box.east - box.west + 2 * marginM);
    this.scale = Math.min(across, this.holder.clientHeight / (box.north - box.south + 2 * marginM));
    this.centre(box.x, box.y);
  }

  centre(x, y) {
    [this.x, this.y] = [x, y];
    this.moved();
  }

  zoom(factor, [x, y] = [this.x, this.y]) {
    factor = Math.min(Math.max(this.scale * factor, 0.005), 40) / this.scale;
    this.scale *= factor;
    this.centre(x + (this.x - x) / factor, y + (this.y - y) / factor);
  }

  toPixels(x, y) {
    const { clientWidth, clientHeight } = this.holder;
    return [clientWidth / 2 + (x - this.x) * this.scale, clientHeight / 2 - (y - this.y) * this.scale];
  }

  toMetres({ offsetX, offsetY }) {
    const [left, top] = this.toPixels(0, 0);
    return [(offsetX - left) / this.scale, (top - offsetY) / this.scale];
  }

  inMetres(context, draw) {
    context.save();
    context.transform(this.scale, 0, 0, -this.scale, ...this.toPixels(0, 0));
    context.lineJoin = "round";
    draw(context);
    context.restore();
  }

  /** The streets have a canvas of their own, so that playing does not draw them again. */
  moved() {
    this.inMetres(freshContext(this.ground), (context) => {
      const colours = { path: "#dadfe5", road: "#b9c1cb", crossing: "#f7f8fa" };
      for (const [layer, colour] of Object.entries(colours)) {
        context.strokeStyle = context.fillStyle = colour;
        if (layer === "road") context.fill(this.junctions);
        context.setLineDash(layer === "crossing" ? [0.6, 0.6] : []);
        for (const { kind, width, path } of this.strokes.values()) {
          context.lineWidth = Math.max(this.scale > 3 ? width - 0.15 : width + 0.2, 1 / this.scale);
          if (kind === layer) context.stroke(path);
        }
      }
    });
    this.draw();
  }

  draw() {
    const context = freshContext(this.canvas);
    if (this.paint) this.inMetres(context, (inMetres) => this.paint(inMetres, this.scale));
    Object.assign(context, { font: "600 10px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
    const small = this.marks.length > 40 && this.scale < 0.4;
    const [left, top] = this.toPixels(0, 0);
    for (const mark of this.marks) {
      const [x, y] = [left + mark.box.east * this.scale, top - mark.box.north * this.scale];
      mark.at = this.paint && !small ? [x + 6, y - 6] : [left + mark.box.x * this.scale, top - mark.box.y * this.scale];
      context.fillStyle = { fine: "#1c2430", trouble: "#d9480f", alone: "#7f8b9a" }[mark.tone];
      context.beginPath();
      context.arc(...mark.at, small ? 3 : mark.text ? 9 : 6, 0, 2 * Math.PI);
      context.fill();
      context.fillStyle = "#fff";
      if (!small) context.fillText(mark.text, mark.at[0], mark.at[1] + 0.5);
    }
  }

  markAt({ offsetX, offsetY }) {
    return this.marks.find(({ at }) => Math.hypot(at[0] - offsetX, at[1] - offsetY) < 10);
  }

  streetAt([x, y]) {
    const near = ([ax, ay], [bx, by], reachM) => {
      const along = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2 || 1);
      const share = Math.min(Math.max(along, 0), 1);
      return Math.hypot(ax + share * (bx - ax) - x, ay + share * (by - ay) - y) < reachM;
    };
    const lane = this.geometry.lanes.find(
      ([, width, shape, street]) =>
        street && shape.some((point, n) => n && near(shape[n - 1], point, width / 2 + 3 / this.scale)),
    );
    return lane ? lane[3] : "";
  }

  listen() {
    const { canvas, tip } = this;
    let draggedPx = 0;
    canvas.onpointerdown = (event) => {
      draggedPx = 0;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (event.buttons) {
        draggedPx += Math.hypot(event.movementX, event.movementY);
        this.centre(this.x - event.movementX / this.scale, this.y + event.movementY / this.scale);
      }
      const point = this.toMetres(event);
      tip.textContent = event.buttons
        ? ""
        : this.markAt(event)?.id || this.describe(point, this.scale) || this.streetAt(point);
      tip.hidden = !tip.textContent;
      Object.assign(tip.style, { left: `${event.offsetX + 14}px`, top: `${event.offsetY + 14}px` });
    };
    canvas.onpointerleave = () => (tip.hidden = true);
    canvas.onclick = (event) => {
      const mark = this.markAt(event);
      if (mark && draggedPx < 4) this.onMark(mark);
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.25 : 0.8, this.toMetres(event));
    };
  }
}
