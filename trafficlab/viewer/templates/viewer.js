const byId = (id) => document.getElementById(id);

function unpack(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length).map((_, n) => text.charCodeAt(n));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

function addKey(id, colours) {
  for (const [name, colour] of Object.entries(colours)) {
    const [entry, swatch] = [element("span", name), element("i")];
    swatch.style.background = colour;
    entry.prepend(swatch);
    byId(id).append(entry);
  }
}

class Viewer {
  constructor(data, tracks) {
    Object.assign(this, { data, traffic: new Traffic(data, tracks), travellers: [], playing: false });
    [this.beginS, this.endS] = [data.times_s[0], data.times_s.at(-1)];
    this.timeS = this.beginS;
    this.map = new StreetMap(byId("map"), data.map, {
      marks: data.lights.map((id, light) => ({ id, light, text: `${light}`, tone: "fine" })),
      onMark: (mark) => {
        this.map.show(mark.box, 60);
        this.timeline.reveal(mark.light);
      },
      paint: (context, scale) => {
        paintSignals(context, scale, this.traffic, this.timeS);
        paintTravellers(context, scale, this.travellers);
      },
      describe: ([x, y], scale) => {
        const near = this.travellers.find((each) => Math.hypot(each.x - x, each.y - y) < Math.max(3, 5 / scale));
        return near && `${near.id}: ${Math.round((near.speedMps || 0) * 3.6)} km/h`;
      },
    });
    if (this.map.marks.length) {
      const corners = this.map.marks.map(({ box }) => [[box.west, box.south], [box.east, box.north]]);
      this.map.show(boundsOf(corners), 90);
    }
    this.timeline = new Timeline(byId("timeline"), data, {
      onSeek: (timeS) => this.seek(timeS),
      onCall: (number) => this.openCall(number),
      onLight: (id) => this.map.show(this.map.marks.find((mark) => mark.id === id).box, 60),
    });
    this.buttons = data.calls.map((call) => callButton(call, () => this.openCall(call.number)));
    this.buttons.forEach((button) => byId("calls").append(button));
    if (!data.calls.length) byId("call").append(element("p", "This run made no calls.", "soft"));
    this.addControls();
    this.followLink();
  }

  addControls() {
    Object.assign(byId("time"), { min: this.beginS, max: this.endS });
    byId("time").oninput = (event) => this.seek(Math.round(event.target.value));
    byId("play").onclick = () => this.play(!this.playing);
    byId("window").onchange = byId("timeline").onscroll = window.onresize = () => this.draw();
    window.onhashchange = () => this.followLink();
    this.data.travellers.forEach(([id, kind], who) => {
      if (kind === "ev") byId("follow").add(new Option(id, who));
    });
    byId("follow").hidden = byId("follow").length < 2;
    byId("follow").onchange = ({ target }) => {
      if (!target.value) return;
      this.map.zoom(Math.max(1, 2.5 / this.map.scale));
      this.seek(this.traffic.firstSeenS(Number(target.value)));
    };
    document.onkeydown = (event) => {
      const stepS = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (event.target.closest("select") || event.altKey) return;
      if (stepS) this.seek(Math.round(this.timeS) + stepS * (event.shiftKey ? 10 : 1));
      else if (event.key === " " && !event.target.closest("button, summary")) this.play(!this.playing);
      else return;
      event.preventDefault();
    };
    const { ev, ...others } = TRAVELLER_COLOURS;
    addKey("map-key", { EV: ev, ...others });
    addKey("timeline-key", { "phase, by number": PHASE_COLOURS[0], "yellow or all-red": "#e1e5ea" });
    if (this.data.calls.length) addKey("timeline-key", DIRECTIVE_COLOURS);
    byId("timeline-key").append(element("span", "▲ the shield ended a long red"));
    if (this.data.calls.length) byId("timeline-key").append(element("span", "○ a call that fell back"));
  }

  /** `#t=120` opens at a time, and `#call=3` at a call. */
  followLink() {
    const link = new URLSearchParams(location.hash.slice(1));
    if (link.get("call") in this.buttons) this.openCall(Number(link.get("call")));
    else this.seek(Number(link.get("t")) || this.beginS);
  }

  play(playing) {
    this.playing = playing;
    byId("play").textContent = playing ? "Pause" : "Play";
    cancelAnimationFrame(this.request);
    if (!playing) return;
    if (this.timeS >= this.endS) this.seek(this.beginS);
    let beforeMs;
    const advance = (nowMs) => {
      this.seek(this.timeS + (Math.min(nowMs - (beforeMs ?? nowMs), 250) / 1000) * byId("speed").value);
      beforeMs = nowMs;
      if (this.timeS < this.endS) this.request = requestAnimationFrame(advance);
      else this.play(false);
    };
    this.request = requestAnimationFrame(advance);
  }

  openCall(number) {
    this.play(false);
    this.seek(this.data.calls[number].time_s, number);
  }

  /** The panel shows the latest call, unless one is named. */
  seek(timeS, call) {
    const { calls, outcomes, lights } = this.data;
    this.timeS = Math.min(Math.max(timeS, this.beginS), this.endS);
    call ??= lastAtOrBefore(calls.length, (n) => calls[n].time_s, this.timeS);
    if (calls.length && call !== this.call) {
      this.buttons[this.call]?.removeAttribute("aria-current");
      this.buttons[call].setAttribute("aria-current", "true");
      const above = this.buttons[call].offsetTop - byId("calls").scrollTop;
      if (above < 0 || above > byId("calls").clientHeight - 20) byId("calls").scrollTop += above - 24;
      byId("call").replaceChildren(...callDetails(calls[call], outcomes[call], lights));
      this.call = call;
    }
    this.travellers = this.traffic.at(this.timeS);
    const followed = this.travellers.find((each) => `${each.who}` === byId("follow").value);
    if (followed) this.map.centre(followed.x, followed.y);
    this.draw();
  }

  draw() {
    const vehicles = this.travellers.filter(({ kind }) => kind === "car" || kind === "ev");
    const halted = vehicles.filter(({ speedMps }) => speedMps < HALTED_MPS);
    byId("time").value = this.timeS;
    byId("clock").textContent = `${Math.floor(this.timeS)} s`;
    byId("counts").textContent = `${vehicles.length} vehicles, ${halted.length} halted`;
    this.map.draw();
    this.timeline.draw(this.timeS, Number(byId("window").value), this.call);
  }
}

Promise.all([unpack("data").json(), unpack("tracks").arrayBuffer()]).then(([data, tracks]) => {
  window.viewer = new Viewer(data, tracks);
  document.body.dataset.ready = "";
});
