// The list follows the server part by part, and leaves alone whatever the reader is using.
(() => {
  const live = document.getElementById("live");
  let version = live.dataset.version, fresh, pointer, aimed, answers = 0;

  const pointed = () => pointer && document.elementFromPoint(pointer.x, pointer.y);
  const typedIn = (part) =>
    [...part.querySelectorAll("input:not([type=hidden]), select")].some(
      (it) => it === document.activeElement || (it.tagName === "INPUT" && it.value !== it.defaultValue),
    );
  const inUse = (part) => typedIn(part) || part.contains(aimed);

  // Parts keep their order, but for a person with a new alert. Says whether anything had to wait.
  function merge(old, given) {
    let previous, waiting = false;
    const place = (part) => (previous ? previous.after(part) : old.prepend(part));
    for (const wanted of given.children) {
      let part = old.children.namedItem(wanted.id);
      if (!part) place((part = adopted(wanted)));
      else if ("parts" in part.dataset) {
        if (+wanted.dataset.newest > +part.dataset.newest && !typedIn(part)) place(part);
        if (wanted.dataset.newest) Object.assign(part, { className: wanted.className }).dataset.newest = wanted.dataset.newest;
        waiting = merge(part, wanted) || waiting;
      } else if (part.textContent !== wanted.textContent) {
        if (inUse(part)) waiting = true;
        else part.replaceWith((part = adopted(wanted)));
      }
      previous = part;
    }
    for (const part of [...old.children]) {
      if (given.children.namedItem(part.id) || part.matches(".done") || part.querySelector(".done")) continue;
      if (inUse(part) || part.contains(document.activeElement)) waiting = true;
      else part.remove();
    }
    return waiting;
  }

  const adopted = (part) => document.importNode(part, true);

  // What must stay where it is: a control that is pointed at, approached or typed in, or else the card being read.
  function anchor() {
    const under = pointed(), moving = pointer && Date.now() - pointer.at < 3000;
    const near = under?.closest(moving ? ".card :is(a, button, input), .card" : ".card :is(a, button, input)");
    if (near || document.activeElement.matches(".card input")) return near ?? document.activeElement;
    return scrollY > 200 ? [...live.querySelectorAll(".card")].find((it) => it.getBoundingClientRect().top > 0) : null;
  }

  function apply() {
    if (!fresh) return;
    const focused = document.activeElement, still = anchor(), top = still?.getBoundingClientRect().top;
    aimed = pointed()?.closest("a, button, input, select") ?? null; // before anything moves
    live.style.paddingTop = live.style.minHeight = "";
    if (!merge(live, fresh)) fresh = null;
    htmx.process(live);
    if (document.activeElement !== focused) (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
    if (!still?.isConnected) return;
    const wanted = scrollY + still.getBoundingClientRect().top - top;
    // The page may be too short to scroll that far, at either end.
    Object.assign(live.style, { paddingTop: `${Math.max(-wanted, 0)}px`, minHeight: `${wanted + innerHeight}px` });
    scrollTo(0, wanted);
  }

  async function refresh() {
    const before = answers;
    const response = await fetch(`/today/list${location.search}`, { headers: { "HX-Request": "true" } }).catch(() => null);
    const text = response?.ok && (await response.text().catch(() => ""));
    // A list from before the reader's own click would undo it on the screen.
    if (!text || before !== answers) return void (version = null);
    fresh = new DOMParser().parseFromString(text, "text/html").getElementById("live");
    apply();
  }

  document.addEventListener("pointermove", ({ clientX: x, clientY: y, pointerType }) => (pointer = pointerType === "touch" ? null : { x, y, at: Date.now() }));
  document.documentElement.addEventListener("pointerleave", () => (pointer = null));
  document.addEventListener("news", ({ detail }) => {
    if (detail.version === version) return apply();
    version = detail.version;
    refresh();
  });

  // A finished job reloads its page, which would lose a note that is being typed.
  document.addEventListener("htmx:beforeOnLoad", (event) => {
    if (!event.target.matches(".job") || !event.detail.xhr.getResponseHeader("HX-Refresh") || !typedIn(live)) return;
    event.preventDefault();
    event.target.style.visibility = "hidden";
    refresh();
  });

  // An answered line keeps its height, so that the next one's buttons do not slide under the pointer.
  let answered;
  live.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault());
  live.addEventListener("htmx:beforeSwap", ({ detail: { target, xhr } }) => {
    answers += 1;
    fresh = version = null;
    answered = { id: target.id, height: target.offsetHeight };
    document.getElementById("gone").hidden = xhr.status < 400 || xhr.status >= 500;
  });
  live.addEventListener("htmx:afterSwap", () => {
    const part = document.getElementById(answered.id);
    if (part) part.style.minHeight = `${answered.height}px`;
    if (document.activeElement === document.body) part?.focus({ preventScroll: true });
    htmx.trigger("#news", "ask");
  });
})();
