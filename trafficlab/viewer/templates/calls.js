function callButton(call, onclick) {
  const button = Object.assign(element("button"), { onclick });
  const result =
    call.outcome === "ok"
      ? element("span", call.changed_s ? "changed a light" : "no change", call.changed_s ? "" : "soft")
      : element("span", call.outcome, "trouble");
  button.append(element("span", `${call.time_s} s`, "soft"), element("b", call.role), element("span", call.trigger), result);
  return button;
}

function callFacts(call) {
  return [
    [call.backend, call.model].filter(Boolean).join(" "),
    call.tokens && `${call.tokens.input} tokens in, ${call.tokens.output} out`,
    call.latency_s !== null && `${call.latency_s.toFixed(2)} s`,
    call.cost_usd && `$${call.cost_usd.toFixed(5)}`,
    call.retries && `retries: ${call.retries}`,
    call.delay_s && `took effect ${call.delay_s.toFixed(1)} s later`,
    call.reused && "from a recording",
  ];
}

/** A call from its trigger to what the lights did, as a list of elements. */
function callDetails(call, outcomes, lights) {
  const instructions = element("details");
  instructions.append(element("summary", "Standing instructions"), element("pre", call.instructions));
  const parts = [
    element("h2", `Call ${call.number} at ${call.time_s} s: ${call.role}`),
    element("p", [`Trigger: ${call.trigger}`, ...callFacts(call)].filter(Boolean).join(" · "), "soft"),
    ...[element("h3", "Prompt"), element("pre", call.prompt, "prompt"), instructions, element("h3", "Reply")],
    call.reply === null ? element("p", "None came.", "soft") : element("pre", call.reply, "reply"),
    element("h3", "Arbiter"),
  ];
  if (call.outcome !== "ok") {
    const fallback = "The base controller ran on, and earlier directives lived out their windows.";
    return [...parts, element("p", `Fell back (${call.outcome}). ${call.error}`, "trouble"), element("p", fallback)];
  }
  parts.push(element("p", `Directives accepted: ${outcomes.length}. Clipped or dropped: ${call.clipped.length}.`));
  parts.push(...call.clipped.map((sentence) => element("p", sentence, "trouble")));
  if (outcomes.length) {
    parts.push(element("h3", "What the shield showed"));
    parts.push(element("p", `They changed the base controller's choice for ${call.changed_s} s, summed over lights.`));
  }
  for (const { kind, light, asked, then } of outcomes) {
    const box = element("div", "", "directive");
    box.style.borderColor = DIRECTIVE_COLOURS[kind];
    box.append(element("b", `${kind} at ${light} (${lights[light].replace(/^(.{28}).{2,}/u, "$1…")})`), `: ${asked}`);
    box.append(...then.map((sentence) => element("p", sentence, "soft")));
    parts.push(box);
  }
  return parts;
}
