// Unanswered alerts, in the tab's title and as a strip that moves nothing else.
(() => {
  const news = document.getElementById("news"), strip = news.firstElementChild, title = document.title;
  news.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
    if (xhr.status !== 200 || !xhr.responseText) return;
    const detail = JSON.parse(xhr.responseText), text = strip.querySelector("span");
    document.title = detail.count ? `(${detail.count}) ${title}` : title;
    strip.hidden = !detail.count;
    strip.classList.toggle("bad", detail.urgent);
    if (text.textContent !== detail.text) text.textContent = detail.text; // or it would be read out again
    document.dispatchEvent(new CustomEvent("news", { detail }));
  });
})();
